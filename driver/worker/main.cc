// The driver worker: the only process that loads an OpenCL runtime.

#include "base/process/worker_loop.h"
#include "driver/worker/session.h"
#include "driver/worker/suspension.h"

int main(int argc, char** argv) {
  clharvest::WatchForSuspension();
  clharvest::Session session;
  clharvest::worker::DriverRequest request;
  clharvest::worker::DriverReply reply;
  return clharvest::RunWorkerLoop(argc, argv, request, reply,
                                  [&] { reply = session.Handle(request); });
}
