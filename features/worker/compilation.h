// Running Clang on a canonical program, as OpenCL C for spir64. Clang sees only
// the program's own files, never the disk.
#pragma once

#include <string>
#include <vector>

#include "clharvest/v1/kernel.pb.h"

namespace clang {
class DiagnosticConsumer;
class FrontendAction;
}  // namespace clang

namespace clharvest {

// `more` are arguments of `clang -cc1`.
void Compile(const v1::Program& program, const std::vector<std::string>& more,
             clang::DiagnosticConsumer& log, clang::FrontendAction& action);

// Clang's messages, with paths as the program has them.
std::string WithoutFolder(const std::string& messages,
                          const v1::Program& program);

}  // namespace clharvest
