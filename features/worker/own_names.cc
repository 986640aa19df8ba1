#include "features/worker/own_names.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Decl.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

#include <algorithm>
#include <set>

namespace clharvest {
namespace {

using Names = std::set<std::string>;
using Words = std::vector<std::string>;

// They make text or symbols out of names, or count what came before.
bool IsDoubtful(const std::string& word) {
  static const Names words = {"#",
                              "##",
                              "%:",
                              "%:%:",
                              "_Pragma",
                              "__COUNTER__",
                              "__FILE__",
                              "__FILE_NAME__",
                              "__BASE_FILE__",
                              "__func__",
                              "__FUNCTION__",
                              "__PRETTY_FUNCTION__",
                              "__builtin_FUNCTION",
                              "__builtin_FILE",
                              "asm",
                              "__asm",
                              "__asm__",
                              "alias",
                              "section",
                              "weak"};
  return words.contains(word);
}

// What it turns on is always on, so that it cannot help a later program build.
bool IsHarmlessPragma(const Words& line) {
  if (line.size() > 2 && (line[2] == "unroll" || line[2] == "nounroll"))
    return true;
  return line.size() == 7 && line[3] == "EXTENSION" && line[6] == "enable" &&
         (line[4] == "cl_khr_fp64" ||
          line[4] == "cl_khr_byte_addressable_store" ||
          line[4].ends_with("_atomics"));
}

struct Text {
  Names macros;
  // The words that follow a dot.
  Names members;
};

bool ReadLine(const Words& line, Text& text) {
  if (line.empty()) return true;
  for (size_t i = 1; i < line.size(); ++i) {
    if (line[i - 1] == ".") text.members.insert(line[i]);
  }
  const bool directive = line[0] == "#";
  if (std::any_of(line.begin() + (directive ? 1 : 0), line.end(), IsDoubtful))
    return false;
  if (!directive || line.size() == 1) return true;
  if (line[1] == "pragma") return IsHarmlessPragma(line);
  if (line.size() < 3 || (line[1] != "define" && line[1] != "undef"))
    return false;
  text.macros.insert(line[2]);
  return true;
}

bool ReadText(const clang::ASTContext& context, Text& text) {
  const clang::SourceManager& sources = context.getSourceManager();
  const clang::FileID file = sources.getMainFileID();
  clang::Lexer lexer(file, sources.getBufferOrFake(file), sources,
                     context.getLangOpts());
  Words line;
  clang::Token token{};
  for (lexer.LexFromRawLexer(token); token.isNot(clang::tok::eof);
       lexer.LexFromRawLexer(token)) {
    if (token.isAtStartOfLine() && !ReadLine(std::exchange(line, {}), text))
      return false;
    line.push_back(
        clang::Lexer::getSpelling(token, sources, context.getLangOpts()));
  }
  return ReadLine(line, text);
}

// Renaming such a name would rename a vector's component too.
bool IsComponent(std::string_view name) {
  const bool numbered =
      (name.starts_with('s') || name.starts_with('S')) && name.size() > 1 &&
      name.find_first_not_of("0123456789abcdefABCDEF", 1) == name.npos;
  return numbered || name.find_first_not_of("xyzwrgba") == name.npos ||
         name == "lo" || name == "hi" || name == "even" || name == "odd";
}

// Returns false at the first doubt.
bool Collect(const clang::Decl& declaration, Names& names) {
  const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration);
  const auto* variable = llvm::dyn_cast<clang::VarDecl>(&declaration);
  if (function != nullptr && !function->isDefined()) return false;
  if (variable != nullptr && variable->hasExternalStorage()) return false;
  const auto* named = llvm::dyn_cast<clang::NamedDecl>(&declaration);
  if (named != nullptr && named->getIdentifier() != nullptr &&
      !llvm::isa<clang::FieldDecl, clang::IndirectFieldDecl,
                 clang::ParmVarDecl>(named) &&
      (function != nullptr || named->getParentFunctionOrMethod() == nullptr)) {
    if (named->getName().str().starts_with("_") &&
        !llvm::isa<clang::TagDecl>(named))
      return false;
    names.insert(named->getNameAsString());
  }
  const auto* scope = llvm::dyn_cast<clang::DeclContext>(&declaration);
  return scope == nullptr ||
         std::all_of(
             scope->decls_begin(), scope->decls_end(),
             [&](const clang::Decl* inner) { return Collect(*inner, names); });
}

}  // namespace

std::optional<worker::OwnNames> OwnNamesOf(clang::ASTContext& context) {
  Text text;
  if (!ReadText(context, text)) return std::nullopt;
  const clang::SourceManager& sources = context.getSourceManager();
  Names names;
  for (clang::Decl* declaration : context.getTranslationUnitDecl()->decls()) {
    if (!declaration->isImplicit() &&
        sources.isWrittenInMainFile(
            sources.getExpansionLoc(declaration->getLocation())) &&
        !Collect(*declaration, names)) {
      return std::nullopt;
    }
  }
  worker::OwnNames own;
  for (const std::string& name : names) {
    if (text.macros.contains(name) ||
        (text.members.contains(name) && IsComponent(name))) {
      return std::nullopt;
    }
    own.add_declared(name);
  }
  own.mutable_macros()->Add(text.macros.begin(), text.macros.end());
  return own;
}

}  // namespace clharvest
