// Declares and parses command-line flags. It hides CLI11, which is slow to
// compile.
#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/status.h"

// NOLINTNEXTLINE(readability-identifier-naming): the library's own name.
namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace clharvest {

// Thrown while flags are read.
class UsageError : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

template <typename T>
T OrUsageError(StatusOr<T> parsed) {
  if (!parsed.ok()) throw UsageError(MessageOf(parsed.status()));
  return *std::move(parsed);
}

int64_t WholeNumber(const std::string& flag, const std::string& text,
                    int64_t least, int64_t most = INT64_MAX);

class Flag {
 public:
  explicit Flag(CLI::Option* option) : option_(option) {}

  Flag Required() const;
  // `name` must be a flag of the same command that is already declared.
  Flag Excludes(const std::string& name) const;
  // Lets one value hold several, separated by commas.
  Flag Commas() const;

 private:
  CLI::Option* option_;
};

// What was declared, for the man page and the like.
struct CommandOutline {
  struct Entry {
    std::vector<std::string> names;  // None for a positional argument.
    std::string value;               // Empty for a switch.
    std::string help;
  };

  std::string name;
  std::string help;
  std::vector<Entry> flags;
  std::vector<CommandOutline> commands;
};

// The flags of one command. A name without a dash declares a positional
// argument. Callbacks run in the order in which their flags were declared.
// Copies refer to the same command.
class Flags {
 public:
  // Receives a flag's value as valid UTF-8, which protocol buffers need.
  using Use = std::function<void(const std::string&)>;

  static Flags Program(const std::string& name, const std::string& help,
                       const std::string& version);

  Flags Command(const std::string& name, const std::string& help,
                const std::string& footer = "") const;

  // Adds a step that runs after all flags are read, if this command was given.
  // Steps run in the order in which they were added.
  void Then(std::function<void()> step) const;

  // One() declares a flag that takes one value, and Many() one that may repeat.
  // `value` is the value's name in the help.
  Flag One(const std::string& name, const std::string& value,
           const std::string& help, const Use& use) const;
  Flag Many(const std::string& name, const std::string& value,
            const std::string& help, const Use& use) const;
  Flag Switch(const std::string& name, const std::string& help,
              const std::function<void()>& use) const;
  Flag Number(const std::string& name, const std::string& help, int64_t least,
              const std::function<void(int64_t)>& use) const;
  // Declares a flag that takes a number of 0 or more.
  Flag Real(const std::string& name, const std::string& help,
            const std::function<void(double)>& use) const;
  Flag Duration(const std::string& name, const std::string& help,
                const std::function<void(double)>& use) const;
  // These two store the value's bytes unchanged, as file names require.
  Flag Path(const std::string& name, const std::string& value,
            const std::string& help, std::string& to) const;
  Flag Paths(const std::string& name, const std::string& value,
             const std::string& help, std::vector<std::string>& to) const;

  // Parses a command line; call it on the result of Program(). Returns false if
  // it printed help or the version instead. Throws UsageError.
  bool Parse(std::vector<std::string> words) const;
  std::string Help() const;
  CommandOutline Outline() const;

 private:
  struct Shared;

  Flags(std::shared_ptr<Shared> shared, CLI::App* command)
      : shared_(std::move(shared)), command_(command) {}

  std::shared_ptr<Shared> shared_;
  CLI::App* command_;
};

}  // namespace clharvest
