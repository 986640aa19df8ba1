#include "base/process/worker_loop.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <string>
#include <thread>

#include "base/io/unique_fd.h"
#include "base/process/frame.h"
#include "base/process/sandbox.h"
#include "base/threads/pause.h"

namespace clharvest {
namespace {

bool Receive(size_t count, std::string& bytes) {
  bytes.resize(count);
  for (size_t done = 0; done < count;) {
    const ssize_t got = read(kWorkerSocket, &bytes[done], count - done);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) return false;
    done += static_cast<size_t>(got);
  }
  return true;
}

bool Send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent =
        send(kWorkerSocket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno == EINTR) continue;
    if (sent <= 0) return false;
    bytes.remove_prefix(static_cast<size_t>(sent));
  }
  return true;
}

// A signal that stops the job's process group does not reach ours, and we would
// run on beside the timed runs of others. The supervisor continues us when it
// runs again.
void StopWithSupervisor(const UniqueFd& supervisor_stat,
                        const std::stop_token& done) {
  constexpr std::chrono::milliseconds kLookEvery(250);
  while (Pause(kLookEvery, done)) {
    // It starts "PID (NAME) STATE".
    std::string stat(64, '\0');
    if (pread(supervisor_stat.get(), stat.data(), stat.size(), 0) <= 0) return;
    if (stat.compare(stat.rfind(')') + 1, 2, " T") == 0)
      kill(getpid(), SIGSTOP);
  }
}

}  // namespace

int RunWorkerLoop(int argc, char** argv, google::protobuf::MessageLite& request,
                  google::protobuf::MessageLite& reply,
                  const std::function<void()>& handle) {
  struct stat socket {};
  if (argc < 3 || getpgrp() != getpid() || fstat(kWorkerSocket, &socket) != 0 ||
      !S_ISSOCK(socket.st_mode)) {
    std::fputs("This program is started by clharvest, not by hand.\n", stderr);
    return 2;
  }
  fcntl(kWorkerSocket, F_SETFD, FD_CLOEXEC);
  const UniqueFd supervisor_stat(open(
      fmt::format("/proc/{}/stat", getppid()).c_str(), O_RDONLY | O_CLOEXEC));
  const Status confined =
      EnterSandbox(Sandbox::FromWords({argv + 2, argv + argc}), argv[1]);
  if (!confined.ok()) {
    std::fprintf(stderr, "cannot confine the worker: %s\n",
                 MessageOf(confined).c_str());
    return 1;
  }

  const std::jthread follower([&](const std::stop_token& done) {
    StopWithSupervisor(supervisor_stat, done);
  });
  std::string bytes;
  while (Receive(kFrameHeaderBytes, bytes) &&
         Receive(PayloadBytes(bytes), bytes) &&
         request.ParseFromString(bytes)) {
    reply.Clear();
    handle();
    if (!Send(Frame(reply))) break;
  }
  return 0;
}

}  // namespace clharvest
