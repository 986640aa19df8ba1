// Replacements for some of Oclgrind's built-in functions, and those that it
// lacks.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "base/status.h"
#include "driver/checker/oclgrind.h"

namespace clharvest {

class Observer;

// The work-item functions answer for the launch that is sampled, image accesses
// are checked by their coordinates, and printf prints nothing.
class Builtins {
 public:
  // What one replacement needs.
  struct Binding {
    Observer* const* observer;
    oclgrind::BuiltinFunction original;
  };

  Builtins() = default;
  Builtins(const Builtins&) = delete;
  Builtins& operator=(const Builtins&) = delete;

  // The kernel uses the replacements, and must not outlive this.
  StatusOr<std::unique_ptr<oclgrind::Kernel>> CreateKernel(
      oclgrind::Program& program, const std::string& name);

  void set_observer(Observer* observer) { observer_ = observer; }

 private:
  Observer* observer_ = nullptr;
  std::map<std::string, Binding> bindings_;
};

}  // namespace clharvest
