// OpenCL C 2.0 has generic pointers, which may point to any address space, and
// Oclgrind has none. Once a kernel's calls are inlined, nearly every such
// pointer is plainly a cast of one that has a space:
//
//   %p = addrspacecast float addrspace(1)* %a to float addrspace(4)*
//   %q = getelementptr float, float addrspace(4)* %p, i64 %i   ; so this is
//   global
#pragma once

#include "base/status.h"

namespace llvm {
class Function;
}

namespace clharvest {

// Gives each generic pointer the space that it comes from. Fails, and leaves
// the kernel unfit for use, if one is kept in memory or may have several.
Status NarrowGenericPointers(llvm::Function& kernel);

}  // namespace clharvest
