// The data files that a launch refers to.
#pragma once

#include <algorithm>
#include <vector>

#include "clharvest/v1/launch.pb.h"

namespace clharvest {

// Returns pointers to the data files within `launch`, which is a LaunchPlan or
// a LaunchSpec.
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

// Clears the content of the data files, and keeps their digests.
template <typename Launch>
void DropDataContent(Launch& launch) {
  for (v1::Fill::Data* data : DataOf(launch)) data->clear_content();
}

// Copies the content of the plan's data files from `launch`, the spec that the
// plan was made for. Returns false if `launch` lacks one of them.
inline bool RestoreDataContent(v1::LaunchSpec launch, v1::LaunchPlan& plan) {
  const std::vector<v1::Fill::Data*> files = DataOf(launch);
  for (v1::Fill::Data* data : DataOf(plan)) {
    const auto file =
        std::ranges::find_if(files, [&](const v1::Fill::Data* other) {
          return other->sha256() == data->sha256();
        });
    if (file == files.end()) return false;
    data->set_content((*file)->content());
  }
  return true;
}

}  // namespace clharvest
