// Guesses what an unknown name stands for, from how a program's text uses it.
#pragma once

#include <string>
#include <vector>

#include "clharvest/v1/kernel.pb.h"

namespace clharvest {

class MacroGuesses {
 public:
  explicit MacroGuesses(const v1::Program& program);

  // Returns lists of -D options, one list for each thing that the name may be:
  // a type, a constant, a qualifier, or what a switch would define. The
  // likeliest come first. There are none for a function.
  std::vector<std::vector<std::string>> For(const std::string& name) const;

  // Returns a -D option for each name that a conditional directive tests.
  const std::vector<std::string>& switches() const { return switches_; }

 private:
  enum Use { kType, kConstant, kQualifier, kCall, kDefinition, kUses };

  void Read(const std::string& text);
  Use UseAt(size_t place) const;
  // Returns the likeliest values of a constant, in order.
  std::vector<std::string> NumbersFor(const std::string& name) const;

  // The program's tokens, with a line break after each directive.
  std::vector<std::string> words_;
  std::vector<std::string> switches_;
};

}  // namespace clharvest
