// Formats results as cldrive prints them.
#pragma once

#include <string>
#include <vector>

#include "clharvest/v1/service.pb.h"

namespace clharvest {

// The flags that only the cldrive command has.
struct CldriveOptions {
  int64_t gsize = 1024;
  int64_t lsize = 128;
  int64_t runs = 30;
  bool clinfo = false;
  std::string output_format = "csv";
};

// One source on one device.
struct CldriveInstance {
  // The source's place in --srcs.
  int64_t number = 0;
  v1::Device device;
  std::string source;
  // The results with their samples, in the order of the kernels.
  std::vector<v1::GetResultResponse> results;
};

// Returns cldrive's name for the outcome, or UNKNOWN_ERROR if it has none.
std::string CldriveOutcome(v1::Outcome outcome);

// Returns CSV with its header, or a CldriveInstances in binary or as text.
std::string FormatLikeCldrive(const std::vector<CldriveInstance>& instances,
                              const CldriveOptions& options,
                              const std::string& build_options);

}  // namespace clharvest
