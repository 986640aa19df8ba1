// The front-end worker: the only process that loads our Clang.

#include "base/worker_loop.h"
#include "features/worker/analysis.h"

int main(int argc, char** argv) {
  clharvest::worker::AnalysisRequest request;
  clharvest::worker::Analysis reply;
  return clharvest::RunWorkerLoop(argc, argv, request, reply,
                                  [&] { reply = clharvest::Analyze(request); });
}
