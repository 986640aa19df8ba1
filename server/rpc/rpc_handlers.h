#pragma once

#include <memory>

namespace grpc {
class Service;
}  // namespace grpc

namespace clharvest {

class Resources;

// Returns the handlers of clharvest.v1.Clharvest. `resources` must outlive
// them.
std::unique_ptr<grpc::Service> MakeRpcHandlers(Resources& resources);

}  // namespace clharvest
