// The worker's side of a WorkerProcess.
#pragma once

#include <functional>

namespace google::protobuf {
class MessageLite;
}  // namespace google::protobuf

namespace clharvest {

// The main function of a worker. It enters the sandbox that the arguments
// describe. Then for each request that arrives it fills `request`, clears
// `reply`, calls `handle` and sends `reply`. It returns the exit status when
// the supervisor has no more.
int RunWorkerLoop(int argc, char** argv, google::protobuf::MessageLite& request,
                  google::protobuf::MessageLite& reply,
                  const std::function<void()>& handle);

}  // namespace clharvest
