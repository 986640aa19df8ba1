#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace llvm {
class Module;
}  // namespace llvm

namespace clharvest {

// Returns the columns of InstCount and Autophase, by name, counted over the
// functions that the module defines. A column that is absent is 0.
std::map<std::string, int64_t> CountIr(const llvm::Module& module);

}  // namespace clharvest
