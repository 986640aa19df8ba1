// The proof of a clock, and the search for a size.

#include <cmath>
#include <functional>

#include "driver/judging/clock_rules.h"
#include "driver/judging/size_search.h"
#include "tests/support/testing.h"

namespace clharvest {
namespace {

// A kernel of 1 ms, a pause of 5 ms and an empty kernel. The host loses
// `lag_ns` around each, and `clock` turns true time into the device's.
std::string Fault(const std::function<int64_t(int64_t)>& clock,
                  int64_t lag_ns = 20'000) {
  int64_t now = 1'000'000'000;
  const auto run = [&](int64_t length_ns) {
    WatchedCommand command{.before_ns = now};
    command.device.start = static_cast<uint64_t>(clock(now += lag_ns));
    command.device.end = static_cast<uint64_t>(clock(now += length_ns));
    command.after_ns = now += lag_ns;
    return command;
  };
  const WatchedCommand first = run(1'000'000);
  now += 5'000'000;
  return FaultOfClock(first, run(0), 1600);
}

TEST(ClockProof, PassesATrueClockHoweverBusyTheHost) {
  for (const int64_t lag_ns : {0, 20'000, 500'000'000}) {
    EXPECT_EQ(Fault([](int64_t t) { return t + 12345; }, lag_ns), "");
    EXPECT_EQ(Fault([](int64_t t) { return t / 1000 * 1000; }, lag_ns), "");
  }
}

TEST(ClockProof, FailsAClockThatStandsOrHasAnotherRate) {
  EXPECT_THAT(Fault([](int64_t) { return 0; }), HasSubstr("missing"));
  EXPECT_THAT(Fault([](int64_t) { return 2; }), HasSubstr("it gave 1 ns"));
  EXPECT_THAT(Fault([](int64_t t) { return t * 2; }), HasSubstr("it gave 2"));
  EXPECT_THAT(Fault([](int64_t t) { return t / 10 * 9; }),
              HasSubstr("across a pause of 5"));
}

TEST(ClockProof, TickIsWhatAllTimesShare) {
  EXPECT_EQ(TickOf({{5, 101}, {7, 7}, {1000, 1160}, {9, 3}}), 32);
  EXPECT_EQ(TickOf({}), 1);
  // Intel's GPUs count at 19.2 MHz.
  std::vector<Timestamps> coarse;
  std::vector<Timestamps> fine;
  for (uint64_t i = 1; i <= 32; ++i) {
    coarse.push_back({i * 625 / 12, (100 + 4 * i + i % 3) * 625 / 12});
    fine.push_back({1, 5000 + i * i * 37 % 1009});
  }
  EXPECT_EQ(TickOf(coarse), 52);
  EXPECT_EQ(TickOf(fine), 1);
}

// A kernel's time at a size on one device, or 0 if it fails there.
using TimeAtSize = std::function<double(double)>;
constexpr int64_t kFloorNs = 5000;

int64_t Search(const std::vector<TimeAtSize>& devices, int64_t group = 128) {
  SizeSearch search(group, 1e9);
  while (!search.is_over()) {
    std::vector<std::optional<worker::Measured>> seen;
    for (const TimeAtSize& device : devices) {
      std::optional<worker::Measured>& measured = seen.emplace_back();
      const auto ns =
          static_cast<int64_t>(device(static_cast<double>(search.size())));
      if (ns == 0) continue;
      measured.emplace().set_median_ns(kFloorNs + ns);
      measured->set_run_ns(kFloorNs + ns);
      measured->set_launch_floor_ns(kFloorNs);
    }
    search.Learn(seen);
  }
  return search.size();
}

TEST(SizeSearch, FindsTheFirstDoublingThatFillsEveryDevice) {
  const TimeAtSize cpu = [](double size) { return size; };
  const TimeAtSize gpu = [](double size) { return size / 100; };
  EXPECT_EQ(Search({cpu}), 1 << 18);
  EXPECT_EQ(Search({cpu, gpu}), 1 << 24);
  EXPECT_EQ(Search({cpu}, 96), 96 << 11);
  EXPECT_EQ(Search({[](double size) { return size * size / 1e4; }}), 1 << 16);
  EXPECT_EQ(Search({[](double) { return 1e6; }}), 1024);
}

TEST(SizeSearch, StopsShortOfWhatFailsOrIsTooSlow) {
  const TimeAtSize gpu = [](double size) { return size / 100; };
  for (const int64_t most : {1024, 2048, 4096, 8192, 1 << 20}) {
    const TimeAtSize small = [&](double size) {
      return size > static_cast<double>(most) ? 0 : 1;
    };
    EXPECT_EQ(Search({gpu, small}), most);
  }
  EXPECT_EQ(Search({gpu, [](double size) { return size * 1e4; }}), 1 << 16);
}

TEST(SizeSearch, PassesOverADeviceThatNeverTimesTheKernel) {
  const TimeAtSize never = [](double) { return 0; };
  EXPECT_EQ(Search({never, [](double size) { return size; }}), 1 << 18);
  EXPECT_EQ(Search({never}), 1024);
}

}  // namespace
}  // namespace clharvest
