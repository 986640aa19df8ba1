#include "server/resources.h"

namespace clharvest {

Resources::Resources(const ServerOptions& options)
    : options_(options),
      front_end_(options.limits),
      driver_(options.limits, options.workers),
      parsing_(options.workers),
      driving_(options.workers) {}

StatusOr<Store*> Resources::OpenStore(bool create_if_missing) {
  const std::scoped_lock lock(store_mutex_);
  if (store_ == nullptr) {
    ASSIGN_OR_RETURN(store_, Store::Open(options_.database, create_if_missing));
  }
  return store_.get();
}

}  // namespace clharvest
