// A program's stored form and its identity.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/limits.h"
#include "base/status.h"
#include "clharvest/v1/kernel.pb.h"

namespace clharvest {

// What every compiler's messages call the main file. Its real name is no part
// of a program's identity.
inline constexpr std::string_view kMainFileName = "<source>";

// The header that is included before the source, if a program has it.
inline constexpr std::string_view kPreludePath = "clharvest-prelude.h";

// What stands for ".." in the paths of headers that a runtime is given. No
// canonical program has it in a path.
inline constexpr std::string_view kParentFolder = "@up";

bool HasPrelude(const v1::Program& program);

// Returns the line that includes the prelude, or an empty string if the program
// has none.
std::string PreludeDirective(const v1::Program& program);

// Does what DecodeText() does, for a source or header. It also fails if a byte
// that is not UTF-8 lies in a string or character constant, whose value
// decoding would change.
StatusOr<std::string> DecodeSource(std::string_view bytes);

// Checks a submitted program and gives it the one form that is stored, built
// and hashed: decoded text in `source`, headers sorted by their normal paths,
// build options spelled one way, and an origin. Its launch is left unchecked.
StatusOr<v1::Program> CanonicalProgram(const v1::Program& program,
                                       const Limits& limits);

// Returns the identity of a canonical program: its source, headers and build
// options.
std::string ProgramDigest(const v1::Program& program);

// Returns where to put the source's folder below `root` so that headers with
// paths such as "../a.h" stay below `root` too.
std::filesystem::path SourceFolder(const v1::Program& program,
                                   std::filesystem::path root);

// Returns whether the text of a canonical program or of its headers holds
// `text`.
bool Mentions(const v1::Program& program, std::string_view text);

}  // namespace clharvest
