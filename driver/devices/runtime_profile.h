// What differs between OpenCL runtimes. No other file should ask which runtime
// it has. docs/runtimes.md says which profiles have met their runtime, and
// which follow only their vendor's documents.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "clharvest/v1/result.pb.h"

namespace clharvest {

// Patterns are RE2's, and match a whole name. Paths may hold wildcards.
struct RuntimeProfile {
  // Its CL_PLATFORM_NAME.
  std::string platform;
  // The word for it in --device, if it has one.
  std::string selector;

  // Its library, which is looked for even if no .icd file names it.
  std::string library;
  // Where that may lie, beside the dynamic linker's own folders.
  std::vector<std::string> folders;
  // The PCI vendor of the GPUs that need it, and how to get it.
  int64_t pci_vendor = 0;
  std::string how_to_install;
  // What to try if it loads but has no device.
  std::string how_to_enable;

  // The environment variables that it reads.
  std::string variables;
  // Those of them that only choose a card, a cache or where files lie. The
  // device's name already says what came of that.
  std::string choosers;
  // What a worker sets, whatever the user has. {} is the worker's folder.
  std::vector<std::pair<std::string, std::string>> own_settings;
  // It reaches a GPU through that vendor's runtime, which reads its own
  // variables.
  bool is_layered = false;

  // What the sandbox must allow it.
  std::vector<std::string> device_nodes;
  std::vector<std::string> writable;
  // These are relative to the folder of its library.
  std::vector<std::string> own_files;

  // The codes, beside the standard two, with which it says that a program or
  // its options are at fault.
  std::vector<int> build_failures;
  // What its build logs call the source.
  std::string source_name;
  // What it puts before the name of a kernel that a built-in has too.
  std::string kernel_prefix;
  // What it prints to stderr when it abandons a launch and reports success.
  std::string abandons_with;
  // It cannot run some of what its own optimiser makes.
  bool may_need_plain_build = false;
  // Its builds have a high fixed cost, and are known to be safe to merge.
  bool takes_merged_builds = false;
  // Whether it has Clang run the system's linker for each kernel.
  bool runs_linker = false;
  // Faults that users should know of, for the self-test's page.
  std::string known_faults;
};

// The last is for every runtime that no other is for.
const std::vector<RuntimeProfile>& RuntimeProfiles();

const RuntimeProfile& ProfileOf(const v1::Device& device);

// Goes by the library's file name, so it works before a runtime is loaded.
const RuntimeProfile& ProfileOfLibrary(std::string_view path);

}  // namespace clharvest
