// Each OpenCL compiler predefines macros of its own, so a source that tests one
// is another program on another device. A dialect is how one device answers the
// macros that one source tests. Pure functions.
#pragma once

#include <string>
#include <vector>

#include "clharvest/v1/kernel.pb.h"

namespace clharvest {

using Dialect = google::protobuf::RepeatedPtrField<v1::Macro>;

// Returns the sorted names that the program tests and that a compiler may
// predefine, such as cl_khr_fp64 and __OPENCL_VERSION__. Every branch counts.
std::vector<std::string> TestedMacros(const v1::Program& program);

// Returns the program with `lines` before all else that it holds.
v1::Program WithPrelude(v1::Program program, const std::string& lines);

// Returns directives that give any compiler the dialect's answers.
std::string DialectDirectives(const Dialect& dialect);

// Returns the program with those directives before it.
v1::Program InDialect(v1::Program program, const Dialect& dialect);

// What tells a kernel's plans for one request apart: `size` is a
// requested_size.
std::string PlanKey(const std::string& size, const Dialect& dialect);

}  // namespace clharvest
