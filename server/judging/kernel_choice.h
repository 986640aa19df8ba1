// Which of a program's kernels takes part in a check.
#pragma once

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

}  // namespace clharvest
