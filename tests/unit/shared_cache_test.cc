#include "base/threads/shared_cache.h"

#include "tests/support/testing.h"

namespace clharvest {
namespace {

TEST(SharedCache, DropsWhatWasUsedLongestAgo) {
  SharedCache<int> cache(10);
  cache.Add("a", 1, 4);
  const std::shared_ptr<const int> held = cache.Add("b", 2, 4);
  cache.Find("a");
  cache.Add("c", 3, 4);
  EXPECT_THAT(cache.Find("a"), testing::Pointee(1));
  EXPECT_EQ(cache.Find("b"), nullptr);
  EXPECT_THAT(cache.Find("c"), testing::Pointee(3));
  EXPECT_EQ(*held, 2);
}

TEST(SharedCache, ReturnsAValueThatIsTooLargeToKeep) {
  SharedCache<int> cache(10);
  EXPECT_THAT(cache.Add("a", 1, 11), testing::Pointee(1));
  EXPECT_EQ(cache.Find("a"), nullptr);
}

}  // namespace
}  // namespace clharvest
