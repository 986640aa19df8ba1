#include "base/process/worker_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/io/text_encoding.h"
#include "base/process/frame.h"
#include "base/strings.h"

namespace clharvest {
namespace {

namespace fs = std::filesystem;
using std::chrono::milliseconds;

// How soon a wait notices its deadline or a request to stop.
constexpr int kTickMilliseconds = 20;
// For a worker to end by itself once its socket has closed.
constexpr milliseconds kGrace(5000);
// A longer reply is garbage from a kernel that has damaged its worker.
constexpr size_t kMaxReplyBytes = size_t{256} << 20;

// Each takes at most a tick.
constexpr int kMostLateReads = 250;

constexpr size_t kSightingBytes = 500;

// Each line that it reads is the worker's process group, or empty once there is
// none. A dying compiler may still be making files at the first try.
constexpr const char* kJanitorScript = R"sh(
while read -r line; do group=$line; done
[ -z "$group" ] || kill -s KILL -- "-$group"
rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; })sh";

void Tell(const UniqueFd& janitor, const std::string& group) {
  const std::string line = group + "\n";
  send(janitor.get(), line.data(), line.size(), MSG_NOSIGNAL);
}

struct Connection {
  UniqueFd ours;  // Does not block.
  UniqueFd theirs;
};

StatusOr<Connection> Connect(bool two_way) {
  std::array<int, 2> ends{};
  const int failed =
      two_way ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data())
              : pipe2(ends.data(), O_CLOEXEC);
  if (failed != 0) {
    return Unavailable("cannot connect to a worker: {}", ErrnoText(errno));
  }
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return Connection{UniqueFd(ends[0]), UniqueFd(ends[1])};
}

// Appends what can be read now, up to a pipe's capacity, so that an endless
// writer cannot hold us here. Returns false once the other end has closed.
bool ReadAvailable(const UniqueFd& fd, std::string& text) {
  std::array<char, 65536> buffer;
  const ssize_t count = read(fd.get(), buffer.data(), buffer.size());
  if (count > 0) text.append(buffer.data(), static_cast<size_t>(count));
  return count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR));
}

}  // namespace

fs::path WorkerPath(std::string_view name) {
  std::error_code ignored;  // Starting the worker then fails, and names it.
  return fs::read_symlink("/proc/self/exe", ignored)
             .parent_path()
             .parent_path() /
         "libexec" / "clharvest" / name;
}

StatusOr<std::unique_ptr<WorkerProcess>> WorkerProcess::Start(
    const fs::path& program, ScratchFolder scratch,
    const EnvironmentChanges& environment, Sandbox sandbox,
    const Limits& limits) {
  ASSIGN_OR_RETURN(Connection socket, Connect(true));
  ASSIGN_OR_RETURN(Connection out, Connect(false));
  ASSIGN_OR_RETURN(Connection err, Connect(false));
  ASSIGN_OR_RETURN(Connection lifeline, Connect(true));
  const Allowances& allowed = limits.allowed;
  sandbox.enabled = !allowed.unconfined;
  sandbox.processes = limits.worker_processes;
  sandbox.readable.push_back(program);
  sandbox.readable.insert(sandbox.readable.end(), allowed.readable.begin(),
                          allowed.readable.end());
  sandbox.writable.insert(sandbox.writable.end(), allowed.writable.begin(),
                          allowed.writable.end());
  Command command{
      sandbox.Words(),
      ScrubbedEnvironment(allowed),
      scratch.path(),
      {-1, out.theirs.get(), err.theirs.get(), socket.theirs.get()}};
  command.arguments.insert(command.arguments.begin(),
                           {program, scratch.path()});
  for (const auto& [name, value] : environment)
    command.environment[name] = value;
  command.environment["TMPDIR"] = command.environment["HOME"] = scratch.path();
  ASSIGN_OR_RETURN(
      ChildProcess janitor,
      ChildProcess::Start({.arguments = {"/bin/sh", "-c", kJanitorScript,
                                         "clharvest-janitor", scratch.path()},
                           .environment = {{"PATH", "/usr/bin:/bin"}},
                           .descriptors = {lifeline.theirs.get(), -1, -1}}));
  ASSIGN_OR_RETURN(ChildProcess child, ChildProcess::Start(command));
  Tell(lifeline.ours, std::to_string(child.pid()));
  std::unique_ptr<WorkerProcess> worker(new WorkerProcess(
      std::move(janitor), std::move(lifeline.ours), std::move(scratch),
      std::move(child), limits.log_bytes));
  worker->socket_ = std::move(socket.ours);
  worker->stdout_ = std::move(out.ours);
  worker->stderr_ = std::move(err.ours);
  return worker;
}

WorkerProcess::WorkerProcess(ChildProcess janitor, UniqueFd lifeline,
                             ScratchFolder scratch, ChildProcess child,
                             int64_t max_log_bytes)
    : lifeline_(std::move(lifeline)),
      janitor_(std::move(janitor)),
      scratch_(std::move(scratch)),
      child_(std::move(child)),
      max_log_bytes_(max_log_bytes) {}

WorkerProcess::~WorkerProcess() {
  if (!alive()) return;
  // The end of its input asks an idle worker to release its device and exit.
  shutdown(socket_.get(), SHUT_WR);
  child_.ContinueIfStopped();
  Kill(kGrace);
}

StatusOr<Fate> WorkerProcess::Call(const google::protobuf::MessageLite& request,
                                   google::protobuf::MessageLite& reply,
                                   Seconds timeout,
                                   const std::stop_token& stop) {
  RunningClock clock;
  ASSIGN_OR_RETURN(Fate fate, Exchange(request, reply, timeout, clock, stop));
  clock.Tick();
  fate.clock = clock;
  return fate;
}

StatusOr<Fate> WorkerProcess::Exchange(
    const google::protobuf::MessageLite& request,
    google::protobuf::MessageLite& reply, Seconds timeout, RunningClock& clock,
    const std::stop_token& stop) {
  if (!alive()) return Internal("a worker was called after it had ended");
  DrainOutput();
  stdout_start_.clear();
  stderr_end_.clear();
  sighting_.clear();
  const std::string frame = Frame(request);
  std::string_view unsent = frame;
  std::string received;
  int late_reads = 0;
  while (received.size() < kFrameHeaderBytes ||
         received.size() < kFrameHeaderBytes + PayloadBytes(received)) {
    if (stop.stop_requested()) {
      Kill({});
      return Cancelled("the work was cancelled");
    }
    const auto events =
        static_cast<int16_t>(unsent.empty() ? POLLIN : POLLIN | POLLOUT);
    std::array<pollfd, 3> fds = {pollfd{socket_.get(), events, 0},
                                 pollfd{stdout_.get(), POLLIN, 0},
                                 pollfd{stderr_.get(), POLLIN, 0}};
    child_.ContinueIfStopped();
    poll(fds.data(), fds.size(), kTickMilliseconds);
    // An answer that is waiting counts. One that trickles does not.
    const bool waiting = (fds[0].revents & POLLIN) != 0;
    if (clock.Tick() > timeout && (!waiting || ++late_reads > kMostLateReads)) {
      Kill({});
      return Ended(Fate::kTimedOut, "the worker ran out of time");
    }
    DrainOutput();
    if (!unsent.empty()) {
      const ssize_t sent =
          send(socket_.get(), unsent.data(), unsent.size(), MSG_NOSIGNAL);
      if (sent > 0) unsent.remove_prefix(static_cast<size_t>(sent));
    }
    if (!ReadAvailable(socket_, received)) {
      return Ended(Fate::kCrashed, "the worker " + DescribeEnd(Kill(kGrace)));
    }
    if (received.size() >= kFrameHeaderBytes &&
        PayloadBytes(received) > kMaxReplyBytes) {
      break;
    }
  }
  if (received.size() != kFrameHeaderBytes + PayloadBytes(received) ||
      !reply.ParseFromString(received.substr(kFrameHeaderBytes))) {
    Kill({});
    return Ended(Fate::kCrashed, "the worker sent a malformed reply");
  }
  DrainOutput();
  return Fate{};
}

std::string WorkerProcess::Stdout() const {
  return BoundedLog(stdout_start_, max_log_bytes_);
}

std::string WorkerProcess::Sighting() const {
  return BoundedLog(Trim(sighting_), max_log_bytes_);
}

void WorkerProcess::DrainOutput() {
  const auto limit = static_cast<size_t>(max_log_bytes_);
  if (!ReadAvailable(stdout_, stdout_start_)) stdout_.Close();
  // The extra byte shows that there was more.
  if (stdout_start_.size() > limit) stdout_start_.resize(limit + 1);
  const size_t seen = stderr_end_.size();
  if (!ReadAvailable(stderr_, stderr_end_)) stderr_.Close();
  const size_t from =
      !sighting_.empty() ? seen
      : watched_.empty()
          ? std::string::npos
          : stderr_end_.find(watched_, seen - std::min(seen, watched_.size()));
  if (from != std::string::npos) {
    sighting_ += stderr_end_.substr(from, kSightingBytes - sighting_.size());
  }
  if (stderr_end_.size() > limit) {
    stderr_end_.erase(0, stderr_end_.size() - limit);
  }
}

int WorkerProcess::Kill(milliseconds grace) {
  const int wait_status = child_.Finish(grace);
  Tell(lifeline_, "");
  socket_.Close();
  return wait_status;
}

Fate WorkerProcess::Ended(Fate::Kind kind, const std::string& cause) {
  DrainOutput();
  const std::string_view last_words = Trim(stderr_end_);
  if (last_words.empty()) return {kind, cause};
  return {kind,
          cause + "\n" + ReplaceAll(ToValidUtf8(last_words), {"\0", 1}, " ")};
}

}  // namespace clharvest
