// The JSON that `--launch` reads and `repro` writes: docs/launches.md.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"
#include "clharvest/v1/result.pb.h"

namespace clharvest {

struct LaunchFile {
  v1::LaunchSpec spec;
  v1::Inputs inputs = v1::INPUTS_UNSPECIFIED;
  std::optional<int64_t> seed;
};

// Reads a data file, by the path that the launch file gives.
using DataReader = std::function<StatusOr<std::string>(const std::string&)>;

// Checks the form only: whether it suits a kernel is for BindSpec to say.
StatusOr<LaunchFile> ParseLaunchFile(std::string_view text,
                                     const DataReader& read);

struct LaunchFiles {
  std::string json;
  // By path. The content is the plan's own.
  std::map<std::string, std::string_view> data;
};

// Files that fix all of a result's plan.
LaunchFiles FormatLaunchFile(const v1::Result& result);

}  // namespace clharvest
