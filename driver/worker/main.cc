// The driver worker: the only process that loads an OpenCL runtime.

#include <malloc.h>

#include "base/process/worker_loop.h"
#include "driver/worker/session.h"
#include "driver/worker/suspension.h"

namespace {

// By default, freed buffers go back to the system, and the next launch takes a
// page fault for every 4 KiB of its own.
void KeepFreedMemory() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  mallopt(M_TOP_PAD, 16 << 20);
}

}  // namespace

int main(int argc, char** argv) {
  KeepFreedMemory();
  clharvest::WatchForSuspension();
  clharvest::Session session;
  clharvest::worker::DriverRequest request;
  clharvest::worker::DriverReply reply;
  return clharvest::RunWorkerLoop(argc, argv, request, reply,
                                  [&] { reply = session.Handle(request); });
}
