// The rules by which two accesses to one byte are a data race.

#include "driver/checker/memory/shadow.h"

#include "tests/support/testing.h"

namespace clharvest {
namespace {

// The byte at one address, which holds 'a' at first.
class OneByte : public testing::Test {
 protected:
  // These return whether the access races.
  bool Read(uint32_t item) {
    return shadow.Read({kAddress, 1, item}).has_value();
  }
  bool Write(uint32_t item, char value) {
    const char before = std::exchange(content, value);
    return shadow.Write({kAddress, 1, item}, &before, &value).has_value();
  }
  bool Atomic(uint32_t item) {
    return shadow.Write({kAddress, 1, item}, &content, nullptr).has_value();
  }

  static constexpr uint64_t kAddress = 100;
  Shadow shadow;
  char content = 'a';
};

TEST_F(OneByte, MayBeReadByAllButThenWrittenByNone) {
  EXPECT_FALSE(Read(0));
  EXPECT_FALSE(Read(1));
  EXPECT_TRUE(Write(1, 'b'));
}

TEST_F(OneByte, MayBeReadAndWrittenByOneWorkItem) {
  EXPECT_FALSE(Read(0));
  EXPECT_FALSE(Write(0, 'b'));
  EXPECT_FALSE(Read(0));
  EXPECT_TRUE(Read(1));
}

TEST_F(OneByte, MayBeWrittenBySeveralOnlyWithOneValue) {
  EXPECT_FALSE(Write(0, 'b'));
  EXPECT_FALSE(Write(1, 'b'));
  EXPECT_TRUE(Write(2, 'c'));
}

TEST_F(OneByte, TakesAtomicsFromAllButNoPlainAccessBesideThem) {
  EXPECT_FALSE(Atomic(0));
  EXPECT_FALSE(Atomic(1));
  EXPECT_TRUE(Read(2));
}

TEST_F(OneByte, IsOrderedByABarrierWithinAGroupOnly) {
  EXPECT_FALSE(Write(0, 'b'));
  shadow.Barrier();
  EXPECT_FALSE(Read(1));
  shadow.BeginGroup(8);
  shadow.Barrier();
  EXPECT_TRUE(Read(8));
}

}  // namespace
}  // namespace clharvest
