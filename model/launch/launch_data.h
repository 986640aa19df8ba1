// The data files that a launch refers to.
#pragma once

#include <vector>

#include "clharvest/v1/launch.pb.h"

namespace clharvest {

// For a LaunchPlan or a LaunchSpec.
template <typename Launch>
std::vector<v1::Fill::Data*> DataOf(Launch& launch) {
  std::vector<v1::Fill::Data*> found;
  for (auto& argument : *launch.mutable_arguments()) {
    std::vector lists = {argument.mutable_fills(),
                         argument.mutable_other_fills()};
    if constexpr (std::is_same_v<Launch, v1::LaunchSpec>) {
      lists.push_back(argument.mutable_value());
    }
    for (auto* fills : lists) {
      for (v1::Fill& fill : *fills) {
        if (fill.has_data()) found.push_back(fill.mutable_data());
      }
    }
  }
  return found;
}

// Leaves the digests alone.
template <typename Launch>
void DropDataContent(Launch& launch) {
  for (v1::Fill::Data* data : DataOf(launch)) data->clear_content();
}

}  // namespace clharvest
