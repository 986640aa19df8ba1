#include "cli/flags/flag_set.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/io/text_encoding.h"
#include "base/strings.h"

namespace clharvest {

int64_t WholeNumber(const std::string& flag, const std::string& text,
                    int64_t least, int64_t most) {
  const std::optional<int64_t> number = ParseWholeNumber(text);
  if (number && *number >= least && *number <= most) return *number;
  throw UsageError(fmt::format("{} takes a whole number {}, not '{}'", flag,
                               most == INT64_MAX
                                   ? fmt::format("of {} or more", least)
                                   : fmt::format("from {} to {}", least, most),
                               text));
}

Flag Flag::Required() const { return Flag(option_->required()); }

Flag Flag::Excludes(const std::string& name) const {
  return Flag(option_->excludes(name));
}

Flag Flag::Commas() const { return Flag(option_->delimiter(',')); }

struct Flags::Shared {
  CLI::App program;
  std::vector<std::pair<CLI::App*, std::function<void()>>> steps;
};

Flags Flags::Program(const std::string& name, const std::string& help,
                     const std::string& version) {
  const auto shared = std::make_shared<Shared>();
  shared->program.name(name)
      ->description(help)
      ->require_subcommand(0, 1)
      ->fallthrough()
      ->set_version_flag("--version", version);
  return {shared, &shared->program};
}

Flags Flags::Command(const std::string& name, const std::string& help,
                     const std::string& footer) const {
  CLI::App* command = command_->add_subcommand(name, help);
  if (!footer.empty()) command->footer(footer);
  return {shared_, command};
}

void Flags::Then(std::function<void()> step) const {
  shared_->steps.emplace_back(command_, std::move(step));
}

Flag Flags::One(const std::string& name, const std::string& value,
                const std::string& help, const Use& use) const {
  return Flag(
      command_
          ->add_option_function<std::string>(
              name, [use](const std::string& text) { use(ToValidUtf8(text)); },
              help)
          ->type_name(value));
}

Flag Flags::Many(const std::string& name, const std::string& value,
                 const std::string& help, const Use& use) const {
  const auto each = [use](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) use(ToValidUtf8(text));
  };
  return Flag(
      command_->add_option_function<std::vector<std::string>>(name, each, help)
          ->type_name(value)
          ->allow_extra_args(false));
}

Flag Flags::Switch(const std::string& name, const std::string& help,
                   const std::function<void()>& use) const {
  return Flag(command_->add_flag_callback(name, use, help));
}

Flag Flags::Number(const std::string& name, const std::string& help,
                   int64_t least,
                   const std::function<void(int64_t)>& use) const {
  return One(name, "N", help, [=](const std::string& text) {
    use(WholeNumber(name, text, least));
  });
}

Flag Flags::Real(const std::string& name, const std::string& help,
                 const std::function<void(double)>& use) const {
  return One(name, "X", help, [=](const std::string& text) {
    const double number = ParseReal(text).value_or(-1);
    if (number < 0)
      throw UsageError(
          fmt::format("{} takes a number of 0 or more, not '{}'", name, text));
    use(number);
  });
}

Flag Flags::Duration(const std::string& name, const std::string& help,
                     const std::function<void(double)>& use) const {
  return One(name, "SECONDS", help, [=](const std::string& text) {
    const double seconds = ParseReal(text).value_or(0);
    if (seconds <= 0)
      throw UsageError(fmt::format(
          "{} takes a positive number of seconds, not '{}'", name, text));
    use(seconds);
  });
}

Flag Flags::Path(const std::string& name, const std::string& value,
                 const std::string& help, std::string& to) const {
  return Flag(command_->add_option(name, to, help)->type_name(value));
}

Flag Flags::Paths(const std::string& name, const std::string& value,
                  const std::string& help, std::vector<std::string>& to) const {
  CLI::Option* option = command_->add_option(name, to, help)->type_name(value);
  return Flag(name.starts_with('-') ? option->allow_extra_args(false) : option);
}

bool Flags::Parse(std::vector<std::string> words) const {
  // CLI11 takes them from the back.
  std::ranges::reverse(words);
  try {
    command_->parse(words);
  } catch (const CLI::Success& request) {
    command_->exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  for (const auto& [command, step] : shared_->steps) {
    if (command->parsed()) step();
  }
  return true;
}

std::string Flags::Help() const { return command_->help(); }

CommandOutline Flags::Outline() const {
  const CLI::App& app = *command_;
  CommandOutline outline{app.get_name(), app.get_description()};
  for (const CLI::Option* option : app.get_options()) {
    CommandOutline::Entry& entry = outline.flags.emplace_back();
    for (const std::string& name : option->get_snames())
      entry.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames())
      entry.names.push_back("--" + name);
    if (option->get_items_expected_max() > 0)
      entry.value = option->get_type_name();
    entry.help = option->get_description();
  }
  for (CLI::App* command : command_->get_subcommands(nullptr))
    outline.commands.push_back(Flags(shared_, command).Outline());
  return outline;
}

}  // namespace clharvest
