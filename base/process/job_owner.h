// Tells a running job from one whose process has died.
#pragma once

#include <string>

namespace clharvest {

// A unique token that a process stores in the row of a job that it runs. The
// token is alive for as long as this object and its process are. Thread-safe.
class JobOwner {
 public:
  JobOwner();
  JobOwner(const JobOwner&) = delete;
  JobOwner& operator=(const JobOwner&) = delete;
  ~JobOwner();

  // No other owner has the same token, even after a reboot.
  const std::string& token() const { return token_; }

  // Returns whether the owner of `token` still exists. An owner on another
  // machine or in another container counts as dead. An owner in another process
  // counts as alive for as long as that process is.
  static bool IsAlive(const std::string& token);

 private:
  std::string token_;
};

}  // namespace clharvest
