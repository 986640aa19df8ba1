// Which of a program's kernels takes part in a check.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "base/status.h"
#include "base/strings.h"
#include "clharvest/v1/kernel.pb.h"

namespace clharvest {

// Returns the kernel called `name`. If that is empty, it returns the one called
// `otherwise`, or else the only one. A failure lists the kernels.
inline StatusOr<v1::Kernel> ChooseKernel(const std::vector<v1::Kernel>& kernels,
                                         const std::string& name,
                                         const std::string& otherwise) {
  std::vector<std::string> names;
  for (const v1::Kernel& kernel : kernels) {
    if (kernel.kernel_name() == (name.empty() ? otherwise : name))
      return kernel;
    names.push_back(kernel.kernel_name());
  }
  if (names.size() == 1 && (name.empty() || names[0].empty()))
    return kernels.front();
  return InvalidArgument("it holds {}; its launch must name one of them",
                         Join(names, ", "));
}

// Returns the kernel of each of a candidate's steps. Those are the steps of its
// own launch, or else the reference's if it has them all and no new kernel, or
// else one. `reference_source` shows which kernels are new.
inline StatusOr<std::vector<v1::Kernel>> ChooseSteps(
    const std::vector<v1::Kernel>& kernels, const v1::LaunchSpec& own,
    const std::vector<std::string>& reference_steps,
    const std::string& reference_source) {
  std::vector<std::string> names;
  for (const v1::LaunchSpec& step : own.steps())
    names.push_back(step.kernel_name());
  const auto has = [&](const std::string& name) {
    return std::ranges::count(kernels, name, &v1::Kernel::kernel_name) > 0;
  };
  const auto is_new = [&](const v1::Kernel& kernel) {
    return !reference_source.empty() &&
           reference_source.find(kernel.kernel_name()) == std::string::npos;
  };
  if (names.empty() && own.kernel_name().empty() &&
      reference_steps.size() > 1 && std::ranges::all_of(reference_steps, has) &&
      std::ranges::none_of(kernels, is_new))
    names = reference_steps;
  if (names.empty()) names = {own.kernel_name()};
  std::vector<v1::Kernel> steps;
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(
        steps.emplace_back(),
        ChooseKernel(
            kernels, name,
            reference_steps.size() == 1 ? reference_steps.front() : ""));
    // A source that does not parse has one kernel, without a name.
    if (steps.back().kernel_name().empty()) break;
  }
  return steps;
}

}  // namespace clharvest
