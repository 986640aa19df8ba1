#include "driver/sources/include_confinement.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>

#include "base/strings.h"
#include "model/program/build_options.h"
#include "model/program/include_scanner.h"
#include "model/program/program.h"

namespace clharvest {
namespace {

namespace fs = std::filesystem;

// Twice the longest path of a header. It keeps the scan linear.
constexpr size_t kLongestOperand = 2048;

// An #include or the like, or a #define.
struct Directive {
  size_t keyword = 0;
  // The macro that it defines. Empty for an include.
  std::string macro;
  // The header's name or the macro's value, up to any comment.
  std::string_view operand;
};

// The texts of a program by their paths. The source has the empty one.
using Texts = std::map<std::string, std::string>;

bool IsQuotedName(std::string_view operand) {
  static const RE2 kQuoted(R"("[^"?]*[^"?\\]")");
  return RE2::FullMatch(operand, kQuoted);
}

bool IsHeaderName(std::string_view operand) {
  static const RE2 kAngled(R"(<[^>?]*[^>?\\]>)");
  return IsQuotedName(operand) || RE2::FullMatch(operand, kAngled);
}

std::string_view OperandIn(std::string_view rest) {
  static const RE2 kName(R"(^[ \t]*("[^"\r\n]*"|<[^>\r\n]*>))");
  static const RE2 kOther(R"(^[ \t]*([^\r\n]*?)[ \t]*(?:/\*|\*/|//|[\r\n]|$))");
  rest = rest.substr(0, kLongestOperand);
  re2::StringPiece operand;
  if (!RE2::PartialMatch(rest, kName, &operand))
    RE2::PartialMatch(rest, kOther, &operand);
  return {operand.data(), operand.size()};
}

// Compilers differ on where comments end and on what is white space, so this
// finds whatever could be a directive, inside comments too.
std::vector<Directive> DirectivesIn(std::string_view text) {
  static const std::string kGap = R"([^\w\r\n"/]*?)";
  static const std::string kHash =
      R"((?:^|\r|\*/))" + kGap + R"((?:#|%:|\?\?=))";
  static const std::string kKeyword =
      kGap + R"((include_next|include|import|embed|__include_macros|define)\b)";
  static const RE2 kSplitByComment("(?m)" + kHash + kGap + R"(/\*)");
  static const RE2 kPlain("(?m)" + kHash + kKeyword);
  static const RE2 kAnywhere("(?m)(?:" + kHash + R"(|\*/))" + kKeyword);
  static const RE2 kMacro(R"(^[ \t]+(\w+))");
  const RE2& pattern =
      RE2::PartialMatch(text, kSplitByComment) ? kAnywhere : kPlain;
  std::vector<Directive> directives;
  std::array<re2::StringPiece, 2> found;
  for (size_t at = 0; pattern.Match(text, at, text.size(), RE2::UNANCHORED,
                                    found.data(), 2);) {
    Directive directive{static_cast<size_t>(found[1].data() - text.data())};
    at = directive.keyword + found[1].size();
    re2::StringPiece rest(text.substr(at));
    // A macro whose name hides behind a comment could be any.
    if (found[1] == "define" && !RE2::Consume(&rest, kMacro, &directive.macro))
      directive.macro = "*";
    directive.operand = OperandIn({rest.data(), rest.size()});
    directives.push_back(std::move(directive));
  }
  return directives;
}

bool ClimbsUp(const fs::path& path) {
  return std::ranges::count(path, "..") > 0;
}

std::string Relocated(const std::string& stored_path) {
  fs::path path;
  for (const fs::path& part : fs::path(stored_path))
    path /= part == ".." ? fs::path(kParentFolder) : part;
  return path;
}

// What to write for `operand`, which the text at `includer` includes.
std::string ConfinedName(std::string_view operand, const std::string& includer,
                         const Texts& texts) {
  std::string name(operand);
  if (IsHeaderName(operand)) {
    const fs::path path = operand.substr(1, operand.size() - 2);
    if (path.is_relative() && !ClimbsUp(path)) return name;
    const fs::path beside =
        operand[0] == '"' ? fs::path(includer).parent_path() : "";
    for (const fs::path& folder : {beside, fs::path()}) {
      const std::string stored = (folder / path).lexically_normal();
      if (std::string confined = "<" + Relocated(stored) + ">";
          texts.contains(stored) && IsHeaderName(confined))
        return confined;
    }
    name = path;
  }
  name = ReplaceAll(name, "..", "up");
  RE2::GlobalReplace(&name, R"([^\w.()-])", ":");
  return "<outside-the-submission:" + name + ">";
}

class Confiner {
 public:
  explicit Confiner(const v1::Program& program) : program_(program) {
    texts_[""] = WithLinesJoined(program.source());
    for (const v1::Header& header : program.headers())
      texts_[header.path()] = WithLinesJoined(header.source());
  }

  StatusOr<v1::Program> Run(const IncludeExpander& expand,
                            const std::stop_token& stop) {
    FindComputedIncludes();
    if (!computed_.empty()) {
      ForgetRuntimesMacros();
      FindListedMacros();
    }
    if (listed_.size() < computed_.size()) {
      ASSIGN_OR_RETURN(const auto inclusions, expand(Assemble(texts_), stop));
      for (const worker::Inclusion& inclusion : inclusions)
        expansions_[{inclusion.path(), inclusion.offset()}].insert(
            inclusion.name());
    }
    Texts confined;
    for (const auto& [path, text] : texts_)
      confined[Relocated(path)] = Rewritten(path);
    return computed_.empty() && confined == texts_ ? program_
                                                   : Assemble(confined);
  }

 private:
  void FindComputedIncludes() {
    for (const auto& [path, text] : texts_) {
      for (const Directive& directive : DirectivesIn(text)) {
        if (directive.macro.empty() && !IsHeaderName(directive.operand))
          computed_.emplace(directive.operand, path);
      }
    }
  }

  // After this, the program's texts hold every definition of those macros.
  void ForgetRuntimesMacros() {
    static const RE2 kIdentifier(R"([A-Za-z_]\w*)");
    static const RE2 kMacroOption(R"(^-[DU](\w+))");
    std::string lines;
    for (const auto& [operand, path] : computed_) {
      if (operand != "defined" && RE2::FullMatch(operand, kIdentifier))
        lines += "#undef " + operand + "\n";
    }
    if (lines.empty()) return;
    const auto options = SplitBuildOptions(program_.build_options());
    for (const std::string& option : options.value()) {
      std::string macro;
      if (RE2::PartialMatch(option, kMacroOption, &macro) &&
          computed_.contains(macro)) {
        lines += "#undef " + macro + "\n";
        if (option.starts_with("-D")) lines += AsDefineDirective(option);
      }
    }
    texts_[std::string(kPreludePath)].insert(0, lines + "#line 1\n");
  }

  // A macro that is only ever a quoted name needs no preprocessor, and so each
  // device may still choose among its definitions.
  void FindListedMacros() {
    std::set<std::string> others;
    for (const auto& [path, text] : texts_) {
      for (const Directive& directive : DirectivesIn(text)) {
        if (directive.macro.empty()) continue;
        if (!IsQuotedName(directive.operand) || directive.macro == "*") {
          others.insert(directive.macro);
        } else if (computed_.contains(directive.macro)) {
          listed_.insert(directive.macro);
        }
      }
    }
    std::erase_if(listed_, [&](const std::string& macro) {
      return others.contains(macro) || others.contains("*");
    });
  }

  std::string NewOperand(const std::string& path, const Directive& directive) {
    std::string operand(directive.operand);
    if (!directive.macro.empty()) {
      if (!listed_.contains(directive.macro)) return operand;
      const std::string name =
          ConfinedName(operand, computed_.at(directive.macro), texts_);
      // Between angle brackets, a macro's value would be expanded further.
      return '"' + ReplaceAll(name.substr(1, name.size() - 2), "\"", ":") + '"';
    }
    if (listed_.contains(operand)) return operand;
    const auto expanded =
        expansions_.find({path, static_cast<int64_t>(directive.keyword)});
    const bool known = !IsHeaderName(operand) &&
                       expanded != expansions_.end() &&
                       expanded->second.size() == 1;
    return ConfinedName(known ? *expanded->second.begin() : operand, path,
                        texts_);
  }

  std::string Rewritten(const std::string& path) {
    const std::string& text = texts_.at(path);
    std::string rewritten;
    size_t copied = 0;
    for (const Directive& directive : DirectivesIn(text)) {
      if (directive.keyword < copied) continue;
      const std::string operand = NewOperand(path, directive);
      if (operand == directive.operand) continue;
      const auto start =
          static_cast<size_t>(directive.operand.data() - text.data());
      rewritten += text.substr(copied, start - copied) + operand;
      copied = start + directive.operand.size();
    }
    return rewritten + text.substr(copied);
  }

  v1::Program Assemble(const Texts& texts) const {
    v1::Program program = program_;
    program.clear_headers();
    for (const auto& [path, text] : texts) {
      if (path.empty()) {
        program.set_source(text);
        continue;
      }
      v1::Header& header = *program.add_headers();
      header.set_path(path);
      header.set_source(text);
    }
    return program;
  }

  const v1::Program& program_;
  Texts texts_;
  // The operands of includes that are no header's name, each with the first
  // text that has it.
  std::map<std::string, std::string> computed_;
  // Those of them that are macros with only quoted names for values.
  std::set<std::string> listed_;
  std::map<std::pair<std::string, int64_t>, std::set<std::string>> expansions_;
};

}  // namespace

StatusOr<v1::Program> ConfineIncludes(const v1::Program& program,
                                      const IncludeExpander& expand,
                                      const std::stop_token& stop) {
  return Confiner(program).Run(expand, stop);
}

}  // namespace clharvest
