// Which of a runtime's environment variables are part of a result's key.
#pragma once

#include <map>
#include <string>

#include "clharvest/v1/result.pb.h"

namespace clharvest {

// Sets the device's runtime_variables to those that its worker gets, and its
// runtime_digest from those that can change code, limits or times there.
void RecordRuntimeVariables(const std::map<std::string, std::string>& variables,
                            v1::Device& device);

}  // namespace clharvest
