#include "base/worker_loop.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <string>

#include "base/frame.h"
#include "base/sandbox.h"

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
  const Status confined =
      EnterSandbox(Sandbox::FromWords({argv + 2, argv + argc}), argv[1]);
  if (!confined.ok()) {
    std::fprintf(stderr, "cannot confine the worker: %s\n",
                 MessageOf(confined).c_str());
    return 1;
  }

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
