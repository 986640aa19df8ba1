#include "features/worker/macros/macro_guesses.h"

#include <clang/Basic/LangOptions.h>
#include <clang/Lex/Lexer.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/strings.h"
#include "model/launch/scalar_type.h"

namespace clharvest {
namespace {

using Values = std::vector<std::string>;

bool IsIdentifier(const std::string& word) {
  return !word.empty() &&
         (std::isalpha(static_cast<unsigned char>(word[0])) != 0 ||
          word[0] == '_');
}

bool IsQualifierWord(std::string_view word) {
  static const std::set<std::string_view> words = {
      "global",   "local",  "constant", "private", "const",  "volatile",
      "restrict", "static", "inline",   "kernel",  "typedef"};
  return words.contains(word.starts_with("__") ? word.substr(2) : word);
}

bool StartsType(const std::string& word) {
  return ParseVectorType(word) || word == "void" || word == "unsigned" ||
         word == "signed" || word == "struct" || word == "size_t" ||
         (word.starts_with("image") && word.ends_with("_t"));
}

bool NameHolds(const std::string& name,
               std::initializer_list<const char*> parts) {
  return std::ranges::any_of(parts, [&](const char* part) {
    return Lowercase(name).find(part) != std::string::npos;
  });
}

Values TypesFor(const std::string& name) {
  const std::string lower = Lowercase(name);
  std::string_view stem = lower;
  if (stem.starts_with("cl_")) stem.remove_prefix(3);
  if (stem.ends_with("_t")) stem.remove_suffix(2);
  // From <stdint.h>: int8_t is no vector.
  for (const auto& [bits, type] : {std::pair{"8", "char"},
                                   {"16", "short"},
                                   {"32", "int"},
                                   {"64", "long"}}) {
    for (const std::string sign : {"", "u"}) {
      if (lower == sign + "int" + bits + "_t") return {sign + type};
    }
  }
  if (ParseVectorType(stem) && stem != name) return {std::string(stem)};
  const bool whole = NameHolds(name, {"index", "idx", "size", "key", "uint",
                                      "_int", "count"}) ||
                     lower.starts_with("int");
  Values scalars = {"float", "int", "uint"};
  if (whole) std::swap(scalars[0], scalars[1]);
  const std::string digits =
      std::string(stem.substr(stem.find_last_not_of("0123456789") + 1));
  Values types;
  for (const std::string lanes : {digits.c_str(), "", "4", "2", "8", "16"}) {
    for (const std::string& scalar : scalars) {
      if (ParseVectorType(scalar + lanes) &&
          std::ranges::count(types, scalar + lanes) == 0)
        types.push_back(scalar + lanes);
    }
  }
  return types;
}

Values QualifiersFor(const std::string& name) {
  Values values = {"", "__global", "__kernel", "__local", "__constant"};
  for (const auto& [part, value] : {std::pair{"const", "const"},
                                    {"constant", "__constant"},
                                    {"local", "__local"},
                                    {"shared", "__local"},
                                    {"global", "__global"},
                                    {"kernel", "__kernel"}}) {
    if (NameHolds(name, {part})) values.insert(values.begin(), value);
  }
  return values;
}

Values Defining(const std::string& name, Values values) {
  for (std::string& value : values) value.insert(0, "-D" + name + "=");
  return values;
}

}  // namespace

MacroGuesses::MacroGuesses(const v1::Program& program) : words_(2) {
  Read(program.source());
  for (const v1::Header& header : program.headers()) Read(header.source());
  words_.resize(words_.size() + 3);
}

void MacroGuesses::Read(const std::string& text) {
  clang::LangOptions language;
  language.LineComment = true;
  clang::Lexer lexer({}, language, text.data(), text.data(),
                     text.data() + text.size());
  std::string directive;
  clang::Token token{};
  for (lexer.LexFromRawLexer(token); token.isNot(clang::tok::eof);
       lexer.LexFromRawLexer(token)) {
    const std::string word(lexer.getBufferLocation() - token.getLength(),
                           token.getLength());
    if (token.isAtStartOfLine()) {
      if (!directive.empty()) words_.emplace_back("\n");
      directive = word == "#" ? word : "";
    } else if (directive == "#") {
      directive = word;
    } else if ((directive == "if" || directive == "ifdef" ||
                directive == "elif" || directive == "ifndef") &&
               IsIdentifier(word) && word != "defined" &&
               !word.starts_with("__") && !word.starts_with("cl_khr_") &&
               std::ranges::count(switches_, "-D" + word) == 0) {
      switches_.push_back("-D" + word);
    }
    const std::string name = words_[words_.size() - 2];
    if (directive.ends_with("if") && words_.back() == "==" &&
        std::ranges::count(switches_, "-D" + name) > 0 && ParseInteger(word))
      switches_.push_back(fmt::format("-D{}={}", name, word));
    words_.push_back(word);
  }
}

MacroGuesses::Use MacroGuesses::UseAt(size_t place) const {
  const std::string& before = words_[place - 1];
  const std::string& after = words_[place + 1];
  const std::string& next = words_[place + 2];
  if (before == "define" || (after == ";" && words_[place - 2] == "typedef"))
    return kDefinition;
  if (StartsType(after) || (before == "*" && IsIdentifier(after)))
    return kQualifier;
  if (IsIdentifier(after)) {
    // In "A B c" and "A B* c" the first is no type.
    return IsQualifierWord(after) || next == "*" ||
                   (IsIdentifier(next) && !IsQualifierWord(next))
               ? kQualifier
               : kType;
  }
  if (after == "(") return kCall;
  const bool cast =
      before == "(" && after == ")" &&
      (words_[place - 2] == "sizeof" ||
       ((!IsIdentifier(words_[place - 2]) || words_[place - 2] == "return") &&
        (IsIdentifier(next) || next == "(" ||
         std::isdigit(static_cast<unsigned char>(next[0])) != 0)));
  const bool pointer =
      after == "*" &&
      ((IsIdentifier(before) && before != "return" && before != "case" &&
        before != "else" && words_[place - 2] != "define") ||
       next == ")" || before == ";" || before == "{");
  return cast || pointer ? kType : kConstant;
}

Values MacroGuesses::NumbersFor(const std::string& name) const {
  Values numbers = {"16", "4", "2", "1", "0", "3", "64"};
  const auto prefer = [&](const char* number) {
    numbers.insert(numbers.begin(), number);
  };
  if (NameHolds(name, {"unroll", "vec", "chan", "_per_"})) prefer("4");
  if (NameHolds(name, {"radius", "halo"})) prefer("2");
  if (NameHolds(name, {"alpha", "beta", "gamma", "sigma"})) prefer("0.5f");
  if (NameHolds(name, {"eps", "tolerance"})) prefer("1e-6f");
  for (size_t place = 2; place + 2 < words_.size(); ++place) {
    if (words_[place] != name) continue;
    const std::string& before = words_[place - 1];
    const std::string& after = words_[place + 1];
    if (before == "<<" || before == ">>") prefer("2");
    if (before == "-" && words_[place - 2] == "=") prefer("2");
    if ((words_[place - 2] == "if" && after == ")") || before == "!")
      prefer("1");
  }
  return numbers;
}

std::vector<std::vector<std::string>> MacroGuesses::For(
    const std::string& name) const {
  std::array<int, kUses> votes{};
  bool before_void = false;
  for (size_t place = 2; place + 2 < words_.size(); ++place) {
    if (words_[place] != name) continue;
    ++votes[UseAt(place)];
    before_void = before_void || words_[place + 1] == "void";
  }
  std::vector<Values> lists;
  if (votes[kDefinition] > 0) lists.push_back(switches_);
  if (votes[kCall] > 0) return lists;
  // Where nothing else marks a kernel, this most likely does.
  if (before_void &&
      !NameHolds(name, {"inline", "device", "static", "func", "fn"}) &&
      std::ranges::count(words_, "kernel") +
              std::ranges::count(words_, "__kernel") ==
          0) {
    lists.push_back(Defining(name, {"__kernel"}));
  }
  // A constant is what is left when nothing shows otherwise.
  const bool declares = votes[kType] + votes[kQualifier] > 0;
  // A plain lower-case word is more likely a misspelt variable.
  const bool like_macro =
      name != Lowercase(name) || name.find('_') != std::string::npos;
  const Values constants =
      like_macro ? Defining(name, NumbersFor(name)) : Values();
  if (!declares) lists.push_back(constants);
  const bool qualifier = votes[kQualifier] > votes[kType];
  lists.push_back(
      Defining(name, qualifier ? QualifiersFor(name) : TypesFor(name)));
  lists.push_back(
      Defining(name, qualifier ? TypesFor(name) : QualifiersFor(name)));
  if (declares) lists.push_back(constants);
  return lists;
}

}  // namespace clharvest
