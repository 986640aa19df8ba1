// The timing lock, which keeps timed runs apart from all other work of every
// clharvest process on this machine.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "base/limits.h"
#include "base/status.h"
#include "base/threads/notice.h"
#include "base/threads/turnstile.h"

namespace clharvest {

// A thread gets a Pass from Share() or Own(), and holds the lock until it
// destroys the Pass. Processes coordinate through locks on one file,
// $CLHARVEST_LOCK_FILE or one in /tmp, which end when their holder ends or is
// suspended. Thread-safe. A thread may hold one pass at a time, and the Machine
// must outlive its passes.
class Machine {
  class Holder;

 public:
  struct Pass {
    // Returns whether the pass has been held without a break, and no work has
    // run that it should have kept out.
    bool IsIntact() const;

    Turnstile::Pass inside;
    std::shared_ptr<Holder> holder;
  };

  // `notice` is called repeatedly during a long wait for another process.
  Machine(const Limits& limits, Notice notice);

  // Waits for a shared pass, for work that is not timed. If the work runs on a
  // device other than the CPU, `device` names it. Like Own(), it fails after
  // the limit lock-seconds.
  StatusOr<Pass> Share(const std::stop_token& stop,
                       const std::string& device = "");

  // Waits for an exclusive pass, for timed runs. It covers `device`, or the
  // whole machine if that is empty.
  StatusOr<Pass> Own(const std::stop_token& stop,
                     const std::string& device = "");

  // Returns whether no thread of this process holds a pass just now.
  bool IsIdle() { return turnstile_.IsEmpty(); }

 private:
  class Wait;

  StatusOr<Pass> Enter(bool alone, const std::string& device,
                       const std::stop_token& stop);
  std::vector<std::shared_ptr<Holder>> Holders();

  Limits limits_;
  Notice notice_;
  // Orders the threads of this process, so that they never poll for one
  // another.
  Turnstile turnstile_{1 << 20};
  std::mutex mutex_;
  // The locks of the passes that have been given out.
  std::list<std::weak_ptr<Holder>> holders_;
  std::jthread renewer_;
};

}  // namespace clharvest
