#include "cli/capture/application.h"

#include <spawn.h>
#include <unistd.h>

#include <array>
#include <atomic>

#include "base/process/spawning.h"

namespace clharvest {
namespace {

// SignalWatch has SIGINT and SIGTERM.
constexpr std::array kOtherSignals = {SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): a handler
// has no other way to it.
std::atomic<pid_t> running_application = 0;

// A terminal's signals come from the kernel, and reach the whole group anyway.
void PassSignalOn(int signal, siginfo_t* details, void* /*context*/) {
  const pid_t pid = running_application;
  if (pid > 0 && details->si_code != SI_KERNEL && details->si_pid != pid)
    kill(pid, signal);
}

StatusOr<pid_t> SpawnApplication(std::vector<std::string> words,
                                 std::vector<std::string> environment) {
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  // This process ignores it for its own reasons.
  sigaddset(&signals, SIGXFSZ);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t pid = 0;
  const int error =
      posix_spawnp(&pid, words.front().c_str(), nullptr, &attributes,
                   PointersTo(words).data(), PointersTo(environment).data());
  posix_spawnattr_destroy(&attributes);
  if (error != 0)
    return NotFound("cannot run {}: {}", words.front(), ErrnoText(error));
  return pid;
}

}  // namespace

StatusOr<int> RunApplication(const std::vector<std::string>& words,
                             const EnvironmentChanges& environment,
                             SignalWatch& signals) {
  ASSIGN_OR_RETURN(running_application,
                   SpawnApplication(words, EnvironmentWith(environment)));
  signals.Divert(PassSignalOn);
  struct sigaction pass_on {};
  pass_on.sa_sigaction = PassSignalOn;
  pass_on.sa_flags = SA_SIGINFO | SA_RESTART;
  std::array<struct sigaction, kOtherSignals.size()> usual{};
  for (size_t i = 0; i < usual.size(); ++i)
    sigaction(kOtherSignals[i], &pass_on, &usual[i]);
  const int status = Reap(running_application);
  running_application = 0;
  signals.Divert(nullptr);
  for (size_t i = 0; i < usual.size(); ++i)
    sigaction(kOtherSignals[i], &usual[i], nullptr);
  return status;
}

}  // namespace clharvest
