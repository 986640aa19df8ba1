#include "server/resources.h"

#include "server/fleet/fleet.h"

namespace clharvest {

Resources::Resources(const ServerOptions& options)
    : options_(options),
      waits_(options.notice),
      machine_(options.limits, waits_.Poster()),
      front_end_(options.limits, machine_),
      driver_(options.limits, machine_,
              std::bind_front(&FrontEnd::Inclusions, &front_end_),
              std::bind_front(&FrontEnd::AnalyzeForDevice, &front_end_)),
      parsing_(options.workers),
      driving_(options.workers),
      express_(options.workers) {}

Resources::~Resources() = default;

Status Resources::JoinFleet(Store& store) {
  ASSIGN_OR_RETURN(fleet_,
                   Fleet::Start(options_.broker, options_.limits, store));
  return OkStatus();
}

StatusOr<DeviceCatalog> Resources::JobDevices(const std::stop_token& stop) {
  return fleet_ == nullptr ? driver_.Devices(stop) : fleet_->Devices();
}

StatusOr<Store*> Resources::OpenStore(bool create_if_missing) {
  const std::scoped_lock lock(store_mutex_);
  if (store_ == nullptr) {
    ASSIGN_OR_RETURN(store_, Store::Open(options_.database, create_if_missing,
                                         waits_.Poster()));
  }
  return store_.get();
}

}  // namespace clharvest
