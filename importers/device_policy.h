#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/status.h"
#include "clharvest/v1/import.pb.h"

namespace clharvest {

// A device as a file describes it. Either part may be empty.
struct LoggedDevice {
  std::string type;
  std::string name;  // Short, as in a libcecl log, or in five parts.
};

// Applies --opencl-env and the expectations over the files of one import.
class DevicePolicy {
 public:
  explicit DevicePolicy(const v1::ImportOptions& options) : options_(options) {}

  // Fails, naming both, if this is not the device that was expected.
  Status Check(const LoggedDevice& device) const;

  // Checks the device, and returns the name to store. --opencl-env replaces
  // only one short name, so that devices stay apart. It is ABORTED if that was
  // a guess and a second device shows that it may have been wrong.
  StatusOr<std::string> NameFor(const LoggedDevice& device);

  // Notes that logs of `name` lie in a device's folder.
  void NoteFolder(const std::string& name, const std::string& folder);

  // What may be surprising in the names that were given, once each.
  const std::set<std::string>& warnings() const { return warnings_; }

 private:
  const v1::ImportOptions& options_;
  std::map<std::string, std::string> folders_;
  std::set<std::string> warnings_;
  std::optional<std::string> replaced_;
};

}  // namespace clharvest
