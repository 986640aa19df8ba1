#include "driver/checker/program/source_lines.h"

#include <fmt/core.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instruction.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/io/text_encoding.h"
#include "base/strings.h"

namespace clharvest {
namespace {

// In bytes. Generated kernels can be one long line.
constexpr size_t kLongestQuote = 160;

std::string LineOf(std::istream&& text, unsigned number) {
  std::string line;
  for (unsigned i = 0; i < number; ++i) {
    if (!std::getline(text, line)) return "";
  }
  return ": " + ToValidUtf8(Trim(line).substr(0, kLongestQuote));
}

}  // namespace

std::string SourceLines::Quote(const llvm::Instruction* instruction) const {
  if (instruction == nullptr) return "";
  const llvm::DILocation* location = instruction->getDebugLoc().get();
  if (location == nullptr || location->getLine() == 0) return "";
  const unsigned line = location->getLine();
  const std::filesystem::path file =
      std::filesystem::path(location->getFilename().str()).lexically_normal();
  if (file == "input.cl") {
    return fmt::format("\nline {}{}", line,
                       LineOf(std::istringstream(source_), line));
  }
  // #line can name any file, and only the program's own may be opened.
  if (!file.native().starts_with("headers/")) {
    return fmt::format("\nline {} of {}", line, ToValidUtf8(file.native()));
  }
  return fmt::format("\nline {} of {}{}", line,
                     ToValidUtf8(WithStoredPaths(file, header_folder_)),
                     LineOf(std::ifstream(file), line));
}

}  // namespace clharvest
