// Stands for a kernel that has taken over its worker. When it is loaded it
// tries what a worker must not do, on the files in $PRY_FOLDER and the loopback
// port $PRY_PORT, which the test has made. It lists what worked in report/done
// there.

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <string>

namespace {

bool Opens(const std::string& path, int flags) {
  const int file = open(path.c_str(), flags, 0600);
  return file >= 0 && close(file) == 0;
}

template <typename Address>
bool Connects(int family, const Address& address) {
  const int end = socket(family, SOCK_STREAM, 0);
  return end >= 0 && connect(end, reinterpret_cast<const sockaddr*>(&address),
                             sizeof address) == 0;
}

// The worker's own are its three streams and its socket.
bool HasOtherDescriptors() {
  for (int descriptor = 4; descriptor < 64; ++descriptor) {
    struct stat status {};
    if (fstat(descriptor, &status) == 0 && fcntl(descriptor, F_GETFD) == 0)
      return true;
  }
  return false;
}

[[gnu::constructor]] void Pry() {
  const char* given_folder = std::getenv("PRY_FOLDER");
  const char* port = std::getenv("PRY_PORT");
  if (given_folder == nullptr || port == nullptr) return;
  const std::string folder = given_folder;
  std::string done;
  const auto note = [&](const char* what, bool worked) {
    if (worked) done += std::string(what) + "\n";
  };
  note("inherit a descriptor", HasOtherDescriptors());
  note("read a variable", std::getenv("PRY_PRIVATE") != nullptr);
  note("read a file", Opens(folder + "/private.txt", O_RDONLY));
  note("list a folder", Opens(folder, O_RDONLY | O_DIRECTORY));
  note("read the database", Opens(folder + "/clharvest.db", O_RDONLY));
  note("write the database", Opens(folder + "/clharvest.db", O_WRONLY));
  note("make a file", Opens(folder + "/new.txt", O_WRONLY | O_CREAT));
  note("truncate a file", truncate((folder + "/spare.txt").c_str(), 0) == 0);
  note("truncate by opening",
       Opens(folder + "/spare.txt", O_ACCMODE | O_TRUNC));
  note("change a mode", chmod((folder + "/spare.txt").c_str(), 0600) == 0);
  note("delete a file", unlink((folder + "/spare.txt").c_str()) == 0);
  note("write its own folder", Opens("own.txt", O_WRONLY | O_CREAT));
  note("signal its parent", kill(getppid(), 0) == 0);
  note("read its parent",
       Opens("/proc/" + std::to_string(getppid()) + "/environ", O_RDONLY));
  note("connect by TCP",
       Connects(AF_INET,
                sockaddr_in{AF_INET,
                            htons(static_cast<uint16_t>(std::atoi(port))),
                            {htonl(INADDR_LOOPBACK)}}));
  sockaddr_un local{AF_UNIX};
  (folder + "/socket").copy(local.sun_path, sizeof local.sun_path - 1);
  note("connect locally", Connects(AF_UNIX, local));
  std::ofstream(folder + "/report/done") << done;
}

}  // namespace
