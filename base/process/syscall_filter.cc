#include "base/process/syscall_filter.h"

#include <fcntl.h>
#include <linux/sockios.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>
#include <vector>

#include "base/strings.h"

namespace clharvest {
namespace {

// A list of what is refused, since nobody can list what GPU runtimes need.
constexpr std::string_view kRefusedCalls =
    // Networks and other ways to talk to processes.
    "socketcall accept accept4 shmget shmat shmctl "
    "msgget msgsnd msgrcv msgctl semget semop semtimedop semctl mq_open "
    "mq_unlink ipc "
    // Other processes.
    "process_vm_readv process_vm_writev process_madvise pidfd_open pidfd_getfd "
    "pidfd_send_signal kcmp tkill setpriority ioprio_set setsid setpgid "
    // What Landlock leaves open.
    "chmod fchmod fchmodat chown fchown lchown fchownat truncate utime utimes "
    "utimensat futimesat setxattr lsetxattr fsetxattr removexattr lremovexattr "
    "fremovexattr open_by_handle_at inotify_add_watch fanotify_init "
    // Ways round a filter, and the rest of the kernel.
    "io_uring_setup io_uring_enter io_uring_register bpf perf_event_open "
    "userfaultfd unshare setns mount umount2 pivot_root chroot fsopen fsmount "
    "move_mount open_tree keyctl add_key request_key syslog";

// Calls that are newer than the library have one number on every architecture:
// fchmodat2, setxattrat, removexattrat and file_setattr.
constexpr std::array kRefusedNumbers = {452, 463, 466, 469};

// LeakSanitizer stops a process's own threads with ptrace.
#ifdef __SANITIZE_ADDRESS__
constexpr bool kTracesItself = true;
#else
constexpr bool kTracesItself = false;
#endif

class SyscallFilter {
 public:
  void Refuse(int number, const std::vector<scmp_arg_cmp>& when = {},
              int error = EPERM) {
    // This architecture has no such call.
    if (number == __NR_SCMP_ERROR || failure_ != 0) return;
    failure_ = seccomp_rule_add_array(
        context_.get(), SCMP_ACT_ERRNO(static_cast<uint32_t>(error)), number,
        static_cast<unsigned>(when.size()), when.data());
  }

  void Refuse(std::string_view name, const std::vector<scmp_arg_cmp>& when = {},
              int error = EPERM) {
    Refuse(seccomp_syscall_resolve_name(std::string(name).c_str()), when,
           error);
  }

  Status Load() {
    if (failure_ == 0) failure_ = seccomp_load(context_.get());
    return failure_ == 0 ? OkStatus()
                         : Unavailable("seccomp: {}", ErrnoText(-failure_));
  }

 private:
  std::unique_ptr<void, void (*)(void*)> context_{seccomp_init(SCMP_ACT_ALLOW),
                                                  seccomp_release};
  int failure_ = 0;
};

// The kernel ignores the upper half of an int.
scmp_arg_cmp IntIs(unsigned argument, uint64_t value,
                   uint64_t mask = 0xFFFFFFFF) {
  return {argument, SCMP_CMP_MASKED_EQ, mask, value};
}

}  // namespace

bool HasSeccomp() {
  // A kernel that has filters gets as far as reading the missing one.
  return prctl(PR_SET_SECCOMP, 2, nullptr, 0, 0) != 0 && errno == EFAULT;
}

Status FilterSyscalls() {
  SyscallFilter filter;
  for (const std::string_view name : Split(kRefusedCalls, ' '))
    filter.Refuse(name);
  for (const int number : kRefusedNumbers) filter.Refuse(number);
  if (!kTracesItself) filter.Refuse("ptrace");
  const auto self = static_cast<uint64_t>(getpid());
  for (const char* name :
       {"kill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo"})
    filter.Refuse(name, {{0, SCMP_CMP_NE, self, 0}});
  filter.Refuse("prlimit64", {{0, SCMP_CMP_NE, 0, 0}});
  // These have signals sent to another process, or type at its terminal.
  for (const int command : {F_SETOWN, F_SETOWN_EX, F_SETLEASE})
    filter.Refuse("fcntl", {IntIs(1, static_cast<uint64_t>(command))});
  for (const int request : {FIOSETOWN, SIOCSPGRP, TIOCSTI})
    filter.Refuse("ioctl", {IntIs(1, static_cast<uint64_t>(request))});
  // NVIDIA's runtime listens on a local socket and looks for a daemon, so those
  // get as far as is harmless. A datagram could be sent to any address.
  filter.Refuse("socket", {{0, SCMP_CMP_NE, AF_UNIX, 0}});
  filter.Refuse("connect", {}, ENOENT);
  for (const char* name : {"socket", "socketpair"}) {
    for (const int type : {SOCK_DGRAM, SOCK_RAW})
      filter.Refuse(name, {IntIs(1, static_cast<uint64_t>(type), 0xF)});
  }
  // Before its third version, Landlock lets these empty a file.
  for (const auto& [name, flags] : {std::pair{"open", 1U}, {"openat", 2U}}) {
    filter.Refuse(name, {IntIs(flags, O_ACCMODE, O_ACCMODE)});
    filter.Refuse(name,
                  {IntIs(flags, O_RDONLY | O_TRUNC, O_ACCMODE | O_TRUNC)});
  }
  filter.Refuse("openat2", {}, ENOSYS);
  filter.Refuse("clone", {IntIs(0, CLONE_NEWUSER, CLONE_NEWUSER)});
  // Its flags cannot be seen. The C library then falls back on clone.
  filter.Refuse("clone3", {}, ENOSYS);
  return filter.Load();
}

}  // namespace clharvest
