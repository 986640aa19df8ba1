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

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): likewise.
std::atomic<unsigned> waiting_signals = 0;

// Signals wait, each as a bit, until the application's pid is known.
void SendWaitingSignals() {
  const pid_t pid = running_application;
  if (pid == 0) return;
  int signal = 0;
  for (unsigned bits = waiting_signals.exchange(0); bits != 0;
       bits >>= 1U, ++signal) {
    if (bits % 2 != 0) kill(pid, signal);
  }
}

// A terminal's signals come from the kernel, and reach the whole group anyway.
void PassSignalOn(int signal, siginfo_t* details, void* /*context*/) {
  const pid_t pid = running_application;
  if (details->si_code == SI_KERNEL || (pid > 0 && details->si_pid == pid))
    return;
  waiting_signals |= 1U << static_cast<unsigned>(signal);
  SendWaitingSignals();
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
  signals.Divert(PassSignalOn);
  struct sigaction pass_on {};
  pass_on.sa_sigaction = PassSignalOn;
  pass_on.sa_flags = SA_SIGINFO | SA_RESTART;
  std::array<struct sigaction, kOtherSignals.size()> usual{};
  for (size_t i = 0; i < usual.size(); ++i) {
    sigaction(kOtherSignals[i], nullptr, &usual[i]);
    // The application must first inherit a signal that is ignored.
    if (usual[i].sa_handler != SIG_IGN)
      sigaction(kOtherSignals[i], &pass_on, nullptr);
  }
  const StatusOr<pid_t> pid =
      SpawnApplication(words, EnvironmentWith(environment));
  running_application = pid.value_or(0);
  for (const int signal : kOtherSignals) sigaction(signal, &pass_on, nullptr);
  SendWaitingSignals();
  StatusOr<int> status = pid.ok() ? StatusOr<int>(Reap(*pid)) : pid.status();
  running_application = 0;
  signals.Divert(nullptr);
  for (size_t i = 0; i < usual.size(); ++i)
    sigaction(kOtherSignals[i], &usual[i], nullptr);
  return status;
}

}  // namespace clharvest
