#pragma once

#include <string>

#include "driver/sources/build_input.h"

namespace llvm {
class Instruction;
}  // namespace llvm

namespace clharvest {

// Says where in a program's source an instruction came from.
class SourceLines {
 public:
  SourceLines(std::string source, const BuildInput& input)
      : source_(std::move(source)), header_folder_(input.header_folder) {}

  // "\nline 3: out[i] = 0;", or empty if that is not known.
  std::string Quote(const llvm::Instruction* instruction) const;

 private:
  std::string source_;
  std::string header_folder_;
};

}  // namespace clharvest
