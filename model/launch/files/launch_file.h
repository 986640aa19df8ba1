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

// Checks only the file's form. BindSpec() says whether it suits a kernel.
StatusOr<LaunchFile> ParseLaunchFile(std::string_view text,
                                     const DataReader& read);

struct LaunchFiles {
  std::string json;
  // The data files by path. They point into the result's plan.
  std::map<std::string, const v1::Fill::Data*> data;
};

// Returns a launch file, with its data files, that fixes all of a result's
// plan.
LaunchFiles FormatLaunchFile(const v1::Result& result);

}  // namespace clharvest
