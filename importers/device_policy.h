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

// Applies --opencl-env, --expect-device-type and --expect-device-name to the
// files of one import. The options must outlive it.
class DevicePolicy {
 public:
  explicit DevicePolicy(const v1::ImportOptions& options) : options_(options) {}

  // Fails, naming both devices, if this is not the one that was expected.
  Status Check(const LoggedDevice& device) const;

  // Calls Check(), and returns the name to store. --opencl-env replaces only
  // the first short name that it meets, so that devices stay apart. Fails with
  // ABORTED if that name did not match the flag and a second device turns up,
  // for which the flag may have been meant.
  StatusOr<std::string> NameFor(const LoggedDevice& device);

  // Notes that logs of the device `name` lie in `folder`, and warns if they lie
  // in another too.
  void NoteFolder(const std::string& name, const std::string& folder);

  // Returns the warnings about device names, once each.
  const std::set<std::string>& warnings() const { return warnings_; }

 private:
  const v1::ImportOptions& options_;
  std::map<std::string, std::string> folders_;
  std::set<std::string> warnings_;
  std::optional<std::string> replaced_;
};

}  // namespace clharvest
