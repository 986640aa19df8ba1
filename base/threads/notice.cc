#include "base/threads/notice.h"

namespace clharvest {

void NoticeBoard::Post(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  DropOld();
  const bool is_new =
      posted_.insert_or_assign(text, std::chrono::steady_clock::now()).second;
  if (is_new && first_posted_) first_posted_(text);
}

std::vector<std::string> NoticeBoard::Current() {
  const std::scoped_lock lock(mutex_);
  DropOld();
  std::vector<std::string> texts;
  texts.reserve(posted_.size());
  for (const auto& [text, time] : posted_) texts.push_back(text);
  return texts;
}

void NoticeBoard::DropOld() {
  std::erase_if(posted_, [](const auto& entry) {
    return std::chrono::steady_clock::now() - entry.second > 2 * kRepeatEvery;
  });
}

}  // namespace clharvest
