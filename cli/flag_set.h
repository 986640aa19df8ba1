// Declaring flags on CLI11. Only flags.cc includes this: CLI11 is slow to
// compile.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <string>
#include <vector>

#include "base/status.h"
#include "base/strings.h"
#include "base/text_encoding.h"

namespace clharvest {

template <typename T>
T OrUsageError(StatusOr<T> parsed) {
  if (!parsed.ok()) throw CLI::ValidationError(MessageOf(parsed.status()));
  return *std::move(parsed);
}

inline int64_t WholeNumber(const std::string& flag, const std::string& text,
                           int64_t least, int64_t most = INT64_MAX) {
  const std::optional<int64_t> number = ParseInteger(text);
  if (!number || *number < least || *number > most) {
    throw CLI::ValidationError(fmt::format(
        "{} takes a whole number {}, not '{}'", flag,
        most == INT64_MAX ? fmt::format("of {} or more", least)
                          : fmt::format("from {} to {}", least, most),
        text));
  }
  return *number;
}

// Declares flags of one command, each of which takes one value at a time.
class Flags {
 public:
  using Use = std::function<void(const std::string&)>;

  explicit Flags(CLI::App* command) : command_(command) {}

  CLI::App* operator->() const { return command_; }

  // `use` gets valid UTF-8, as messages need.
  CLI::Option* One(const std::string& name, const std::string& value,
                   const std::string& help, const Use& use) const {
    return command_
        ->add_option_function<std::string>(
            name, [use](const std::string& text) { use(ToValidUtf8(text)); },
            help)
        ->type_name(value);
  }

  CLI::Option* Many(const std::string& name, const std::string& value,
                    const std::string& help, const Use& use) const {
    return command_
        ->add_option_function<std::vector<std::string>>(
            name,
            [use](const std::vector<std::string>& texts) {
              for (const std::string& text : texts) use(ToValidUtf8(text));
            },
            help)
        ->type_name(value)
        ->allow_extra_args(false);
  }

  CLI::Option* Number(const std::string& name, const std::string& help,
                      int64_t least,
                      const std::function<void(int64_t)>& use) const {
    return One(name, "N", help, [=](const std::string& text) {
      use(WholeNumber(name, text, least));
    });
  }

  void Duration(const std::string& name, const std::string& help,
                const std::function<void(double)>& use) const {
    One(name, "SECONDS", help, [=](const std::string& text) {
      const double seconds = ParseReal(text).value_or(0);
      if (seconds <= 0) {
        throw CLI::ValidationError(fmt::format(
            "{} takes a positive number of seconds, not '{}'", name, text));
      }
      use(seconds);
    });
  }

 private:
  CLI::App* command_;
};

}  // namespace clharvest
