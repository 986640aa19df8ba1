// Keeps timed runs apart from all other work of every clharvest process here.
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

// Processes meet at locks on one file, $CLHARVEST_LOCK_FILE or one in /tmp,
// which end when their holder ends or is suspended. Thread-safe. A thread may
// hold one pass at a time.
class Machine {
  class Holder;

 public:
  struct Pass {
    // Whether it has been held without a break, and no other work has run that
    // it should have kept out.
    bool IsIntact() const;

    Turnstile::Pass inside;
    std::shared_ptr<Holder> holder;
  };

  // `notice` is told, repeatedly, of a long wait for another process.
  Machine(const Limits& limits, Notice notice);

  // For work beside other work. `device` names one that is not the CPU, if the
  // work runs on such. Like Own, it fails after the limit lock-seconds.
  StatusOr<Pass> Share(const std::stop_token& stop,
                       const std::string& device = "");

  // For timed runs: the whole machine, or else the named device.
  StatusOr<Pass> Own(const std::stop_token& stop,
                     const std::string& device = "");

  // Whether no thread of this process holds a pass just now.
  bool IsIdle() { return turnstile_.IsEmpty(); }

 private:
  class Wait;

  StatusOr<Pass> Enter(bool alone, const std::string& device,
                       const std::stop_token& stop);
  std::vector<std::shared_ptr<Holder>> Holders();

  Limits limits_;
  Notice notice_;
  // Within the process, so that its threads never poll for one another.
  Turnstile turnstile_{1 << 20};
  std::mutex mutex_;
  // Of the passes that have been given out.
  std::list<std::weak_ptr<Holder>> holders_;
  std::jthread renewer_;
};

}  // namespace clharvest
