// Follows programs from their text to their builds.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "capture/choice.h"
#include "capture/folder.h"
#include "capture/layer.h"

namespace clharvest::capture {

// A kernel function of one build, however many cl_kernel objects stand for it.
struct KernelFunction {
  KernelFunction(int number, bool is_source, const std::string& name)
      : id(number), has_source(is_source), chooser(name) {}

  // In the journal.
  int id;
  bool has_source;
  LaunchChooser chooser;
};

// Returns the function of this name, and writes it to the journal if it is new.
// It lives as long as the process.
KernelFunction& FunctionOf(cl_program program, const std::string& name);

}  // namespace clharvest::capture
