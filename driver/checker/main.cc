// The checker: the worker that plans launches and simulates them in Oclgrind.

#include "base/process/worker_loop.h"
#include "driver/checker/session.h"

int main(int argc, char** argv) {
  clharvest::CheckerSession session;
  clharvest::worker::CheckerRequest request;
  clharvest::worker::CheckerReply reply;
  return clharvest::RunWorkerLoop(argc, argv, request, reply,
                                  [&] { reply = session.Handle(request); });
}
