#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/io/file_tree.h"
#include "base/limits.h"
#include "base/status.h"
#include "clharvest/v1/kernel.pb.h"

namespace clharvest {

// Where programs come from, and what goes with each.
struct SourceOptions {
  std::vector<std::string> paths;
  std::string origin;
  std::string build_options;
  std::vector<std::string> include_folders;
  std::vector<std::string> defines;
  std::string prelude;
  bool infer_macros = false;
};

struct SourceVisitor {
  // Called for each program. `place` names it in messages: its path, after the
  // line of any manifest. A failure ends the reading, and ReadSources() returns
  // it.
  std::function<Status(v1::Program, const std::string& place)> program;
  // Called for a file that should have been a program and is not. Reading goes
  // on.
  std::function<void(const std::string& path, const std::string& why)> rejected;
  // Called for a file in a folder or archive that is not named like a source.
  std::function<void()> passed_over;
};

// Reads programs, with their headers, from files, folders, archives, stdin and
// manifests. A file that is named is taken whatever its name. In folders and
// archives, sources are the files that end in .cl, .ocl, .clc or .opencl.
Status ReadSources(const FileTree& files, const SourceOptions& options,
                   const Limits& limits, const SourceVisitor& visitor);

}  // namespace clharvest
