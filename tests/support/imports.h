// Material for the tests of importing.
#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <string>
#include <vector>

#include "tests/support/workspace.h"

namespace clharvest {

inline constexpr const char* kCldriveHeader =
    "instance,device,build_opts,kernel,work_item_local_mem_size,"
    "work_item_private_mem_size,global_size,local_size,outcome,"
    "transferred_bytes,transfer_time_ns,kernel_time_ns\n";

inline std::filesystem::path ImportCases() {
  return std::filesystem::path(CLHARVEST_SOURCE_DIR) / "tests/cases/imports";
}

// A stripped libcecl log that launches kernel k once for each time.
inline std::string Log(const std::vector<int>& times_ns,
                       const std::string& device = "GPU ; G") {
  std::string log = "clCreateCommandQueue ; " + device + "\n";
  for (const int time : times_ns) {
    log += fmt::format("clEnqueueNDRangeKernel ; k ; 16 ; 4 ; {}\n", time);
  }
  return log;
}

inline constexpr const char* kMeans =
    "SELECT kernel_time_ns, run_count FROM results";

}  // namespace clharvest
