#include "base/process/sandbox.h"

#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <limits>

#include "base/io/unique_fd.h"
#include "base/process/syscall_filter.h"
#include "base/strings.h"

namespace clharvest {
namespace {

constexpr std::string_view kSystemFiles =
    "/usr /lib /lib32 /lib64 /bin /sbin /opt /nix/store /sys /etc/ld.so.cache "
    "/etc/ld.so.conf /etc/ld.so.conf.d /etc/OpenCL /etc/localtime "
    "/proc/self /proc/cpuinfo /proc/meminfo /proc/stat /proc/devices "
    "/proc/modules /proc/driver /proc/sys/vm /dev/urandom /dev/random";

// What any program of ours needs.
constexpr std::string_view kProgramVariables =
    "PATH LD_LIBRARY_PATH ASAN_OPTIONS LSAN_OPTIONS UBSAN_OPTIONS";

constexpr rlim_t kMostOpenFiles = 4096;
constexpr rlim_t kLargestFileBytes = rlim_t{1} << 30;

// Sanitizers map terabytes.
#ifdef __SANITIZE_ADDRESS__
constexpr bool kBoundsHeap = false;
#else
constexpr bool kBoundsHeap = true;
#endif

int LandlockVersion() {
  return static_cast<int>(syscall(SYS_landlock_create_ruleset, nullptr, 0,
                                  LANDLOCK_CREATE_RULESET_VERSION));
}

class FileRules {
 public:
  static constexpr uint64_t kRead = LANDLOCK_ACCESS_FS_EXECUTE |
                                    LANDLOCK_ACCESS_FS_READ_FILE |
                                    LANDLOCK_ACCESS_FS_READ_DIR;
  static constexpr uint64_t kUse = kRead | LANDLOCK_ACCESS_FS_WRITE_FILE;
  static constexpr uint64_t kAll =
      ~uint64_t{LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK};

  // Version 1 has 13 rights, 2 adds moving between folders, and 3 truncating.
  explicit FileRules(int version)
      : handled_((uint64_t{1} << (12 + std::min(version, 3))) - 1) {
    rules_ = UniqueFd(static_cast<int>(
        syscall(SYS_landlock_create_ruleset, &handled_, sizeof handled_, 0)));
    if (!rules_.is_open()) error_ = errno;
  }

  // A path that is not there is passed over.
  void Allow(const std::string& path, uint64_t rights) {
    constexpr uint64_t kOfFiles =
        LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE |
        LANDLOCK_ACCESS_FS_WRITE_FILE | uint64_t{1} << 14;
    const UniqueFd file(open(path.c_str(), O_PATH | O_CLOEXEC));
    struct stat status {};
    if (error_ != 0 || fstat(file.get(), &status) != 0) return;
    const landlock_path_beneath_attr rule{
        rights & handled_ & (S_ISDIR(status.st_mode) ? kAll : kOfFiles),
        file.get()};
    if (syscall(SYS_landlock_add_rule, rules_.get(), LANDLOCK_RULE_PATH_BENEATH,
                &rule, 0) != 0)
      error_ = errno;
  }

  Status Enforce() {
    if (error_ == 0 &&
        syscall(SYS_landlock_restrict_self, rules_.get(), 0) != 0)
      error_ = errno;
    return error_ == 0 ? OkStatus()
                       : Unavailable("Landlock: {}", ErrnoText(error_));
  }

 private:
  uint64_t handled_;
  UniqueFd rules_;
  int error_ = 0;
};

Status ConfineFiles(const Sandbox& sandbox, const std::string& own_folder) {
  FileRules rules(LandlockVersion());
  for (const std::string_view path : Split(kSystemFiles, ' '))
    rules.Allow(std::string(path), FileRules::kRead);
  for (const char* path : {"/dev/null", "/dev/zero"})
    rules.Allow(path, FileRules::kUse);
  for (const std::string& pattern : sandbox.devices) {
    for (const std::string& path : MatchingPaths(pattern))
      rules.Allow(path, FileRules::kUse);
  }
  for (const std::string& path : sandbox.readable)
    rules.Allow(path, FileRules::kRead);
  for (const std::string& path : sandbox.writable)
    rules.Allow(path, FileRules::kAll);
  rules.Allow(own_folder, FileRules::kAll);
  return rules.Enforce();
}

void Bound(decltype(RLIMIT_CORE) resource, rlim_t most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit = {std::min(limit.rlim_cur, most), std::min(limit.rlim_max, most)};
  setrlimit(resource, &limit);
}

rlim_t ThreadsOnThisMachine() {
  // Its fourth field is "runnable/all".
  std::ifstream load("/proc/loadavg");
  rlim_t threads = 0;
  load.ignore(std::numeric_limits<std::streamsize>::max(), '/') >> threads;
  return threads;
}

Status DropPrivileges() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  const std::array<__user_cap_data_struct, 2> none{};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
      syscall(SYS_capset, &header, none.data()) == 0)
    return OkStatus();
  return Unavailable("cannot give up privileges: {}", ErrnoText(errno));
}

}  // namespace

std::map<std::string, std::string> OurEnvironment() {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry)
    variables.insert(absl::StrSplit(*entry, absl::MaxSplits('=', 1)));
  return variables;
}

std::vector<std::string> MatchingPaths(const std::string& pattern) {
  glob_t found{};
  glob(pattern.c_str(), 0, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv,
                                 found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

std::vector<std::string> Sandbox::Words() const {
  std::vector<std::string> words = {fmt::format("m{}", data_bytes),
                                    fmt::format("p{}", processes)};
  if (!enabled) words.emplace_back("unconfined");
  for (const std::string& path : devices) words.push_back("d" + path);
  for (const std::string& path : readable) words.push_back("r" + path);
  for (const std::string& path : writable) words.push_back("w" + path);
  return words;
}

Sandbox Sandbox::FromWords(const std::vector<std::string>& words) {
  Sandbox sandbox;
  for (const std::string& word : words) {
    if (word == "unconfined") sandbox.enabled = false;
    if (word.starts_with('d')) sandbox.devices.push_back(word.substr(1));
    if (word.starts_with('m'))
      sandbox.data_bytes = ParseInteger(word.substr(1)).value_or(0);
    if (word.starts_with('p'))
      sandbox.processes = ParseInteger(word.substr(1)).value_or(0);
    if (word.starts_with('r')) sandbox.readable.push_back(word.substr(1));
    if (word.starts_with('w')) sandbox.writable.push_back(word.substr(1));
  }
  return sandbox;
}

EnvironmentChanges ScrubbedEnvironment(const Allowances& allowed) {
  EnvironmentChanges changes;
  if (allowed.unconfined) return changes;
  for (const auto& [name, value] : OurEnvironment()) {
    if (std::ranges::count(allowed.variables, name) == 0 &&
        std::ranges::count(Split(kProgramVariables, ' '), name) == 0)
      changes[name] = std::nullopt;
  }
  return changes;
}

bool IsReadableByWorkers(const std::string& file, const Allowances& allowed) {
  std::error_code error;
  const std::string path = std::filesystem::weakly_canonical(
                               std::filesystem::absolute(file, error), error)
                               .string() +
                           "/";
  const auto holds = [&](std::string_view root) {
    return root == "/" || path.starts_with(std::string(root) + "/");
  };
  return std::ranges::any_of(Split(kSystemFiles, ' '), holds) ||
         std::ranges::any_of(allowed.readable, holds) ||
         std::ranges::any_of(allowed.writable, holds);
}

std::vector<std::string> MissingMechanisms() {
  std::vector<std::string> missing;
  if (LandlockVersion() < 1) missing.emplace_back("Landlock");
  if (!HasSeccomp()) missing.emplace_back("seccomp");
  return missing;
}

Status EnterSandbox(const Sandbox& sandbox, const std::string& own_folder) {
  // Crashes are routine here, and a dump takes seconds.
  Bound(RLIMIT_CORE, 0);
  if (!sandbox.enabled) return OkStatus();
  // If memory runs out, a worker is what should go.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  Bound(RLIMIT_NOFILE, kMostOpenFiles);
  Bound(RLIMIT_FSIZE, kLargestFileBytes);
  // Linux counts all of the user's threads against this, whoever made them.
  Bound(RLIMIT_NPROC,
        ThreadsOnThisMachine() + static_cast<rlim_t>(sandbox.processes));
  if (kBoundsHeap && sandbox.data_bytes > 0)
    Bound(RLIMIT_DATA, static_cast<rlim_t>(sandbox.data_bytes));
  RETURN_IF_ERROR(DropPrivileges());
  if (LandlockVersion() >= 1)
    RETURN_IF_ERROR(ConfineFiles(sandbox, own_folder));
  return HasSeccomp() ? FilterSyscalls() : OkStatus();
}

}  // namespace clharvest
