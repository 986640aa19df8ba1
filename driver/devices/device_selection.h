#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/status.h"
#include "clharvest/v1/result.pb.h"

namespace clharvest {

struct SelectedDevice {
  v1::Device device;
  // True if it was asked for as SEL@HOST, so that a result from another host
  // will not do.
  bool on_this_host = false;
  // Device.index of each of the identical cards that were selected.
  std::set<int> indices;
};

// Resolves selectors (see DriveSettings.devices). An empty list means every
// device but the simulator. Identical devices give the same rows, so each name
// is selected once, with all its cards. A selector that matches nothing, or
// parts of two names, is an error.
StatusOr<std::vector<SelectedDevice>> SelectDevices(
    const std::vector<v1::Device>& devices,
    const std::vector<std::string>& selectors);

}  // namespace clharvest
