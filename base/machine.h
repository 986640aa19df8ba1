// Keeps timed runs apart from all other work of every clharvest process here.
#pragma once

#include <stop_token>
#include <string>

#include "base/status.h"
#include "base/turnstile.h"
#include "base/unique_fd.h"

namespace clharvest {

// Processes meet at locks on one file, $CLHARVEST_LOCK_FILE or one in /tmp,
// which end with their holder. Thread-safe. A thread may hold one pass at a
// time.
class Machine {
 public:
  struct Pass {
    Turnstile::Pass inside;
    UniqueFd locks;
  };

  // For work beside other work. `device` names one that is not the CPU, if the
  // work runs on such.
  StatusOr<Pass> Share(const std::stop_token& stop,
                       const std::string& device = "");

  // For timed runs: the whole machine, or else the named device.
  StatusOr<Pass> Own(const std::stop_token& stop,
                     const std::string& device = "");

  // Whether no thread of this process holds a pass just now.
  bool IsIdle() { return turnstile_.IsEmpty(); }

 private:
  StatusOr<Pass> Enter(bool alone, const std::string& device,
                       const std::stop_token& stop);

  // Within the process, so that its threads never poll for one another.
  Turnstile turnstile_{1 << 20};
};

}  // namespace clharvest
