#include "driver/tasks/plans/task_dialects.h"

#include <algorithm>

#include "driver/judging/borrowed_launch.h"
#include "driver/sources/build_input.h"
#include "model/program/build_options.h"

namespace clharvest {
namespace {

// Their definitions must fit the probe's one constant.
constexpr size_t kMacrosInAProbe = 200;

StatusOr<std::optional<Dialect>> AskDialect(TaskBuilds& builds,
                                            const v1::Program& program) {
  const std::vector<std::string> names = TestedMacros(program);
  Dialect dialect;
  for (size_t first = 0; first < names.size(); first += kMacrosInAProbe) {
    worker::ProbeRequest probe;
    probe.set_build_options(JoinBuildOptions(CompilerOptionsOf(program)));
    for (size_t i = first; i < std::min(names.size(), first + kMacrosInAProbe);
         ++i)
      probe.add_macros(names[i]);
    ASSIGN_OR_RETURN(const worker::ProbeReply reply, builds.Probe(probe));
    if (reply.macros_size() != probe.macros_size()) return std::nullopt;
    dialect.MergeFrom(reply.macros());
  }
  return dialect;
}

void TakeSignaturesOfPlans(ProgramTask& program) {
  for (KernelTask& kernel : program.kernels) {
    for (const auto& [key, planned] : kernel.plans) {
      const v1::LaunchPlan& plan = planned.plan();
      if (PlanKey("", plan.dialect()) != PlanKey("", *program.dialect) ||
          plan.arguments().empty() ||
          (kernel.signature && SuitsSignature(plan, *kernel.signature)))
        continue;
      kernel.signature.emplace();
      for (const v1::ArgumentPlan& argument : plan.arguments())
        *kernel.signature->add_arguments() = argument.argument();
    }
  }
}

}  // namespace

Status AdoptSignatures(const SourceAnalyzer& analyze, ProgramTask& program,
                       const std::stop_token& stop) {
  if (!program.dialect || program.dialect->empty()) return OkStatus();
  v1::Program seen = ProgramToSimulate(program);
  StatusOr<worker::Analysis> first = analyze(seen, stop);
  if (absl::IsUnimplemented(first.status())) {
    TakeSignaturesOfPlans(program);
    return OkStatus();
  }
  ASSIGN_OR_RETURN(worker::Analysis analysis, std::move(first));
  // Without the option, a newer runtime builds the newest language that it has.
  if (analysis.status() == v1::PARSE_ERROR &&
      seen.build_options().find("-cl-std=") == std::string::npos) {
    AppendBuildOptions("-cl-std=CL3.0", *seen.mutable_build_options());
    ASSIGN_OR_RETURN(worker::Analysis newer, analyze(seen, stop));
    if (newer.status() == v1::PARSED) analysis = std::move(newer);
  }
  for (KernelTask& kernel : program.kernels) {
    for (const v1::Kernel& parsed : analysis.kernels()) {
      if (parsed.kernel_name() == kernel.name)
        kernel.signature = parsed.signature();
    }
  }
  return OkStatus();
}

Status AdoptDialects(const TaskContext& context, TaskBuilds& builds,
                     std::vector<ProgramTask>& programs) {
  for (ProgramTask& program : programs) {
    ASSIGN_OR_RETURN(program.dialect, AskDialect(builds, program.program));
    RETURN_IF_ERROR(AdoptSignatures(context.analyze, program, context.stop));
  }
  return OkStatus();
}

TaskReport ReportDialects(const std::vector<ProgramTask>& programs) {
  TaskReport report;
  for (const ProgramTask& program : programs) {
    worker::ProgramOnDevice& seen = *report.add_dialects();
    seen.set_is_known(program.dialect.has_value());
    if (program.dialect) *seen.mutable_dialect() = *program.dialect;
  }
  return report;
}

void TakeDialects(const TaskReport& report,
                  std::vector<ProgramTask>& programs) {
  auto program = programs.begin();
  for (const worker::ProgramOnDevice& seen : report.dialects()) {
    if (program == programs.end()) return;
    if (seen.is_known()) program->dialect = seen.dialect();
    ++program;
  }
}

v1::Program ProgramToSimulate(const ProgramTask& program) {
  if (program.dialect) return InDialect(program.program, *program.dialect);
  if (TestedMacros(program.program).empty()) return program.program;
  return WithPrelude(program.program,
                     "#error the device does not say how it defines the macros "
                     "that are tested\n");
}

}  // namespace clharvest
