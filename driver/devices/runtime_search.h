// Finds the libraries of this machine's OpenCL runtimes, without loading any.
#pragma once

#include <string>
#include <vector>

namespace clharvest {

struct FoundRuntime {
  // An absolute path, or a bare name for the dynamic linker to find.
  std::string library;
  // False if nobody asked for it, so that its failure is no cause for alarm.
  bool is_registered = true;
};

// Returns these, in order:
//
// 1. The libraries that the ICD loader would load: $OCL_ICD_FILENAMES, and then
//    $OCL_ICD_VENDORS or /etc/OpenCL/vendors.
// 2. Those of other known runtimes, if they lie on $LD_LIBRARY_PATH or in the
//    system's folders. A container often has NVIDIA's library but no .icd file.
//    $OCL_ICD_VENDORS turns this search off, or if it names no runtime, narrows
//    it to $LD_LIBRARY_PATH.
// 3. Oclgrind's, which Debian does not register. $CLHARVEST_OCLGRIND overrides
//    its path, or leaves it out if it is empty.
std::vector<FoundRuntime> FindRuntimes();

// Returns the files outside the system's folders that the runtime may need: the
// shared libraries beside it and on $LD_LIBRARY_PATH, and what its profile
// names. Their folders are not given whole, since one may be a user's home.
std::vector<std::string> FilesOfRuntime(const std::string& library);

}  // namespace clharvest
