#include "cli/output/terminal.h"

#include <unistd.h>

#include <cstdio>

#include "base/io/text_encoding.h"

namespace clharvest {
namespace {

void Write(std::FILE* file, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), file);
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string printable;
  for (const char c : ToValidUtf8(text)) {
    const auto byte = static_cast<unsigned char>(c);
    // U+0080 to U+009F are controls too.
    const bool c1 = printable.ends_with('\xC2') && byte < 0xA0;
    if (c1) printable.pop_back();
    if (c1 || byte == 0x7F || (byte < ' ' && c != '\n' && c != '\t')) {
      printable += "\uFFFD";
    } else {
      printable += c;
    }
  }
  return printable;
}

void Say(std::string_view message) {
  ShowProgress("");
  std::fflush(stdout);
  Write(stderr, Printable(message) + "\n");
}

void Print(std::string_view text) { Write(stdout, text); }

void ShowProgress(std::string_view text) {
  if (isatty(STDERR_FILENO) == 0) return;
  Write(stderr, "\r" + std::string(text) + "\x1B[K");
}

}  // namespace clharvest
