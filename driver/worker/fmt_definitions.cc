// Debian has no static build of {fmt}. This file is compiled with
// -fkeep-inline-functions, and then holds what that library would.

#define FMT_HEADER_ONLY
#include <fmt/format.h>
