#pragma once

#include <string>

namespace clang {
class FunctionDecl;
}  // namespace clang

namespace clharvest {

// Returns a digest of the syntax trees of a kernel that parses and of all that
// it uses. Names of the program's own, typedefs, parentheses, braces round one
// statement and the order of definitions have no part in it. It is stored, so
// it must not change.
std::string StructureHash(const clang::FunctionDecl& kernel);

}  // namespace clharvest
