// What every test includes: GoogleTest, its matchers, and ours for statuses.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "base/status.h"

namespace clharvest {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

// "INVALID_ARGUMENT: the message", or "OK".
inline std::string Failure(const Status& status) { return status.ToString(); }

template <typename T>
std::string Failure(const StatusOr<T>& result) {
  return Failure(result.status());
}

}  // namespace clharvest
