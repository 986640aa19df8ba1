#include "features/worker/macros/vendor_paths.h"

#include <array>

#include "model/program/dialect.h"
#include "model/program/program.h"

namespace clharvest {
namespace {

// How the names of each vendor's macros start.
constexpr std::array<std::array<std::string_view, 2>, 5> kVendorPrefixes = {{
    {"cl_intel_", "__INTEL"},
    {"cl_nv_", "__NV"},
    {"cl_amd_", "__AMD"},
    {"cl_qcom_", "cl_qcom_"},
    {"cl_arm_", "cl_arm_"},
}};

// Clang declares the functions of these only for OpenCL C 2.0, or if asked.
constexpr std::string_view kSubGroupExtensions =
    " -Dcl_khr_subgroup_extended_types -Dcl_khr_subgroup_non_uniform_vote"
    " -Dcl_khr_subgroup_ballot -Dcl_khr_subgroup_non_uniform_arithmetic"
    " -Dcl_khr_subgroup_shuffle -Dcl_khr_subgroup_shuffle_relative"
    " -Dcl_khr_subgroup_clustered_reduce";

}  // namespace

std::vector<std::string> VendorPaths(const v1::Program& program) {
  const std::string common(Mentions(program, "sub_group_") ? kSubGroupExtensions
                                                           : "");
  std::vector<std::string> paths;
  if (!common.empty()) paths.push_back(common);
  const std::vector<std::string> tested = TestedMacros(program);
  for (const auto& [extension, own] : kVendorPrefixes) {
    std::string options;
    for (const std::string& name : tested) {
      if (name.starts_with(extension) || name.starts_with(own))
        options += " -D" + name;
    }
    if (!options.empty()) paths.push_back(options + common);
  }
  return paths;
}

}  // namespace clharvest
