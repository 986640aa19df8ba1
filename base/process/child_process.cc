#include "base/process/child_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <memory>
#include <thread>

#include "base/io/unique_fd.h"
#include "base/process/spawning.h"

namespace clharvest {
namespace {

// Leaves the child unreaped, so that its group's id cannot be reused yet.
bool HasEnded(pid_t pid) {
  siginfo_t info{};
  const int flags = WEXITED | WNOHANG | WNOWAIT;
  return waitid(P_PID, static_cast<id_t>(pid), &info, flags) != 0 ||
         info.si_pid != 0;
}

bool EndsWithin(pid_t pid, std::chrono::milliseconds wait) {
  const auto deadline = std::chrono::steady_clock::now() + wait;
  while (!HasEnded(pid)) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

}  // namespace

StatusOr<ChildProcess> ChildProcess::Start(const Command& command) {
  const auto failure = [&](int error) {
    return Unavailable("cannot start {}: {}", command.arguments.at(0),
                       ErrnoText(error));
  };
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const std::unique_ptr<posix_spawn_file_actions_t,
                        int (*)(posix_spawn_file_actions_t*)>
      actions_owner(&actions, posix_spawn_file_actions_destroy);

  // Copies above the target range, so that no dup2 overwrites a later source.
  const int count = static_cast<int>(command.descriptors.size());
  std::vector<UniqueFd> copies;
  int target = 0;
  for (const int source : command.descriptors) {
    if (source < 0) {
      posix_spawn_file_actions_addopen(&actions, target++, "/dev/null", O_RDWR,
                                       0);
      continue;
    }
    copies.emplace_back(fcntl(source, F_DUPFD_CLOEXEC, count));
    if (!copies.back().is_open()) return failure(errno);
    posix_spawn_file_actions_adddup2(&actions, copies.back().get(), target++);
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, count);
  if (!command.folder.empty()) {
    posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());
  }

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP |
                                            POSIX_SPAWN_SETSIGMASK |
                                            POSIX_SPAWN_SETSIGDEF);

  std::vector<std::string> arguments = command.arguments;
  std::vector<std::string> environment = EnvironmentWith(command.environment);
  pid_t pid = 0;
  const int error =
      posix_spawn(&pid, arguments.at(0).c_str(), &actions, &attributes,
                  PointersTo(arguments).data(), PointersTo(environment).data());
  posix_spawnattr_destroy(&attributes);
  if (error != 0) return failure(error);
  return ChildProcess(pid);
}

ChildProcess::ChildProcess(ChildProcess&& other) noexcept
    : pid_(other.pid_), wait_status_(std::exchange(other.wait_status_, 0)) {}

ChildProcess::~ChildProcess() { Finish({}); }

void ChildProcess::ContinueIfStopped() const {
  siginfo_t info{};
  if (!wait_status_ &&
      waitid(P_PID, static_cast<id_t>(pid_), &info,
             WSTOPPED | WNOHANG | WNOWAIT) == 0 &&
      info.si_pid != 0)
    kill(-pid_, SIGCONT);
}

int ChildProcess::Finish(std::chrono::milliseconds grace) {
  if (wait_status_) return *wait_status_;
  // A worker that has a GPU open may take seconds to give it back.
  constexpr std::chrono::seconds kLongestDeath(10);
  EndsWithin(pid_, grace);
  kill(-pid_, SIGKILL);
  if (EndsWithin(pid_, kLongestDeath)) {
    wait_status_ = Reap(pid_);
  } else {
    std::thread(Reap, pid_).detach();
    wait_status_ = W_EXITCODE(0, SIGKILL);
  }
  return *wait_status_;
}

std::string DescribeEnd(int wait_status) {
  if (!WIFSIGNALED(wait_status)) {
    return fmt::format("exited with status {}", WEXITSTATUS(wait_status));
  }
  const int signal = WTERMSIG(wait_status);
  if (sigabbrev_np(signal) == nullptr) {
    return fmt::format("was killed by signal {}", signal);
  }
  return fmt::format("was killed by SIG{} ({})", sigabbrev_np(signal),
                     sigdescr_np(signal));
}

}  // namespace clharvest
