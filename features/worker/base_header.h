#pragma once

namespace clharvest {

// The opencl-c-base.h of the Clang that we are built with. The worker holds it,
// so that it needs no file wherever it is installed.
const char* OpenClBaseHeader();

}  // namespace clharvest
