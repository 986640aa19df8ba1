// The planner, from facts to a plan. Its simulator here is a few lines of C++
// for each kernel.

#include "driver/planner/planner.h"

#include <functional>

#include "driver/planner/recipe.h"
#include "model/launch/launch_spec.h"
#include "tests/support/testing.h"
#include "tests/support/text_proto.h"

namespace clharvest {
namespace {

constexpr int64_t kIntBytes = 4;

// The element of `a` that a work-item writes, if any. `id` is along dimension
// 0.
using ItemBody = std::function<std::optional<int64_t>(int64_t id, int64_t n)>;

// Runs `kernel void K(global int* a, int n)`, which has one store.
class OneStoreSimulator : public Simulator {
 public:
  OneStoreSimulator(const KernelFacts& facts, ItemBody body)
      : facts_(facts), body_(std::move(body)) {}

  Trace Run(const Trial& trial) override {
    const auto n =
        static_cast<int64_t>(BindingsOf(facts_, trial.plan).slot(1, {}).low);
    std::vector<Point> items = trial.units;
    for (int64_t id = 0; trial.units.empty() && id < trial.plan.global_shape(0);
         ++id)
      items.push_back({id, 0, 0});
    Trace trace = EmptyTrace(facts_);
    trace.output_hash = static_cast<uint64_t>(trial.inputs);
    for (const Point& item : items) {
      const std::optional<int64_t> index = body_(item[0], n);
      if (index && *index < 0) {
        trace.fault = {Fault::kStray, "it writes before a", item, 0};
        break;
      }
      ++trace.items;
      ++trace.instructions;
      trace.writers.push_back(index ? 1 : 0);
      if (!index) continue;
      ++trace.visitors[0];
      trace.changed_output = true;
      trace.extents[0] = std::max(trace.extents[0], (*index + 1) * kIntBytes);
    }
    return trace;
  }

 private:
  const KernelFacts& facts_;
  ItemBody body_;
};

class PlanOfOneStore : public testing::Test {
 protected:
  PlanOfOneStore() {
    *request.mutable_launch() = BindSpec({}, "K", request.signature()).value();
    facts = FactsOfSignature(request);
    facts.analysed = true;
    facts.uses[0].read = UseOfN().read = true;
    facts.sites.push_back(
        {.arguments = {0}, .end = facts.formulas.Unknown(1), .suspects = {1}});
  }

  Use& UseOfN() { return facts.uses[1]; }

  // As for `if (id + margin < n)`.
  void AddGuard(double margin) {
    Formulas& terms = facts.formulas;
    const TermId left = terms.Make(
        Op::kAdd, {terms.Make(Op::kGlobalId, {}, 0), terms.Constant(margin)});
    facts.guards.push_back(
        {terms.Make(Op::kSubtract, {left, terms.Make(Op::kSlot, {}, 1)})});
    UseOfN().branch = true;
  }

  worker::Planned Plan(const ItemBody& body, int64_t items = 256) {
    request.mutable_size()->set_global_size(items);
    OneStoreSimulator simulator(facts, body);
    return Planner(facts, simulator).Plan(request);
  }

  static std::string N(const worker::Planned& planned) {
    return planned.plan().arguments(1).fills(0).values().numbers(0);
  }
  static int64_t Length(const worker::Planned& planned) {
    return planned.plan().arguments(0).elements();
  }

  worker::PlanRequest request = FromText<worker::PlanRequest>(R"(
      kernel_name: "K" inputs: INPUTS_AUTO max_launch_bytes: 1073741824
      size { global_size: 256 local_size: 64 }
      signature {
        dimensions: 1
        arguments { name: "a" kind: GLOBAL scalar_type: SCALAR_TYPE_INT lanes: 1 }
        arguments { name: "n" kind: VALUE scalar_type: SCALAR_TYPE_INT lanes: 1 }
      })");
  KernelFacts facts;
};

std::optional<int64_t> BehindAGuard(int64_t id, int64_t n) {
  return id + 2 < n ? std::optional(id + 2) : std::nullopt;
}

// Runs a kernel that never ends.
class EndlessSimulator : public Simulator {
 public:
  explicit EndlessSimulator(const KernelFacts& facts) : facts_(facts) {}

  Trace Run(const Trial& trial) override {
    Trace trace = EmptyTrace(facts_);
    trace.over_budget = true;
    trace.instructions = std::min(trial.unit_budget, trial.limit);
    instructions_ += trace.instructions;
    return trace;
  }

  int64_t instructions() const { return instructions_; }

 private:
  const KernelFacts& facts_;
  int64_t instructions_ = 0;
};

TEST_F(PlanOfOneStore, GivesUpOnAnEndlessKernelOnceForAllLargeSizes) {
  facts.cooperative = UseOfN().loop_bound = true;
  EndlessSimulator simulator(facts);
  Planner planner(facts, simulator);
  for (const int64_t items : {4096, 65536, 1048576}) {
    request.mutable_size()->set_global_size(items);
    const worker::Planned planned = planner.Plan(request);
    EXPECT_THAT(planned.plan().check().notes(),
                ElementsAre(HasSubstr("runs too long")));
    EXPECT_EQ(Length(planned), items);
    EXPECT_LE(simulator.instructions(), 25'000'000);
  }
}

TEST_F(PlanOfOneStore, GivesABoundTheLeastValueThatAdmitsEveryWorkItem) {
  AddGuard(2);
  const worker::Planned planned = Plan(BehindAGuard);
  EXPECT_EQ(N(planned), "258");
  EXPECT_EQ(Length(planned), 258);
  EXPECT_EQ(planned.plan().check().candidates(), 2);
  EXPECT_EQ(planned.plan().check().checked_items(), 256);
  EXPECT_EQ(planned.plan().check().active_fraction(), 1);
}

TEST_F(PlanOfOneStore, ScalesToALargeSizeAndChecksASampleOfIt) {
  AddGuard(2);
  const worker::Planned planned = Plan(BehindAGuard, 1 << 20);
  EXPECT_EQ(N(planned), "1048578");
  EXPECT_EQ(Length(planned), 1048578);
  EXPECT_THAT(planned.plan().check().checked_items(),
              AllOf(testing::Gt(100), testing::Lt(1000)));
}

TEST_F(PlanOfOneStore, SearchesPastAFirstGuessThatStrays) {
  UseOfN().address = true;
  const worker::Planned planned =
      Plan([](int64_t id, int64_t n) { return n - 1 - id; });
  EXPECT_EQ(planned.plan().check().invalid_access(), "");
  EXPECT_EQ(N(planned), "256");
  EXPECT_EQ(Length(planned), 256);
}

TEST_F(PlanOfOneStore, TriesTheConstantsThatAnArgumentIsComparedWith) {
  UseOfN().branch = true;
  const ItemBody body = [](int64_t id, int64_t n) {
    return n == 777 ? std::optional(id) : std::nullopt;
  };
  EXPECT_EQ(Plan(body).plan().check().active_fraction(), 0);
  UseOfN().thresholds = {777};
  EXPECT_EQ(N(Plan(body)), "777");
}

TEST_F(PlanOfOneStore, PrefersNoIdleLaunchToAnInvalidOne) {
  UseOfN().branch = true;
  const worker::Planned planned = Plan([](int64_t /*id*/, int64_t n) {
    return n > 0 ? std::optional<int64_t>(-1) : std::nullopt;
  });
  EXPECT_EQ(planned.plan().check().invalid_access(), "it writes before a");
}

TEST_F(PlanOfOneStore, KeepsAValueThatALaunchFileGives) {
  AddGuard(2);
  *request.mutable_launch() =
      BindSpec(
          FromText<v1::LaunchSpec>(
              R"(arguments { name: "n" value { values { numbers: "66" } } })"),
          "K", request.signature())
          .value();
  const worker::Planned planned = Plan(BehindAGuard);
  EXPECT_EQ(N(planned), "66");
  EXPECT_EQ(Length(planned), 66);
  EXPECT_EQ(planned.plan().check().active_fraction(), 0.25);
}

TEST_F(PlanOfOneStore, SaysWhenTheBuffersPassTheLimitOnBytes) {
  request.set_max_launch_bytes(256 * kIntBytes - 1);
  EXPECT_TRUE(Plan([](int64_t id, int64_t /*n*/) { return id; }).too_large());
}

TEST_F(PlanOfOneStore, DoesNotDependOnWhatWasPlannedBefore) {
  AddGuard(2);
  const std::string alone = Plan(BehindAGuard, 1 << 16).DebugString();
  OneStoreSimulator simulator(facts, BehindAGuard);
  Planner planner(facts, simulator);
  for (const int64_t items : {64, 1 << 20, 1 << 16}) {
    request.mutable_size()->set_global_size(items);
    EXPECT_EQ(planner.Plan(request).DebugString() == alone, items == 1 << 16);
  }
}

TEST_F(PlanOfOneStore, IsAGuessWithItsReasonWhereNothingCanCheckIt) {
  facts.analysed = false;
  const worker::Planned planned = PlanUnchecked(facts, request, "no checker");
  EXPECT_EQ(N(planned), "256");
  EXPECT_EQ(Length(planned), 256);
  EXPECT_THAT(planned.plan().check().notes(),
              ElementsAre("not checked: no checker"));
}

TEST(ShapeRule, GivesTheNearestToASquareThatTheGroupsDivide) {
  const Shape shape = ApplyRule({}, {1024, 128, 2}).value_or(Shape());
  EXPECT_THAT(shape.global, ElementsAre(32, 32, 1));
  EXPECT_THAT(shape.local, ElementsAre(16, 8, 1));
  EXPECT_FALSE(ApplyRule({}, {1000, 128, 2}));
}

TEST(ShapeRule, GivesOneRangeForEverySizeOfGroup) {
  for (const int64_t group : {1, 12, 48, 64, 96, 256})
    EXPECT_THAT(ApplyRule({}, {3072, group, 2}).value_or(Shape()).global,
                ElementsAre(48, 64, 1));
}

}  // namespace
}  // namespace clharvest
