#pragma once

#include <memory>
#include <string>

#include "driver/analysis/analysis.h"
#include "driver/checker/builtins.h"
#include "driver/checker/program/source_lines.h"
#include "driver/checker/rounding_errors.h"
#include "driver/planner/simulator.h"

namespace clharvest {

// One kernel, analysed and ready to be simulated.
class OclgrindSimulator : public Simulator {
 public:
  // `data` must outlive this.
  explicit OclgrindSimulator(const DataFiles& data) : data_(data) {}

  // `bitcode` is the program's, and `lines` must outlive this. A failure's
  // message says why the kernel cannot be checked.
  Status Load(const std::string& bitcode, const SourceLines& lines,
              const worker::PlanRequest& request,
              const CompilerFreedom& freedom);

  // They may be `analysed` although Load() has failed.
  const KernelFacts& facts() const { return analysis_.facts; }

  Trace Run(const Trial& trial) override;

  // The features of DynamicCountsSpace(). A launch that is too long to simulate
  // whole is estimated from a sample.
  worker::Features Count(const v1::LaunchPlan& plan);

 private:
  const DataFiles& data_;
  oclgrind::Context context_;
  Builtins builtins_;
  std::unique_ptr<oclgrind::Program> program_;
  std::unique_ptr<oclgrind::Kernel> kernel_;
  Analysis analysis_;
  CompilerFreedom freedom_;
  const SourceLines* lines_ = nullptr;
};

}  // namespace clharvest
