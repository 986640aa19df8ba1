#include "importers/capture/captured_program.h"

#include <re2/re2.h>

#include <algorithm>
#include <deque>
#include <set>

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

struct Unit {
  v1::Program program;
  std::vector<std::string> options;
};

const v1::Header* FindHeader(const v1::Program& program,
                             const std::string& path) {
  const auto& headers = program.headers();
  const auto found = std::find_if(
      headers.begin(), headers.end(),
      [&](const v1::Header& header) { return header.path() == path; });
  return found == headers.end() ? nullptr : &*found;
}

// Returns an #undef for each #define.
std::string Undefining(const std::string& text) {
  static const RE2 definition(R"((?m)^[ \t]*#[ \t]*define[ \t]+(\w+))",
                              RE2::Latin1);
  std::string lines;
  re2::StringPiece rest(text);
  for (std::string name; RE2::FindAndConsume(&rest, definition, &name);)
    lines += "#undef " + name + "\n";
  return lines;
}

// Those that change what a unit computes.
std::set<std::string> LanguageOptions(const Unit& unit) {
  std::set<std::string> options;
  for (const std::string& option : unit.options) {
    if (option.starts_with("-cl-") && option != "-cl-kernel-arg-info")
      options.insert(option);
  }
  return options;
}

// A unit's macros hold for it alone, but for those of a header that a later
// unit has too, whose guard keeps it from being read twice.
StatusOr<Unit> JoinUnits(const std::vector<Unit>& units) {
  Unit whole;
  std::string& source = *whole.program.mutable_source();
  for (auto unit = units.begin(); unit != units.end(); ++unit) {
    if (LanguageOptions(*unit) != LanguageOptions(units.front()))
      return InvalidArgument("its linked units have different -cl- options");
    std::string text;
    for (const std::string& option : unit->options) {
      if (option.starts_with("-D")) {
        text += AsDefineDirective(option);
      } else if (std::ranges::count(whole.options, option) == 0) {
        whole.options.push_back(option);
      }
    }
    text += unit->program.source() + "\n";
    source += text + Undefining(text);
    for (const v1::Header& header : unit->program.headers()) {
      const v1::Header* known = FindHeader(whole.program, header.path());
      if (known == nullptr) *whole.program.add_headers() = header;
      if (known != nullptr && known->source() != header.source())
        return InvalidArgument("its linked units have different headers '{}'",
                               header.path());
      if (std::none_of(unit + 1, units.end(), [&](const Unit& later) {
            return FindHeader(later.program, header.path()) != nullptr;
          }))
        source += Undefining(header.source());
    }
  }
  return whole;
}

}  // namespace

StatusOr<std::shared_ptr<Source>> SourceOfCapture(const nlohmann::json& entry,
                                                  const CaptureFiles& files,
                                                  const Limits& limits) {
  std::vector<Unit> units;
  for (const nlohmann::json& given : entry.at("units")) {
    Unit& unit = units.emplace_back();
    ASSIGN_OR_RETURN(unit.options,
                     SplitBuildOptions(given.at("options").get<std::string>()));
    ASSIGN_OR_RETURN(unit.program,
                     ProgramOfUnit(given, unit.options, files, limits));
  }
  ASSIGN_OR_RETURN(Unit whole, units.size() == 1 ? units[0] : JoinUnits(units));
  ASSIGN_OR_RETURN(const auto link_options,
                   SplitBuildOptions(entry.value("link_options", "")));
  for (const std::string& option : link_options) {
    // The others say only how to link.
    if (option.starts_with("-cl-") &&
        std::ranges::count(whole.options, option) == 0)
      whole.options.push_back(option);
  }
  return MakeSource(std::move(whole.program), JoinBuildOptions(whole.options),
                    limits);
}

}  // namespace clharvest
