#pragma once

#include "clharvest/v1/kernel.pb.h"

namespace clang {
class FunctionDecl;
}  // namespace clang

namespace clharvest {

// Returns the parameters of a kernel, with typedefs resolved and structs laid
// out.
v1::Signature SignatureOf(const clang::FunctionDecl& kernel);

}  // namespace clharvest
