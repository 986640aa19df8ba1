// Telling whether work that some process wrote down as its own still goes on.
#pragma once

#include <string>

namespace clharvest {

// Stands for some work for as long as this object and its process live.
class Claimant {
 public:
  Claimant();
  Claimant(const Claimant&) = delete;
  Claimant& operator=(const Claimant&) = delete;
  ~Claimant();

  // No other claimant has it, before or after a reboot.
  const std::string& name() const { return name_; }

  // False also for one on another machine or in another container. Of another
  // process's, only the process can be seen.
  static bool Lives(const std::string& name);

 private:
  std::string name_;
};

}  // namespace clharvest
