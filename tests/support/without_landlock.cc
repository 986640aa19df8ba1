// Runs a command as if the kernel had no Landlock.

#include <seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

int main(int argc, char** argv) {
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
  if (argc < 2 ||
      seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS),
                       SYS_landlock_create_ruleset, 0) != 0 ||
      seccomp_load(filter) != 0) {
    return 126;
  }
  execv(argv[1], argv + 1);
  return 127;
}
