#include "features/worker/macros/near_names.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <array>

namespace clharvest {
namespace {

constexpr size_t kShortestName = 4;

// Whether both letters name an axis or a matrix of one set.
bool AreAxes(char a, char b) {
  const std::array<llvm::StringRef, 4> sets = {"xyz", "mnk", "abc", "wh"};
  return llvm::any_of(sets, [&](llvm::StringRef set) {
    return set.contains(llvm::toLower(a)) && set.contains(llvm::toLower(b));
  });
}

bool IsOneLetterFrom(llvm::StringRef a, llvm::StringRef b) {
  if (std::min(a.size(), b.size()) < kShortestName) return false;
  char before = '_';
  for (; !a.empty() && !b.empty() && a.front() == b.front();
       a = a.drop_front(), b = b.drop_front())
    before = a.front();
  char after = '_';
  for (; !a.empty() && !b.empty() && a.back() == b.back();
       a = a.drop_back(), b = b.drop_back())
    after = a.back();
  if (llvm::any_of(a.str() + b.str(), llvm::isDigit)) return false;
  if (a.size() == 1 && b.size() == 1)
    return after != '_' || (before != '_' && !AreAxes(a[0], b[0]));
  return a.size() + b.size() == 1 ||
         (a.size() == 2 && b.size() == 2 && a[0] == b[1] && a[1] == b[0]);
}

}  // namespace

std::optional<std::string> NameMeant(const std::string& name,
                                     const std::set<std::string>& declared) {
  for (const std::string& other : declared) {
    if (IsOneLetterFrom(name, other)) return other;
  }
  return std::nullopt;
}

}  // namespace clharvest
