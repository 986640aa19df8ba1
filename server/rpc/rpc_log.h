#pragma once

namespace grpc {
class ServerBuilder;
}  // namespace grpc

namespace clharvest {

// Makes the server print two lines to stderr for each call: its peer, method
// and first request when that arrives, and its status and duration when it
// ends.
void LogEveryCall(grpc::ServerBuilder& builder);

}  // namespace clharvest
