#include "driver/devices/runtime_variables.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/digest.h"
#include "base/io/text_encoding.h"
#include "base/process/sandbox.h"
#include "base/strings.h"
#include "driver/devices/runtime_profile.h"

namespace clharvest {
namespace {

bool AnyProfileLists(std::string RuntimeProfile::*pattern,
                     const std::string& name) {
  return std::ranges::any_of(RuntimeProfiles(), [&](const auto& profile) {
    return RE2::FullMatch(name, profile.*pattern);
  });
}

bool IsForAnotherRuntime(const std::string& name, const v1::Device& device) {
  const RuntimeProfile& own = ProfileOf(device);
  const RuntimeProfile& any = RuntimeProfiles().back();
  if (&own == &any || (own.is_layered && device.type() != "CPU")) return false;
  return AnyProfileLists(&RuntimeProfile::variables, name) &&
         !RE2::FullMatch(name, own.variables) &&
         !RE2::FullMatch(name, any.variables);
}

}  // namespace

std::map<std::string, std::string> RuntimeVariables(const Allowances& allowed) {
  std::vector<std::string> patterns;
  for (const RuntimeProfile& profile : RuntimeProfiles())
    patterns.push_back(profile.variables);
  const RE2 is_read(Join(patterns, "|"));
  const RE2 is_withheld(
      "KEY|TOKEN|SECRET|PASSWORD|^OCL_ICD_(VENDORS|FILENAMES)$");
  std::map<std::string, std::string> variables = OurEnvironment();
  std::erase_if(variables, [&](const auto& variable) {
    const std::string& name = variable.first;
    return RE2::PartialMatch(name, is_withheld) ||
           (!RE2::FullMatch(name, is_read) &&
            std::ranges::count(allowed.variables, name) == 0);
  });
  for (const RuntimeProfile& profile : RuntimeProfiles()) {
    for (const auto& [name, value] : profile.own_settings)
      variables.erase(name);
  }
  return variables;
}

void RecordRuntimeVariables(const std::map<std::string, std::string>& variables,
                            v1::Device& device) {
  Digest digest;
  bool any_counts = false;
  for (const auto& [name, value] : variables) {
    (*device.mutable_runtime_variables()->mutable_fields())[ToValidUtf8(name)]
        .set_string_value(ToValidUtf8(value));
    // A variable that is not known to be harmless counts.
    if (AnyProfileLists(&RuntimeProfile::choosers, name) ||
        IsForAnotherRuntime(name, device))
      continue;
    digest.AddField("variable", fmt::format("{}={}", name, value));
    any_counts = true;
  }
  if (any_counts) device.set_runtime_digest(digest.FinishShort());
}

}  // namespace clharvest
