// Which environment variables a runtime gets, and which of those are part of a
// result's key.
#pragma once

#include <map>
#include <string>

#include "base/limits.h"
#include "clharvest/v1/result.pb.h"

namespace clharvest {

// Returns those of this process's variables that some runtime reads, or that
// `allowed` names. It leaves out any whose name suggests a secret, and any that
// a worker sets for itself.
std::map<std::string, std::string> RuntimeVariables(const Allowances& allowed);

// Sets the device's runtime_variables to those that its worker gets, and its
// runtime_digest from those that can change code, limits or times there.
void RecordRuntimeVariables(const std::map<std::string, std::string>& variables,
                            v1::Device& device);

}  // namespace clharvest
