// Turns results and kernels into rows to print.
#pragma once

#include <string>
#include <vector>

#include "clharvest/v1/service.pb.h"
#include "cli/options.h"

namespace clharvest {

// A table has the few columns that fit a screen. The other formats have every
// field of a Result, then already_stored.
std::vector<std::string> ResultColumns(Format format);
v1::Row ResultRow(Format format, const v1::Result& result, bool already_stored);

std::vector<std::string> KernelColumns(Format format);
v1::Row KernelRow(Format format, const v1::AddedProgram& program,
                  const v1::Kernel& kernel);

}  // namespace clharvest
