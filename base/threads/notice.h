#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace clharvest {

// Tells whoever runs the process what it is waiting for. Any thread may call
// it.
using Notice = std::function<void(const std::string&)>;

// Holds the notices of the waits that are in progress. A waiter repeats its
// notice, and `first_posted` is called only when the notice is not on the board
// yet. Thread-safe.
class NoticeBoard {
 public:
  // A notice that is repeated this often stays on the board.
  static constexpr std::chrono::seconds kRepeatEvery{3};

  // `first_posted` may be empty.
  explicit NoticeBoard(Notice first_posted)
      : first_posted_(std::move(first_posted)) {}

  void Post(const std::string& text);
  Notice Poster() { return std::bind_front(&NoticeBoard::Post, this); }

  std::vector<std::string> Current();

 private:
  void DropOld();

  Notice first_posted_;
  std::mutex mutex_;
  std::map<std::string, std::chrono::steady_clock::time_point> posted_;
};

}  // namespace clharvest
