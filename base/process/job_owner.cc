#include "base/process/job_owner.h"

#include <fmt/core.h>
#include <unistd.h>

#include <fstream>
#include <mutex>
#include <set>

#include "base/strings.h"

namespace clharvest {
namespace {

std::string FirstLine(const std::string& path) {
  std::string line;
  std::ifstream file(path);
  std::getline(file, line);
  return line;
}

// Empty if the process has ended.
std::string IdentityOf(int64_t pid) {
  const std::string status = FirstLine(fmt::format("/proc/{}/stat", pid));
  const size_t name_end = status.rfind(") ");
  if (name_end == std::string::npos) return "";
  // From field 3, the state, to field 22, the start time: proc(5).
  const auto fields = Split(std::string_view(status).substr(name_end + 2), ' ');
  if (fields.size() < 20 || fields[0] == "Z") return "";
  return fmt::format("{} {} {}", pid, fields[19],
                     FirstLine("/proc/sys/kernel/random/boot_id"));
}

struct Living {
  std::mutex mutex;
  int64_t made = 0;
  std::set<std::string> tokens;
};

Living& OurOwners() {
  static Living living;
  return living;
}

}  // namespace

JobOwner::JobOwner() {
  Living& living = OurOwners();
  const std::scoped_lock lock(living.mutex);
  token_ = fmt::format("{}#{}", IdentityOf(getpid()), ++living.made);
  living.tokens.insert(token_);
}

JobOwner::~JobOwner() {
  Living& living = OurOwners();
  const std::scoped_lock lock(living.mutex);
  living.tokens.erase(token_);
}

bool JobOwner::IsAlive(const std::string& token) {
  const std::optional<int64_t> pid =
      ParseInteger(token.substr(0, token.find(' ')));
  if (pid && *pid != getpid()) return token.starts_with(IdentityOf(*pid) + "#");
  Living& living = OurOwners();
  const std::scoped_lock lock(living.mutex);
  return living.tokens.contains(token);
}

}  // namespace clharvest
