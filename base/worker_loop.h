// The worker's side of a WorkerProcess.
#pragma once

#include <functional>

namespace google::protobuf {
class MessageLite;
}  // namespace google::protobuf

namespace clharvest {

// The main function of a worker. For each request that arrives it fills
// `request`, clears `reply`, calls `handle` and sends `reply`. It returns the
// exit status when the supervisor has no more.
//
// If the supervisor dies, even while `handle` hangs, the scratch folder is
// deleted and the worker's whole process group is killed.
int RunWorkerLoop(int argc, char** argv, google::protobuf::MessageLite& request,
                  google::protobuf::MessageLite& reply,
                  const std::function<void()>& handle);

}  // namespace clharvest
