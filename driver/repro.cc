#include "driver/repro.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "model/launch/buffer_content.h"
#include "model/launch/files/launch_file.h"
#include "model/launch/launch_plan.h"
#include "model/launch/scalar_type.h"
#include "model/launch/workload.h"
#include "model/program/build_options.h"
#include "model/program/dialect.h"
#include "model/program/program.h"

namespace clharvest {
namespace {

namespace fs = std::filesystem;

constexpr size_t kPieceBytes = 1 << 20;

// Oclgrind's optimiser can drop an invalid access, and makes intrinsics that
// its interpreter does not know.
constexpr std::string_view kSimulatorPreamble =
    "#pragma clang optimize off\n#define inline static\n";

bool IsOurs(const fs::path& path) {
  const fs::path first = *path.begin();
  return first == "kernel.cl" || first == "simulated.cl" ||
         first == "kernel.sim" || first == "launch.json" ||
         first == "own.json" || first == "reference" || first == "data";
}

// Says what oclgrind-kernel's files cannot express of the plan, if anything.
std::string WhyNoSimulatorFile(const v1::LaunchPlan& plan) {
  if (IsComposite(plan)) return "a launch with steps or named buffers";
  if (!plan.global_offset().empty()) return "a global offset";
  for (const v1::ArgumentPlan& planned : plan.arguments()) {
    const v1::Argument& argument = planned.argument();
    if (argument.kind() == v1::Argument::IMAGE ||
        argument.kind() == v1::Argument::SAMPLER || planned.is_null())
      return fmt::format("argument '{}'", Declaration(argument));
  }
  return "";
}

// Words of the widest size that divides the content, in hex, eight to a line.
std::string AsWords(std::string_view bytes, size_t word_bytes) {
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += word_bytes) {
    uint32_t word = 0;
    std::memcpy(&word, bytes.data() + at, word_bytes);
    const bool ends_line =
        at / word_bytes % 8 == 7 || at + word_bytes == bytes.size();
    fmt::format_to(std::back_inserter(text), "{:x}{}", word,
                   ends_line ? '\n' : ' ');
  }
  return text;
}

std::string OptionsFlag(const std::vector<std::string>& options) {
  return options.empty()
             ? ""
             : " --build-options '" + JoinBuildOptions(options) + "'";
}

v1::Result ResultOf(const PlannedKernel& kernel) {
  v1::Result result;
  result.set_kernel_name(kernel.name);
  v1::LaunchPlan& plan = *result.mutable_plan() = kernel.plan;
  // Only under this rule may a file end within an element.
  result.set_inputs(DataOf(plan).empty() ? v1::INPUTS_AUTO
                                         : v1::INPUTS_CAPTURED);
  return result;
}

// Returns the launch file that gives a candidate its shapes and local memory.
std::string OwnLaunchFile(const PlannedKernel& candidate) {
  v1::Result own = ResultOf(candidate);
  own.set_inputs(v1::INPUTS_AUTO);
  v1::LaunchPlan& plan = *own.mutable_plan();
  plan.clear_seed();
  plan.clear_buffers();
  plan.clear_arguments();
  for (const v1::ArgumentPlan& argument : candidate.plan.arguments()) {
    if (argument.argument().kind() == v1::Argument::LOCAL)
      *plan.add_arguments() = argument;
  }
  return FormatLaunchFile(own).json;
}

class Repro {
 public:
  Repro(v1::Result result, const PieceReader& read_data, const ReproSink& sink)
      : result_(std::move(result)),
        plan_(result_.plan()),
        read_data_(read_data),
        sink_(sink) {}

  Status Write(const std::vector<v1::Program>& programs) {
    ASSIGN_OR_RETURN(const std::string others, WriteOtherPrograms(programs));
    const v1::Program& program = programs.front();
    RETURN_IF_ERROR(WriteSources(program));
    ASSIGN_OR_RETURN(files_, ReadDataFiles(LargeFilesOf(plan_), read_data_));
    const LaunchFiles launch = FormatLaunchFile(result_);
    RETURN_IF_ERROR(Append("launch.json", launch.json));
    for (const auto& [path, data] : launch.data) {
      RETURN_IF_ERROR(Append(path, DataContent(*data, &files_)));
    }
    RETURN_IF_ERROR(Note("To repeat the run: clharvest run kernel.cl" + others +
                         " --launch launch.json" + OptionsFlag(options_)));
    if (const std::string why = WhyNoSimulatorFile(plan_); !why.empty())
      return Note("There is no kernel.sim: " + why + " has no .sim form.");
    // The device never made an unused read, and nor must the simulator.
    const bool optimise = !plan_.check().unused_read().empty();
    RETURN_IF_ERROR(Append("simulated.cl",
                           std::string(optimise ? "" : kSimulatorPreamble) +
                               DialectDirectives(plan_.dialect()) + source_));
    RETURN_IF_ERROR(WriteSimulation());
    // Oclgrind refuses some options that only guide the optimiser.
    std::erase_if(options_, [](const auto& option) {
      return !option.starts_with("-cl-std");
    });
    if (!program.headers().empty()) options_.push_back("-I" + folder_.string());
    return Note("To simulate it: oclgrind-kernel" + OptionsFlag(options_) +
                " kernel.sim");
  }

 private:
  Status Append(const std::string& path, std::string_view content) const {
    return SendFile(root_ / path, content, sink_);
  }

  // Gives each step whose program is not the first's a folder of its own, and
  // returns the paths of their sources. Programs may share the names of
  // kernels, so a macro renames each.
  StatusOr<std::string> WriteOtherPrograms(
      const std::vector<v1::Program>& programs) {
    std::string paths;
    std::map<std::string, std::string> new_names;
    for (size_t i = 1; i < programs.size(); ++i) {
      const std::string digest = ProgramDigest(programs[i]);
      if (digest == ProgramDigest(programs.front())) continue;
      std::string& name = *result_.mutable_plan()
                               ->mutable_steps(static_cast<int>(i))
                               ->mutable_kernel_name();
      const auto [renamed, is_new] = new_names.try_emplace(
          digest + name, fmt::format("{}_step{}", name, i));
      if (is_new) {
        Repro other({}, read_data_, sink_);
        other.root_ = fmt::format("step{}", i);
        other.source_ = fmt::format("#define {} {}\n", name, renamed->second);
        RETURN_IF_ERROR(other.WriteSources(programs[i]));
        paths += fmt::format(" step{}/kernel.cl", i);
        if (!other.options_.empty())
          RETURN_IF_ERROR(Note(fmt::format("Step {} was built with {}.", i,
                                           JoinBuildOptions(other.options_))));
      }
      name = renamed->second;
    }
    return paths;
  }

  Status Note(const std::string& text) const {
    v1::ReproPiece piece;
    piece.set_note(text);
    return sink_(piece);
  }

  // Macros from the options go into the source, so that no flag is needed.
  Status WriteSources(const v1::Program& program) {
    ASSIGN_OR_RETURN(const auto options,
                     SplitBuildOptions(program.build_options()));
    for (const std::string& option : options) {
      if (option.starts_with("-D")) {
        source_ += AsDefineDirective(option);
      } else if (option.starts_with("-U")) {
        source_ += "#undef " + option.substr(2) + "\n";
      } else {
        options_.push_back(option);
      }
    }
    const auto& headers = program.headers();
    if (std::any_of(
            headers.begin(), headers.end(), [](const v1::Header& header) {
              return header.path().starts_with("..") || IsOurs(header.path());
            })) {
      folder_ = SourceFolder(program, "source");
      if (HasPrelude(program))
        source_ += "#include \"" + (folder_ / kPreludePath).string() + "\"\n";
      const std::string main =
          folder_ / (ProgramDigest(program).substr(0, 8) + ".cl");
      RETURN_IF_ERROR(Append(main, program.source()));
      source_ += "#include \"" + main + "\"\n";
    } else {
      source_ += PreludeDirective(program) + program.source();
    }
    for (const v1::Header& header : headers) {
      RETURN_IF_ERROR(Append((folder_ / header.path()).lexically_normal(),
                             header.source()));
    }
    return Append("kernel.cl", source_);
  }

  Status WriteSimulation() const {
    const auto in_three = [](const auto& shape) {
      std::vector<int64_t> extents(shape.begin(), shape.end());
      extents.resize(3, 1);
      return fmt::format("{}", fmt::join(extents, " "));
    };
    RETURN_IF_ERROR(
        Append("kernel.sim",
               fmt::format("simulated.cl\n{}\n{}\n{}\n", result_.kernel_name(),
                           in_three(plan_.global_shape()),
                           in_three(plan_.local_shape()))));
    for (int i = 0; i < plan_.arguments_size(); ++i)
      RETURN_IF_ERROR(WriteArgument(i));
    return OkStatus();
  }

  Status WriteArgument(int index) const {
    const v1::ArgumentPlan& planned = plan_.arguments(index);
    const v1::Argument& argument = planned.argument();
    const int64_t element = ElementBytes(ContentType(planned));
    const int64_t elements = argument.kind() == v1::Argument::VALUE
                                 ? 1
                                 : BufferBytes(planned) / element;
    const bool in_words = element % 4 == 0;
    const bool is_local = argument.kind() == v1::Argument::LOCAL;
    RETURN_IF_ERROR(
        Append("kernel.sim",
               fmt::format("\n# {}\n<size={} {}{}>\n", Declaration(argument),
                           elements * element, in_words ? "uint" : "uchar",
                           is_local ? "" : " hex")));
    if (is_local) return OkStatus();
    const BufferContent content(plan_, index, InputSet::kMain, &files_);
    const int64_t step =
        std::max<int64_t>(int64_t{kPieceBytes} / 4 / element, 1);
    for (int64_t first = 0; first < elements; first += step) {
      std::string bytes(
          static_cast<size_t>(std::min(step, elements - first) * element), 0);
      content.Write(first, bytes);
      RETURN_IF_ERROR(Append("kernel.sim", AsWords(bytes, in_words ? 4 : 1)));
    }
    return OkStatus();
  }

  v1::Result result_;
  const v1::LaunchPlan& plan_;
  const PieceReader& read_data_;
  const ReproSink& sink_;
  DataFiles files_;
  fs::path root_;
  fs::path folder_ = ".";
  std::string source_;
  std::vector<std::string> options_;
};

}  // namespace

Status SendFile(const std::string& path, std::string_view content,
                const ReproSink& sink) {
  v1::ReproPiece piece;
  piece.set_path(path);
  do {
    const std::string_view part = content.substr(0, kPieceBytes);
    piece.set_content(part.data(), part.size());
    RETURN_IF_ERROR(sink(piece));
    content.remove_prefix(part.size());
  } while (!content.empty());
  return OkStatus();
}

Status WriteRepro(const v1::Result& result,
                  const std::vector<v1::Program>& programs,
                  const PieceReader& read_data, const ReproSink& sink) {
  return Repro(result, read_data, sink).Write(programs);
}

Status WriteVerdictRepro(const v1::CandidateVerdict& verdict,
                         const PlannedKernel& candidate,
                         const std::optional<PlannedKernel>& reference,
                         const ReproSink& sink) {
  RETURN_IF_ERROR(WriteRepro(ResultOf(candidate), {candidate.program},
                             candidate.read_data, sink));
  if (!reference) return OkStatus();
  RETURN_IF_ERROR(WriteRepro(ResultOf(*reference), {reference->program},
                             reference->read_data, [&](v1::ReproPiece piece) {
                               if (!piece.note().empty()) return OkStatus();
                               piece.set_path("reference/" + piece.path());
                               return sink(piece);
                             }));
  v1::ReproPiece note;
  note.set_note("The reference's launch on the same input is in reference/.");
  if (candidate.plan.steps().empty() && reference->plan.steps().empty()) {
    RETURN_IF_ERROR(SendFile("own.json", OwnLaunchFile(candidate), sink));
    ASSIGN_OR_RETURN(auto options,
                     SplitBuildOptions(candidate.program.build_options()));
    std::erase_if(options, [](const std::string& option) {
      return option.starts_with("-D") || option.starts_with("-U");
    });
    note.set_note(
        "To judge it again: clharvest check kernel.cl --candidate-launch "
        "own.json --reference reference/kernel.cl --launch "
        "reference/launch.json --only-given-sizes --seeds 1" +
        OptionsFlag(options) +
        (verdict.compared().empty()
             ? ""
             : " --outputs " + JoinBuildOptions({verdict.compared()})) +
        (verdict.has_rtol() ? fmt::format(" --rtol {}", verdict.rtol()) : "") +
        (verdict.has_atol() ? fmt::format(" --atol {}", verdict.atol()) : ""));
  }
  return sink(note);
}

}  // namespace clharvest
