#include "driver/sources/merged_program.h"

#include "base/strings.h"
#include "driver/devices/runtime_profile.h"
#include "driver/sources/build_input.h"
#include "model/launch/scalar_type.h"

namespace clharvest {
namespace {

// PoCL copies the whole program for each kernel that it generates code for.
constexpr size_t kLargestMemberBytes = 8 << 10;
constexpr std::string_view kMark = "_clh";

std::string SuffixOf(size_t member) {
  return fmt::format("{}{}_", kMark, member);
}

std::string FileOf(size_t member) {
  return fmt::format("member_{}.cl", member);
}

std::string LineDirective(size_t member) {
  return fmt::format("#line 1 \"{}\"\n", FileOf(member));
}

std::string Enclosed(const ProgramTask& task, size_t member) {
  const worker::OwnNames& names = task.own_names.value();
  std::string before = LineDirective(member);
  std::string after;
  for (const std::string& name : names.declared()) {
    before += fmt::format(
        "#ifdef {0}\n#error taken\n#else\n#define {0} {0}{1}\n#endif\n", name,
        SuffixOf(member));
  }
  for (const auto* list : {&names.declared(), &names.macros()}) {
    for (const std::string& name : *list) {
      before.insert(0, fmt::format("#pragma push_macro(\"{}\")\n", name));
      after += fmt::format("#pragma pop_macro(\"{}\")\n", name);
    }
  }
  for (const auto& [type, bytes] : TypeSizesOf(task)) {
    after.insert(0, SizeAssertion(type, bytes));
  }
  return before + LineDirective(member) + task.program.source() + "\n\n" +
         after;
}

}  // namespace

bool TakesMergedBuilds(const v1::Device& device) {
  return ProfileOf(device).takes_merged_builds;
}

bool IsWorthMerging(const v1::Program& program) {
  return program.headers().empty() &&
         program.source().size() <= kLargestMemberBytes &&
         program.source().find(kMark) == std::string::npos &&
         // It would hide the warning that a renamed attribute gives.
         (" " + program.build_options() + " ").find(" -w ") ==
             std::string::npos;
}

std::map<std::string, int64_t> TypeSizesOf(const ProgramTask& task) {
  std::map<std::string, int64_t> sizes;
  for (const KernelTask& kernel : task.kernels) {
    if (!kernel.signature) continue;
    for (const v1::Argument& argument : kernel.signature->arguments()) {
      // An anonymous type's name holds a parenthesis, and cannot be spelled.
      const std::string& name = argument.type_name();
      if (ElementBytes(argument) != 0 && !ParseVectorType(name) &&
          name != "void" && name.find('(') == std::string::npos) {
        sizes[name] = ElementBytes(argument);
      }
    }
  }
  return sizes;
}

v1::Program MergePrograms(const std::vector<const ProgramTask*>& members) {
  std::string source =
      "#pragma clang diagnostic error \"-Wunknown-attributes\"\n";
  // These come last, and clash with whatever the runtime has of the same name.
  std::string probes;
  std::set<std::string> probed;
  for (size_t i = 0; i < members.size(); ++i) {
    source += Enclosed(*members[i], i);
    probes += LineDirective(i);
    for (const std::string& name : members[i]->own_names.value().declared()) {
      if (probed.insert(name).second) {
        probes += fmt::format("enum {0} {{ {0} }};\n", name);
      }
    }
  }
  v1::Program merged;
  merged.set_source(source + probes);
  merged.set_build_options(members.front()->program.build_options());
  return merged;
}

worker::BuildReport ReportOfMember(const worker::BuildReport& merged,
                                   size_t member) {
  const std::string suffix = SuffixOf(member);
  worker::BuildReport report;
  report.set_built(true);
  for (const worker::BuiltKernel& kernel : merged.kernels()) {
    if (!kernel.name().ends_with(suffix)) continue;
    worker::BuiltKernel& own = *report.add_kernels() = kernel;
    own.set_name(ReplaceAll(kernel.name(), suffix, ""));
    if (!own.has_signature()) continue;
    for (v1::Argument& argument :
         *own.mutable_signature()->mutable_arguments()) {
      argument.set_name(ReplaceAll(argument.name(), suffix, ""));
      argument.set_type_name(ReplaceAll(argument.type_name(), suffix, ""));
    }
  }
  return report;
}

std::set<size_t> MembersAtFault(const std::string& log, size_t members) {
  std::set<size_t> found;
  for (size_t i = 0; i < members; ++i) {
    if (log.find("error: " + FileOf(i)) != std::string::npos) found.insert(i);
  }
  return found;
}

}  // namespace clharvest
