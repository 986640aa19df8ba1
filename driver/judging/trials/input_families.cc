#include "driver/judging/trials/input_families.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/launch/buffer_content.h"
#include "model/launch/scalar_type.h"

namespace clharvest {
namespace {

// This is near a float's overflow, with room for a candidate to add a thousand
// such numbers before it scales them.
constexpr double kHuge = 1e35;
constexpr double kTiny = 1e-30;
// It is cut to the greatest number of each integer type.
constexpr double kAnyInteger = 0x1p52;
// A constant beyond this is a sentinel, on which arithmetic may overflow.
constexpr double kLargestOrdinary = 1e4;

NumberPattern Between(double low, double high) { return {{low, high}}; }
NumberPattern Within(double bound) { return Between(-bound, bound); }
NumberPattern OneOf(std::vector<double> numbers) {
  return {std::move(numbers), true};
}

// From 0.001 to 1,000. None is round, so no sum of them is exact.
NumberPattern MixedMagnitudes(bool has_signs) {
  constexpr int kCount = 47;
  std::vector<double> numbers;
  for (int i = 0; i < kCount; ++i) {
    const double size = i == 0 ? 1.03e-3 : std::abs(numbers.back()) * 1.35;
    numbers.push_back(has_signs && i % 2 == 1 ? -size : size);
  }
  return OneOf(numbers);
}

// The patterns are written for float. The other types reach their own limits.
double Stretched(v1::ScalarType type, double number) {
  const double size = std::abs(number);
  if (size == 0) return 0;
  if (type == v1::SCALAR_TYPE_HALF)
    return std::copysign(std::clamp(size, 1e-3, 6e3), number);
  if (type == v1::SCALAR_TYPE_DOUBLE && size >= kHuge / 100 && size <= kHuge)
    return number * 1e270;
  return type == v1::SCALAR_TYPE_DOUBLE && size == kTiny ? number * 1e-270
                                                         : number;
}

std::vector<double> NumbersFor(v1::ScalarType type,
                               const NumberPattern& pattern) {
  std::vector<double> numbers;
  for (const double number : pattern.numbers) {
    // A share of kAnyInteger is that share of the type's range.
    const double scaled =
        !IsFloat(type) && std::abs(number) >= kAnyInteger / 2
            ? number / kAnyInteger * std::min(HighestOf(type), kAnyInteger)
            : number;
    numbers.push_back(HeldBy(type, Stretched(type, scaled)));
  }
  return numbers;
}

std::vector<NumberPattern> LadderAround(const std::set<double>& constants,
                                        bool are_floats) {
  std::vector<double> numbers;
  for (const double constant : constants) {
    const double step = !are_floats     ? 1
                        : constant == 0 ? 0.01
                                        : std::abs(constant) / 1000;
    // The constant may be compared with a multiple of the input.
    numbers.insert(numbers.end(),
                   {constant, constant, constant - step, constant + step,
                    constant / 2, constant * 2});
  }
  std::erase_if(numbers, [](double number) { return !std::isfinite(number); });
  std::vector<NumberPattern> ladder;
  const auto add_rung = [&] {
    if (!numbers.empty() &&
        (ladder.empty() || ladder.back().numbers != numbers))
      ladder.push_back(OneOf(numbers));
  };
  add_rung();
  std::erase_if(numbers, [](double number) {
    return std::abs(number) > kLargestOrdinary;
  });
  add_rung();
  std::erase_if(numbers, [](double number) { return number <= 0; });
  add_rung();
  return ladder;
}

}  // namespace

const std::vector<InputFamily>& InputFamilies() {
  // exp() of a float overflows above 88, and is 0 below -104.
  static const std::vector<InputFamily> families = {
      {.name = "signs",
       .floats = {Within(2), Within(1)},
       .integers = {Within(1000), Within(8)},
       .changes_values = true,
       .may_steer = true},
      {.name = "negatives",
       .floats = {Between(-3, -0.01)},
       .integers = {Between(-100, -1)}},
      {.name = "zeros",
       .floats = {OneOf({0, 0, 0, 0.37, 0.81})},
       .integers = {OneOf({0, 0, 0, 1, 7})},
       .may_steer = true},
      {.name = "zeros", .floats = {OneOf({0})}, .integers = {OneOf({0})}},
      {.name = "ties",
       .floats = {OneOf({-2.5, -1.5, -1, -0.5, 0.5, 1, 1.5, 2.5}),
                  OneOf({0.25, 0.5, 1})},
       .integers = {Between(0, 3), Between(1, 3)},
       .changes_values = true,
       .may_steer = true},
      {.name = "large",
       .floats = {Within(200), Within(20)},
       .integers = {Within(30000)}},
      {.name = "large",
       .floats = {Between(2, 200), Between(2, 20)},
       .integers = {Between(0, 30000), Between(0, 300)},
       .changes_values = true},
      {.name = "large", .floats = {Between(-200, -110), Between(-20, -10)}},
      {.name = "tiny",
       .floats = {Within(kTiny), Within(1e-15), Within(1e-6),
                  Between(1e-16, 1e-15), Between(1e-7, 1e-6)},
       .is_extreme = true},
      {.name = "mixed magnitudes",
       .floats = {MixedMagnitudes(true), MixedMagnitudes(false)}},
      {.name = "near overflow",
       .floats = {Within(kHuge), Within(1e17), Within(1e8)},
       .integers = {Within(kAnyInteger), Within(0x1p20)},
       .is_extreme = true},
      {.name = "near overflow",
       .floats = {Between(kHuge / 100, kHuge), Between(1e15, 1e17)},
       .integers = {Between(kAnyInteger / 2, kAnyInteger)},
       .is_extreme = true},
      {.name = "near overflow",
       .floats = {Between(-kHuge, -kHuge / 100), Between(-1e17, -1e15)},
       .integers = {Between(-kAnyInteger, -kAnyInteger / 2)},
       .is_extreme = true},
  };
  return families;
}

InputFamily FamilyAround(const std::set<double>& constants) {
  return {.name = kConstantsFamily,
          .floats = LadderAround(constants, true),
          .integers = LadderAround(constants, false),
          .may_steer = true};
}

std::set<double> ConstantsOf(const std::vector<KernelInput>& inputs,
                             const v1::LaunchPlan& plan) {
  // Each thins out the others.
  constexpr size_t kMostConstants = 32;
  std::set<double> constants;
  const auto add = [&](double number) {
    if (std::isfinite(number) && constants.size() < kMostConstants)
      constants.insert(number);
  };
  for (const KernelInput& input : inputs) {
    if (!input.is_value)
      std::for_each(input.use.thresholds().begin(),
                    input.use.thresholds().end(), add);
  }
  for (const KernelInput& input : inputs) {
    if (input.is_value && !input.steers()) add(ValueOf(plan, input));
  }
  return constants;
}

bool DrawInput(const KernelInput& input, const NumberPattern& pattern,
               v1::LaunchPlan& plan) {
  const std::vector<double> numbers =
      NumbersFor(input.field.scalar_type(), pattern);
  if (!pattern.is_list && numbers[0] >= numbers[1]) return false;
  if (input.is_value) {
    const uint64_t stream = std::accumulate(
        input.name.begin(), input.name.end(),
        static_cast<uint64_t>(plan.seed()), [](uint64_t mixed, char letter) {
          return RandomDraw(mixed, static_cast<uint8_t>(letter));
        });
    const double share = static_cast<double>(stream >> 11) * 0x1p-53;
    SetValue(input,
             pattern.is_list ? numbers[stream % numbers.size()]
                             : numbers[0] + share * (numbers[1] - numbers[0]),
             plan);
    return true;
  }
  v1::Fill fill;
  if (pattern.is_list) {
    for (const double number : numbers)
      fill.mutable_one_of()->add_numbers(fmt::format("{}", number));
  } else {
    fill.mutable_uniform()->set_low(numbers[0]);
    fill.mutable_uniform()->set_high(numbers[1]);
  }
  SetFill(input, std::move(fill), plan);
  return true;
}

std::vector<double> OtherBranches(const KernelInput& input, double value) {
  std::vector<double> numbers;
  for (const double threshold : input.use.thresholds()) {
    const double step = input.is_float() ? std::abs(threshold) / 2 + 0.25 : 1;
    for (const double number :
         {threshold, threshold + step, threshold - step}) {
      const double held = HeldBy(input.field.scalar_type(), number);
      if (held != value && std::ranges::count(numbers, held) == 0)
        numbers.push_back(held);
    }
  }
  return numbers;
}

}  // namespace clharvest
