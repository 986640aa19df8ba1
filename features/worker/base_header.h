#pragma once

namespace clharvest {

// Returns the text of opencl-c-base.h, from the Clang that we are built with.
// It is compiled into the worker, which therefore needs no file wherever it is
// installed.
const char* OpenClBaseHeader();

}  // namespace clharvest
