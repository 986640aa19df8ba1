#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace clharvest {

// Returns text such as "120/500 launches, 4.0/s, 1 min 35 s left". A total of 0
// means that it is unknown.
std::string ProgressText(int64_t done, int64_t total, double seconds,
                         std::string_view unit);

// Keeps a progress line on the terminal for as long as it lives.
class Progress {
 public:
  explicit Progress(std::string unit) : unit_(std::move(unit)) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void Update(int64_t done, int64_t total);

  // Ends the line with these words, such as "planning blur", until it is called
  // again.
  void ShowActivity(const std::string& activity);

 private:
  std::string unit_;
  std::string activity_;
  int64_t done_ = 0;
  int64_t total_ = 0;
  std::chrono::steady_clock::time_point start_ =
      std::chrono::steady_clock::now();
};

}  // namespace clharvest
