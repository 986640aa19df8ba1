#pragma once

#include <memory>
#include <stop_token>
#include <vector>

#include "base/limits.h"
#include "base/process/machine.h"
#include "base/process/worker_process.h"
#include "base/status.h"
#include "base/threads/idle_pool.h"
#include "clharvest/worker/front_end.pb.h"

namespace clharvest {

// The relocatable runner comes without it. Every call below then fails with
// UNIMPLEMENTED.
bool HasFrontEnd();

// Parses programs with Clang, to get their diagnostics, signatures and Grewe
// counts. Clang runs in workers that this object owns and keeps warm.
// Thread-safe: each caller gets a worker to itself. The Machine must outlive
// it.
class FrontEnd {
 public:
  FrontEnd(const Limits& limits, Machine& machine)
      : limits_(limits), machine_(machine) {}

  // `program` is canonical. A source that crashes or hangs Clang is a
  // PARSER_FAILURE; an error status means that no worker could be had.
  StatusOr<worker::Analysis> Analyze(const v1::Program& program,
                                     const std::stop_token& stop,
                                     bool want_own_names = false);

  // Returns the analysis with the features that a device must have for each
  // declaration.
  StatusOr<worker::Analysis> AnalyzeForDevice(const v1::Program& program,
                                              const std::stop_token& stop);

  // Guesses the macros that a program lacks, and returns its analysis with the
  // guessed options. There are no such options unless they make it parse.
  StatusOr<worker::Analysis> InferMacros(const v1::Program& program,
                                         const std::stop_token& stop);

  // Returns features of a kernel's IR. If Clang crashes or hangs, their `error`
  // says so.
  StatusOr<worker::Features> Extract(const v1::Program& program,
                                     const worker::IrRequest& what,
                                     const std::stop_token& stop);

  // Returns the includes that the preprocessor obeys, or none if it crashes or
  // hangs.
  StatusOr<std::vector<worker::Inclusion>> Inclusions(
      const v1::Program& program, const std::stop_token& stop);

 private:
  StatusOr<worker::Analysis> Run(const worker::AnalysisRequest& request,
                                 const std::stop_token& stop);
  StatusOr<std::unique_ptr<WorkerProcess>> StartWorker(
      const std::stop_token& stop) const;
  StatusOr<worker::Analysis> Ask(WorkerProcess& process,
                                 const worker::AnalysisRequest& request,
                                 const std::stop_token& stop) const;
  worker::AnalysisRequest RequestFor(const v1::Program& program) const;

  Limits limits_;
  Machine& machine_;
  IdlePool<WorkerProcess> idle_;
};

}  // namespace clharvest
