#include "importers/capture/captured_program.h"

#include <re2/re2.h>

#include <algorithm>
#include <deque>

#include "model/program/build_options.h"
#include "model/program/program.h"
#include "model/sources/header_search.h"

namespace clharvest {
namespace {

// Where the headers that clCompileProgram was given are taken to lie.
constexpr const char* kGivenHeadersFolder = "/@given";

// A stored program includes nothing by an absolute path. So such a path loses
// its first slash, and the root is searched.
StatusOr<std::string> TextOfFile(const CaptureFiles& files,
                                 const std::string& sha256,
                                 const Limits& limits) {
  static const RE2 absolute_include(
      R"((?m)^([ \t]*#[ \t]*include[ \t]*["<])/+)", RE2::Latin1);
  ASSIGN_OR_RETURN(std::string text, files.Read(sha256, limits.program_bytes));
  RE2::GlobalReplace(&text, absolute_include, R"(\1)");
  return text;
}

// Returns the unit's source and headers.
StatusOr<v1::Program> ProgramOfUnit(const nlohmann::json& unit,
                                    const std::vector<std::string>& options,
                                    const CaptureFiles& files,
                                    const Limits& limits) {
  std::deque<std::string> texts;
  MemoryTree tree;
  for (const auto& [key, folder] :
       {std::pair{"headers", kGivenHeadersFolder}, {"files", "/"}}) {
    for (const auto& file : unit.at(key).items()) {
      ASSIGN_OR_RETURN(texts.emplace_back(),
                       TextOfFile(files, file.value(), limits));
      tree.Add(std::filesystem::path(folder) / file.key(), texts.back());
    }
  }
  const std::filesystem::path working_folder =
      unit.at("folder").get<std::string>();
  HeaderSearch search{{nullptr, working_folder},
                      {{nullptr, kGivenHeadersFolder}},
                      "",
                      Reach(tree)};
  search.reach.AddFolder("/");
  for (const std::string& option : options) {
    if (option.starts_with("-I"))
      search.include_folders.push_back(
          {nullptr, working_folder / option.substr(2)});
    if (option.starts_with("-D")) search.defines += AsDefineDirective(option);
  }
  search.include_folders.push_back({nullptr, "/"});
  ASSIGN_OR_RETURN(const std::string bytes,
                   TextOfFile(files, unit.at("source"), limits));
  v1::Program program;
  ASSIGN_OR_RETURN(*program.mutable_source(), DecodeSource(bytes));
  RETURN_IF_ERROR(GatherHeaders(program.source(), search, limits, program));
  return program;
}

// Appends a unit to a linked program. Its macros hold for it alone.
void AppendUnit(const v1::Program& unit,
                const std::vector<std::string>& options, v1::Program& whole) {
  std::string undo;
  for (const std::string& option : options) {
    if (!option.starts_with("-D")) continue;
    *whole.mutable_source() += AsDefineDirective(option);
    undo += "#undef " + option.substr(2, option.find_first_of("=(") - 2) + "\n";
  }
  *whole.mutable_source() += unit.source() + "\n" + undo;
  for (const v1::Header& header : unit.headers()) {
    const auto& known = whole.headers();
    if (std::none_of(known.begin(), known.end(), [&](const v1::Header& other) {
          return other.path() == header.path();
        }))
      *whole.add_headers() = header;
  }
}

}  // namespace

StatusOr<std::shared_ptr<Source>> SourceOfCapture(const nlohmann::json& entry,
                                                  const CaptureFiles& files,
                                                  const Limits& limits) {
  v1::Program whole;
  std::vector<std::string> shared;
  const auto share = [&](const std::string& option) {
    if (std::ranges::count(shared, option) == 0) shared.push_back(option);
  };
  for (const nlohmann::json& unit : entry.at("units")) {
    ASSIGN_OR_RETURN(const auto options,
                     SplitBuildOptions(unit.at("options").get<std::string>()));
    ASSIGN_OR_RETURN(v1::Program program,
                     ProgramOfUnit(unit, options, files, limits));
    if (entry["units"].size() == 1) {
      whole = std::move(program);
      shared = options;
      break;
    }
    AppendUnit(program, options, whole);
    for (const std::string& option : options) {
      if (!option.starts_with("-D")) share(option);
    }
  }
  ASSIGN_OR_RETURN(const auto link_options,
                   SplitBuildOptions(entry.value("link_options", "")));
  for (const std::string& option : link_options) {
    // The others say only how to link.
    if (option.starts_with("-cl-")) share(option);
  }
  return MakeSource(std::move(whole), JoinBuildOptions(shared), limits);
}

}  // namespace clharvest
