// absl::Status reports our own failures. A kernel's crash or timeout is an
// outcome, which is data and never a Status.
#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <fmt/core.h>

#include <string>
#include <system_error>
#include <utility>

namespace clharvest {

using absl::OkStatus;
using absl::Status;
using absl::StatusOr;

// Makes a status with one code from a format string.
template <absl::StatusCode kCode>
struct ErrorFactory {
  template <typename... Args>
  Status operator()(fmt::format_string<Args...> format, Args&&... args) const {
    return {kCode, fmt::format(format, std::forward<Args>(args)...)};
  }
};

// NOLINTBEGIN(readability-identifier-naming): these are called as functions.
inline constexpr ErrorFactory<absl::StatusCode::kCancelled> Cancelled;
inline constexpr ErrorFactory<absl::StatusCode::kDataLoss> DataLoss;
inline constexpr ErrorFactory<absl::StatusCode::kFailedPrecondition>
    FailedPrecondition;
inline constexpr ErrorFactory<absl::StatusCode::kInternal> Internal;
inline constexpr ErrorFactory<absl::StatusCode::kInvalidArgument>
    InvalidArgument;
inline constexpr ErrorFactory<absl::StatusCode::kNotFound> NotFound;
inline constexpr ErrorFactory<absl::StatusCode::kResourceExhausted>
    ResourceExhausted;
inline constexpr ErrorFactory<absl::StatusCode::kUnavailable> Unavailable;
// NOLINTEND(readability-identifier-naming)

inline std::string MessageOf(const Status& status) {
  return std::string(status.message());
}

// Returns the same failure, as "context: message".
inline Status Annotate(const Status& status, const std::string& context) {
  return {status.code(), context + ": " + MessageOf(status)};
}

inline std::string ErrnoText(int error) {
  return std::generic_category().message(error);
}

}  // namespace clharvest

#define CLHARVEST_PASTE_(a, b) a##b
#define CLHARVEST_PASTE(a, b) CLHARVEST_PASTE_(a, b)
#define CLHARVEST_UNIQUE_NAME CLHARVEST_PASTE(status_, __COUNTER__)

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are declared.
#define CLHARVEST_RETURN_IF_ERROR(status, ...)                              \
  do {                                                                      \
    if (::absl::Status status = (__VA_ARGS__); !status.ok()) return status; \
  } while (false)

#define CLHARVEST_ASSIGN_OR_RETURN(status_or, target, ...) \
  auto status_or = (__VA_ARGS__);                          \
  if (!status_or.ok()) return status_or.status();          \
  target = *std::move(status_or)
// NOLINTEND(bugprone-macro-parentheses)

#define RETURN_IF_ERROR(...) \
  CLHARVEST_RETURN_IF_ERROR(CLHARVEST_UNIQUE_NAME, __VA_ARGS__)

#define ASSIGN_OR_RETURN(target, ...) \
  CLHARVEST_ASSIGN_OR_RETURN(CLHARVEST_UNIQUE_NAME, target, __VA_ARGS__)
