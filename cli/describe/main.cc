// Writes the man page and the bash completion from the flags as they are
// declared. Only the build runs this.

#include <algorithm>
#include <cstdio>

#include "base/io/scratch_folder.h"
#include "base/strings.h"
#include "base/version.h"
#include "cli/flags/flags.h"

namespace clharvest {
namespace {

constexpr const char* kManStart = R"roff(.TH CLHARVEST 1 "" "clharvest {}"
.nh
.ad l
.SH NAME
clharvest \- turn OpenCL kernels into data
.SH SYNOPSIS
.B clharvest
.I COMMAND
.RI [ FLAG ]...
.SH DESCRIPTION
.B clharvest
extracts static features from OpenCL kernels, finds a valid way to launch each,
runs it in a confined process, and stores the outcome and the times in SQLite.
To begin, try
.BR "clharvest run FOLDER" .
.SH OPTIONS
These work with every command, before or after its name.
)roff";

constexpr const char* kManEnd = R"roff(.SH EXIT STATUS
0 if the work was done, whatever the kernels' outcomes; 1 if it failed; 2 for
wrong usage; 3 if it was done but some inputs were rejected.
.SH SEE ALSO
The manual, which starts at
.I share/doc/clharvest/README.md
under the prefix of the installation.
)roff";

constexpr const char* kCompletion = R"bash(# Completion for clharvest.
_clharvest() {
  local -A words=(
@WORDS@  )
  local -A values=(
@VALUES@  )
  local at=clharvest word=${COMP_WORDS[COMP_CWORD]} wanted='' i
  for ((i = 1; i < COMP_CWORD; i++)); do
    local seen=${COMP_WORDS[i]}
    if [[ $seen == = ]]; then
      continue
    elif [[ $wanted ]]; then
      wanted=''
    elif [[ ${words["$at $seen"]-} ]]; then
      at+=" $seen"
    else
      wanted=${values["$at $seen"]-${values["clharvest $seen"]-}}
    fi
  done
  # Where nothing is offered, bash completes file names.
  local offered=()
  if [[ $wanted == *'|'* && $wanted != N* ]]; then
    IFS='|' read -ra offered <<<"$wanted"
  elif [[ ! $wanted && $word == -* ]]; then
    mapfile -t offered < <(compgen -W "${words[$at]} ${words[clharvest]}" -- -)
  elif [[ ! $wanted ]]; then
    mapfile -t offered < <(compgen -W "${words[$at]}" -X '-*')
  fi
  mapfile -t COMPREPLY < <(compgen -W "${offered[*]}" -- "${word#=}" | sort -u)
}
complete -o default -F _clharvest clharvest
)bash";

std::string Roff(const std::string& text) {
  return "\\&" + ReplaceAll(ReplaceAll(text, "\\", "\\e"), "-", "\\-");
}

std::string ManFlags(const CommandOutline& command, bool with_help) {
  std::string text;
  for (const CommandOutline::Entry& flag : command.flags) {
    if (!with_help && std::ranges::count(flag.names, "--help") > 0) continue;
    text += fmt::format(
        ".TP\n\\fB{}\\fR{}\\fI{}\\fR\n{}\n", Roff(Join(flag.names, ", ")),
        flag.names.empty() ? "" : " ", Roff(flag.value), Roff(flag.help));
  }
  return text;
}

std::string ManCommands(const CommandOutline& parent,
                        const std::string& prefix) {
  std::string text;
  for (const CommandOutline& command : parent.commands) {
    text += fmt::format(".SS {}{}\n{}.\n", prefix, command.name,
                        Roff(command.help)) +
            ManFlags(command, false) +
            ManCommands(command, prefix + command.name + " ");
  }
  return text;
}

// For each command, the words that may follow; for each flag, what it takes.
void AddCompletions(const CommandOutline& command, const std::string& path,
                    std::string& words, std::string& values) {
  std::vector<std::string> next;
  for (const CommandOutline::Entry& flag : command.flags) {
    for (const std::string& name : flag.names) {
      next.push_back(name);
      if (!flag.value.empty())
        values += fmt::format("    ['{} {}']='{}'\n", path, name, flag.value);
    }
  }
  for (const CommandOutline& inner : command.commands) {
    next.push_back(inner.name);
    AddCompletions(inner, path + " " + inner.name, words, values);
  }
  words += fmt::format("    ['{}']='{}'\n", path, Join(next, " "));
}

Status Describe(const std::filesystem::path& folder) {
  const CommandOutline program = OutlineOfCommands();
  RETURN_IF_ERROR(WriteFile(folder / "clharvest.1",
                            ReplaceAll(kManStart, "{}", Version()) +
                                ManFlags(program, true) + ".SH COMMANDS\n" +
                                ManCommands(program, "") + kManEnd));
  std::string words;
  std::string values;
  AddCompletions(program, program.name, words, values);
  return WriteFile(folder / "clharvest.bash",
                   ReplaceAll(ReplaceAll(kCompletion, "@WORDS@", words),
                              "@VALUES@", values));
}

}  // namespace
}  // namespace clharvest

int main(int argc, char** argv) {
  const auto status = argc == 2 ? clharvest::Describe(argv[1])
                                : clharvest::InvalidArgument("name a folder");
  if (!status.ok())
    std::fprintf(stderr, "%s\n", clharvest::MessageOf(status).c_str());
  return status.ok() ? 0 : 1;
}
