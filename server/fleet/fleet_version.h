// Tells whether two processes of a fleet understand each other's messages.
#pragma once

#include <string>

#include "base/status.h"
#include "google/protobuf/message.h"

namespace clharvest {

// Returns the release's number with a digest of the fleet's message types and
// of the planner's version, such as "0.2.0+5f1c09ab". So two builds between
// releases differ too, if it matters.
std::string FleetVersion();

// Fails, naming both, unless `theirs` is FleetVersion().
Status CheckFleetVersion(const std::string& theirs);

// Fails if the message holds, at any depth, a field or an enum's value that
// this build does not know. The failure names it, as in
// "findings.result.outcome".
Status CheckAllIsKnown(const google::protobuf::Message& message);

}  // namespace clharvest
