#include "features/worker/macros/macro_inference.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclGroup.h>
#include <clang/Basic/DiagnosticLex.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Preprocessor.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "base/strings.h"
#include "features/worker/compilation.h"
#include "features/worker/macros/macro_guesses.h"
#include "features/worker/macros/near_names.h"
#include "model/program/build_options.h"

namespace clharvest {
namespace {

// The search is bounded by parses and not by the clock, so that it gives the
// same guesses everywhere.
constexpr int kMostParses = 400;

using Defines = std::vector<std::string>;

struct ParseError {
  // Where it is written, and what it says.
  std::string identity;
  // The names that may be to blame.
  std::vector<std::string> suspects;
  bool is_error_directive = false;
};

struct Parse {
  std::vector<ParseError> errors;
  bool has_kernel = false;
  // The program's own names and macros.
  std::set<std::string> declared;

  // A program without a kernel has most likely lost a qualifier.
  size_t Cost() const { return 2 * errors.size() + (has_kernel ? 0 : 1); }

  bool Has(const ParseError& error) const {
    return std::ranges::count(errors, error.identity, &ParseError::identity) >
           0;
  }
};

class ErrorLog : public clang::DiagnosticConsumer {
 public:
  explicit ErrorLog(Parse& parse) : parse_(parse) {}

  void BeginSourceFile(const clang::LangOptions& /*language*/,
                       const clang::Preprocessor* preprocessor) override {
    preprocessor_ = preprocessor;
  }

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& diagnostic) override {
    if (level < clang::DiagnosticsEngine::Error) return;
    llvm::SmallString<128> message;
    diagnostic.FormatDiagnostic(message);
    ParseError& error =
        parse_.errors.emplace_back(ParseError{message.str().str()});
    error.is_error_directive =
        diagnostic.getID() == clang::diag::err_pp_hash_error;
    if (diagnostic.getLocation().isInvalid() || preprocessor_ == nullptr)
      return;
    const clang::SourceManager& sources = diagnostic.getSourceManager();
    const clang::SourceLocation place =
        sources.getSpellingLoc(diagnostic.getLocation());
    error.identity +=
        sources.getFileLoc(diagnostic.getLocation()).printToString(sources);
    if (diagnostic.getID() == clang::diag::err_undeclared_var_use ||
        diagnostic.getID() == clang::diag::err_unknown_typename) {
      error.suspects.push_back(
          message.str().split('\'').second.split('\'').first.str());
      return;
    }
    const auto [file, offset] = sources.getDecomposedLoc(place);
    AddNeighbours(sources.getBufferData(file), offset, error.suspects);
  }

 private:
  // A name that the parser took for a variable's gives an error after it. Only
  // those that look like macros are suspected.
  void AddNeighbours(llvm::StringRef text, size_t offset,
                     std::vector<std::string>& suspects) const {
    const auto in_name = [](char c) { return llvm::isAlnum(c) || c == '_'; };
    text = text.take_front(offset +
                           text.substr(offset).take_while(in_name).size());
    for (int count = 0; count < 3; ++count) {
      text = text.rtrim(" \t\n*");
      size_t start = text.size();
      while (start > 0 && in_name(text[start - 1])) --start;
      const llvm::StringRef name = text.substr(start);
      if (name.empty() || llvm::isDigit(name[0])) return;
      const clang::IdentifierInfo& known =
          *preprocessor_->getIdentifierInfo(name);
      if (!known.hasMacroDefinition() &&
          known.getTokenID() == clang::tok::identifier &&
          (name.upper() == name || name.take_front(2) == "__")) {
        suspects.push_back(name.str());
      }
      text = text.take_front(start);
    }
  }

  Parse& parse_;
  const clang::Preprocessor* preprocessor_ = nullptr;
};

class FindKernel : public clang::ASTFrontendAction {
 public:
  explicit FindKernel(Parse& parse) : parse_(parse) {}

 protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(
      clang::CompilerInstance& /*compiler*/,
      llvm::StringRef /*file*/) override {
    return std::make_unique<clang::ASTConsumer>();
  }

  void EndSourceFileAction() override {
    if (!getCompilerInstance().hasASTContext()) return;
    for (const clang::Decl* declaration : getCompilerInstance()
                                              .getASTContext()
                                              .getTranslationUnitDecl()
                                              ->decls()) {
      if (declaration->hasAttr<clang::OpenCLKernelAttr>())
        parse_.has_kernel = true;
      NoteNames(*declaration);
    }
    const clang::Preprocessor& macros = getCompilerInstance().getPreprocessor();
    for (const auto& [name, state] : macros.macros()) {
      const clang::MacroInfo* macro = macros.getMacroInfo(name);
      if (macro != nullptr && IsOwn(macro->getDefinitionLoc()))
        parse_.declared.insert(name->getName().str());
    }
  }

 private:
  bool IsOwn(clang::SourceLocation place) const {
    return place.isValid() &&
           !getCompilerInstance().getSourceManager().isInSystemHeader(place);
  }

  void NoteNames(const clang::Decl& declaration) {
    if (declaration.isImplicit() || !IsOwn(declaration.getLocation())) return;
    if (const auto* named = llvm::dyn_cast<clang::NamedDecl>(&declaration))
      parse_.declared.insert(named->getNameAsString());
    if (const auto* scope = llvm::dyn_cast<clang::DeclContext>(&declaration)) {
      for (const clang::Decl* inner : scope->decls()) NoteNames(*inner);
    }
  }

  Parse& parse_;
};

std::string NameIn(const std::string& option) {
  return option.substr(2, option.find('=') - 2);
}

class MacroSearch {
 public:
  explicit MacroSearch(const v1::Program& program)
      : program_(program),
        guesses_(program),
        parse_(Try({})),
        declared_(parse_.declared) {}

  worker::Analysis Run() {
    worker::Analysis found;
    while (!parse_.errors.empty()) {
      if (parses_ <= kMostParses &&
          (DefineOneMore() || Reconsider(true) || Reconsider(false)))
        continue;
      for (const auto& [name, meant] : misspelt_)
        found.add_refused_guesses(fmt::format(
            "'{}' is not inferred, since it is one letter from '{}'", name,
            meant));
      return found;
    }
    found.set_inferred_options(JoinBuildOptions(defines_));
    for (const std::string& define : defines_) {
      if (std::ranges::count(guesses_.switches(), define) == 0 &&
          ParseInteger(define.substr(define.find('=') + 1)))
        found.add_guessed_numbers(NameIn(define));
    }
    return found;
  }

 private:
  Parse Try(Defines arguments) {
    ++parses_;
    arguments.insert(arguments.end(), {"-fno-spell-checking", "-w"});
    Parse parse;
    ErrorLog log(parse);
    FindKernel action(parse);
    Compile(program_, arguments, log, action);
    return parse;
  }

  // Takes the cheapest of `options` that `suits`, or the first of equals, in
  // place `place` of the defines.
  template <typename Suits>
  bool TakeBest(const Defines& options, size_t place, const Suits& suits) {
    std::optional<std::pair<Defines, Parse>> best;
    for (const std::string& option : options) {
      Defines defines = defines_;
      defines.resize(std::max(defines.size(), place + 1), "-D");
      defines[place] = "-D";
      if (parses_ > kMostParses ||
          std::ranges::count(defines, NameIn(option), NameIn) > 0)
        continue;
      defines[place] = option;
      Parse parse = Try(defines);
      if (!suits(parse) || (best && parse.Cost() >= best->second.Cost()))
        continue;
      best.emplace(std::move(defines), std::move(parse));
      // No other could do better without hiding errors.
      if (best->second.has_kernel &&
          std::ranges::all_of(
              best->second.errors,
              [&](const ParseError& error) { return parse_.Has(error); }))
        break;
    }
    if (!best) return false;
    std::tie(defines_, parse_) = *std::move(best);
    return true;
  }

  bool DefineOneMore() {
    std::set<std::string> tried;
    for (const ParseError& error : std::vector(parse_.errors)) {
      const auto mends = [&](const Parse& parse) { return !parse.Has(error); };
      if (error.is_error_directive &&
          TakeBest(guesses_.switches(), defines_.size(), mends))
        return true;
      for (const std::string& name : error.suspects) {
        if (!tried.insert(name).second) continue;
        if (const auto meant = NameMeant(name, declared_)) {
          misspelt_[name] = *meant;
          continue;
        }
        for (const Defines& options : guesses_.For(name)) {
          if (TakeBest(options, defines_.size(), mends)) return true;
        }
      }
    }
    return false;
  }

  // A later use may show that an earlier guess was wrong. Unmaking a kernel
  // also ends its errors, so that is the last resort.
  bool Reconsider(bool needs_kernel) {
    const size_t cost = parse_.Cost();
    for (size_t place = 0; place < defines_.size(); ++place) {
      for (const Defines& options : guesses_.For(NameIn(defines_[place]))) {
        if (std::ranges::count(options, defines_[place]) > 0 &&
            TakeBest(options, place, [&](const Parse& parse) {
              return parse.Cost() < cost && (parse.has_kernel || !needs_kernel);
            })) {
          return true;
        }
      }
    }
    return false;
  }

  const v1::Program& program_;
  MacroGuesses guesses_;
  int parses_ = 0;
  Defines defines_;
  Parse parse_;
  // By the program as it came.
  std::set<std::string> declared_;
  std::map<std::string, std::string> misspelt_;
};

}  // namespace

worker::Analysis InferMacros(const v1::Program& program) {
  return MacroSearch(program).Run();
}

}  // namespace clharvest
