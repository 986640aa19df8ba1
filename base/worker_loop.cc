#include "base/worker_loop.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <string>
#include <thread>

#include "base/frame.h"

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

// A supervisor that lives only ever closes its sending half, which is no
// hang-up.
bool SupervisorIsGone(int wait_milliseconds) {
  pollfd socket{kWorkerSocket, 0, 0};
  return poll(&socket, 1, wait_milliseconds) > 0;
}

// PR_SET_PDEATHSIG would not do: it follows the thread that started us rather
// than the process, and it leaves our own children and files behind.
void EndWithSupervisor(const std::filesystem::path& scratch) {
  while (!SupervisorIsGone(-1)) {
  }
  alarm(2);  // In case a kernel has damaged the heap and deleting hangs.
  // A compiler on another thread may still be making files.
  for (int tries = 0; tries < 10; ++tries) {
    std::error_code error;
    std::filesystem::remove_all(scratch, error);
    if (!error) break;
  }
  kill(0, SIGKILL);
}

}  // namespace

int RunWorkerLoop(int argc, char** argv, google::protobuf::MessageLite& request,
                  google::protobuf::MessageLite& reply,
                  const std::function<void()>& handle) {
  struct stat socket {};
  if (argc != 2 || getpgrp() != getpid() ||
      fstat(kWorkerSocket, &socket) != 0 || !S_ISSOCK(socket.st_mode)) {
    std::fputs("This program is started by clharvest, not by hand.\n", stderr);
    return 2;
  }
  fcntl(kWorkerSocket, F_SETFD, FD_CLOEXEC);
  // Crashes are routine here, and a dump takes seconds.
  const rlimit no_core_dumps{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_dumps);
  // Writing to a dead supervisor's pipe must not end us before we have tidied.
  std::signal(SIGPIPE, SIG_IGN);
  std::thread watchdog(EndWithSupervisor, std::filesystem::path(argv[1]));

  std::string bytes;
  while (Receive(kFrameHeaderBytes, bytes) &&
         Receive(PayloadBytes(bytes), bytes) &&
         request.ParseFromString(bytes)) {
    reply.Clear();
    handle();
    if (!Send(Frame(reply))) break;
  }
  if (SupervisorIsGone(0)) {
    watchdog.join();
  } else {
    watchdog.detach();
  }
  return 0;
}

}  // namespace clharvest
