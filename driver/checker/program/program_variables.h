#pragma once

#include "base/status.h"
#include "driver/checker/oclgrind.h"

namespace clharvest {

// Gives the program-scope variables of the kernel's program their first values.
// Oclgrind tries that when it loads a program, but stops at an array or struct
// that holds a pointer, and leaves that variable and the later ones zero.
Status InitialiseVariables(const oclgrind::Kernel& kernel);

}  // namespace clharvest
