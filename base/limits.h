#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

namespace clharvest {

// What an operator allows workers beyond the default sandbox.
struct Allowances {
  // Turns off Landlock and seccomp, and leaves workers the whole environment.
  bool unconfined = false;
  // Absolute paths that every worker may read or write.
  std::vector<std::string> readable;
  std::vector<std::string> writable;
  // Names of environment variables that are passed on to workers.
  std::vector<std::string> variables;
  // Extra build options. One that ends in * allows all that have its prefix.
  std::vector<std::string> build_options;
};

// Bounds that keep one bad input from taking the machine. Each can be set as
// `--set-limit NAME=VALUE`, where NAME is the member's name with hyphens.
struct Limits {
  // One program with its headers.
  int64_t program_bytes = int64_t{4} << 20;
  // All buffers of one launch. The worker holds up to four more copies, and
  // their data files.
  int64_t launch_bytes = int64_t{2} << 30;
  // The data that one request or response holds itself. PutData takes more.
  int64_t launch_data_bytes = int64_t{32} << 20;
  // The steps of one sequence.
  int64_t steps = 256;
  // Sizes in one request.
  int64_t sizes = 1024;
  // The rules in one list of hints.
  int64_t hints = 1000;
  // The variants of one tuning job, over all its kernels.
  int64_t variants = 100'000;
  // Timed runs of one launch.
  int64_t runs = 100'000;
  // What is kept of a build log, a worker's stderr or a kernel's printf text.
  int64_t log_bytes = int64_t{64} << 10;
  // One archive member, unpacked.
  int64_t member_bytes = int64_t{8} << 30;
  // The text of one archive of sources, which is held in memory so that any
  // member can include any other.
  int64_t archive_text_bytes = int64_t{2} << 30;
  // Levels of archives inside an archive.
  int64_t archive_nesting = 1;
  // One line of a log or table that is imported, and a file of hints.
  int64_t line_bytes = int64_t{1} << 20;
  // What an importer must hold whole: a protocol buffer, a DevMap table, or the
  // sources and distinct launches of one log.
  int64_t record_bytes = int64_t{256} << 20;
  // The front end's work on one program.
  int64_t parse_seconds = 30;
  // The checker's work on one launch. It stops by counting instructions; this
  // is for a simulator that hangs.
  int64_t check_seconds = 300;
  // Each step in starting a runtime: listing devices, opening one, proving it.
  int64_t device_seconds = 60;
  // One wait for the timing lock, while another process holds it.
  int64_t lock_seconds = 600;
  // Work on one `sql` statement, not counting waits for the client.
  int64_t sql_seconds = 30;
  // The heap of a front-end worker, and of a driver beside its buffers.
  int64_t worker_bytes = int64_t{8} << 30;
  // The processes and threads that a worker may add to the machine's.
  int64_t worker_processes = 4096;
  // Calls that a server handles at once.
  int64_t calls = 512;
  // Jobs that run at once, and the launches that they have yet to do.
  int64_t jobs = 256;
  int64_t queued_launches = 100'000'000;
  // How long a task stays with a fleet machine that has gone silent.
  int64_t lease_seconds = 30;
  // How long a server that is told to stop lets the work in flight go on.
  int64_t drain_seconds = 10;

  // These are not numbers, so they have flags of their own.
  Allowances allowed;
};

// Reads a number up to 2^50, which may end in KiB, MiB or GiB.
std::optional<int64_t> ParseAmount(std::string_view text);

// Applies "NAME=VALUE". A size may end in KiB, MiB or GiB.
Status SetLimit(Limits& limits, std::string_view assignment);

// Returns the error that says `what` has exceeded `limit`. It names the limit
// and its value.
Status OverLimit(const Limits& limits, int64_t Limits::*limit,
                 std::string_view what);

// Returns every limit's name, for help text.
std::string LimitNames();

}  // namespace clharvest
