#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/status.h"
#include "clharvest/worker/checker.pb.h"
#include "driver/checker/program/source_lines.h"
#include "driver/planner/planner.h"
#include "model/launch/launch_data.h"

namespace clharvest {

class OclgrindSimulator;

// The checker's state: the last program, and what is known of its last kernel.
class CheckerSession {
 public:
  CheckerSession();
  ~CheckerSession();

  worker::CheckerReply Handle(const worker::CheckerRequest& request);

 private:
  void LoadProgram(const v1::Program& program);
  void LoadKernel(const worker::PlanRequest& request);

  DataFiles data_;
  StatusOr<std::string> bitcode_;
  std::optional<SourceLines> lines_;
  std::string build_options_;
  // The request that the rest are for, less its size.
  std::string kernel_key_;
  Status loaded_;
  std::unique_ptr<OclgrindSimulator> simulator_;
  std::unique_ptr<Planner> planner_;
};

}  // namespace clharvest
