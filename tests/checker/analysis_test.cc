// The kernel analysis, from IR to facts.

#include "driver/analysis/analysis.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>

#include "tests/support/testing.h"
#include "tests/support/text_proto.h"

namespace clharvest {
namespace {

// Analyses bodies of `kernel void K(global int* out, global int* in, int n)`.
// Each starts with the work-item's id in %id.
class FactsOfIr : public testing::Test {
 protected:
  enum SlotNumber { kOut, kIn, kN };

  Status Load(const std::string& body) {
    llvm::SMDiagnostic error;
    module = llvm::parseAssemblyString(R"(
        declare i64 @_Z13get_global_idj(i32) readnone
        declare void @_Z7barrierj(i32)
        define void @K(i32 addrspace(1)* %out, i32 addrspace(1)* %in, i32 %n) {
        entry:
          %wide_id = call i64 @_Z13get_global_idj(i32 0)
          %id = trunc i64 %wide_id to i32
        )" + body + "ret void\n}",
                                       error, context);
    if (module == nullptr)
      return InvalidArgument("{}", error.getMessage().str());
    ASSIGN_OR_RETURN(analysis,
                     Analyse(*module->getFunction("K"), request, true));
    return OkStatus();
  }

  // `out[index] = value`.
  static std::string Store(const std::string& index,
                           const std::string& value = "0") {
    return fmt::format(
        "%to = getelementptr i32, i32 addrspace(1)* %out, i32 {}\n"
        "store i32 {}, i32 addrspace(1)* %to\n",
        index, value);
  }

  // `%loaded = in[id]`.
  static std::string LoadOwn() {
    return "%from = getelementptr i32, i32 addrspace(1)* %in, i32 %id\n"
           "%loaded = load i32, i32 addrspace(1)* %from\n";
  }

  // `if (%test) out[id] = 0`.
  static std::string StoreIfTest() {
    return "br i1 %test, label %then, label %end\nthen:\n" + Store("%id") +
           "br label %end\nend:\n";
  }

  // Over 64 work-items, or for one of them. Memory holds 0 to 9.
  Interval Evaluate(TermId term, double n,
                    std::optional<Point> item = std::nullopt) const {
    return facts.formulas.Evaluate(
        term, {{1, {64, 1, 1}, {8, 1, 1}},
               item,
               [&](size_t slot, Interval /*offsets*/) {
                 return slot == kN ? Interval::Of(n) : Interval{0, 9};
               }});
  }

  worker::PlanRequest request = FromText<worker::PlanRequest>(R"(signature {
      arguments { kind: GLOBAL scalar_type: SCALAR_TYPE_INT lanes: 1 }
      arguments { kind: GLOBAL scalar_type: SCALAR_TYPE_INT lanes: 1 }
      arguments { kind: VALUE scalar_type: SCALAR_TYPE_INT lanes: 1 }
  })");
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module;
  Analysis analysis;
  const KernelFacts& facts = analysis.facts;
};

TEST_F(FactsOfIr, PlainDataSteersNothing) {
  ASSERT_EQ(Failure(Load(LoadOwn() + "%sum = add i32 %loaded, %n\n" +
                         Store("%id", "%sum"))),
            "OK");
  for (const size_t slot : {kIn, kN}) {
    EXPECT_TRUE(facts.uses[slot].read);
    EXPECT_FALSE(facts.uses[slot].steers());
  }
  EXPECT_FALSE(facts.uses[kOut].read);
  EXPECT_FALSE(facts.cooperative);
  EXPECT_THAT(analysis.written, ElementsAre(true, false, false));
}

TEST_F(FactsOfIr, ComparisonWithAnIdIsAGuardThatTurnsAtItsBound) {
  ASSERT_EQ(Failure(Load("%test = icmp sle i32 %id, %n\n" + StoreIfTest())),
            "OK");
  ASSERT_THAT(facts.guards, SizeIs(1));
  EXPECT_LT(Evaluate(facts.guards[0].excess, 10, Point{10, 0, 0}).high, 0);
  EXPECT_GE(Evaluate(facts.guards[0].excess, 10, Point{11, 0, 0}).low, 0);
  EXPECT_TRUE(facts.uses[kN].branch);
  EXPECT_THAT(facts.sites.at(0).suspects, ElementsAre(kN));
}

TEST_F(FactsOfIr, ComparisonWithAConstantIsNoGuardButIsRemembered) {
  ASSERT_EQ(Failure(Load("%test = icmp eq i32 %n, 777\n" + StoreIfTest())),
            "OK");
  EXPECT_THAT(facts.guards, IsEmpty());
  EXPECT_THAT(facts.uses[kN].thresholds, ElementsAre(777));
}

TEST_F(FactsOfIr, FactorOfAnIdIsAStrideAndDecidesWhereTheAccessEnds) {
  ASSERT_EQ(Failure(Load("%row = mul i32 %id, %n\n" + Store("%row"))), "OK");
  EXPECT_TRUE(facts.uses[kN].address);
  EXPECT_EQ(facts.uses[kN].strides_ids, 1);
  const Site& site = facts.sites.at(0);
  EXPECT_THAT(site.arguments, ElementsAre(0));
  EXPECT_FALSE(site.irregular);
  EXPECT_EQ(Evaluate(site.end, 5).high, 4 * (63 * 5 + 1));
}

TEST_F(FactsOfIr, DivisorOfAnIdIsAWidth) {
  ASSERT_EQ(Failure(Load("%column = srem i32 %id, %n\n" + Store("%column"))),
            "OK");
  EXPECT_TRUE(facts.uses[kN].divisor);
  EXPECT_TRUE(facts.uses[kN].splits_id);
  EXPECT_EQ(Evaluate(facts.sites.at(0).end, 8).high, 4 * 8);
}

TEST_F(FactsOfIr, LoadedIndexMakesAnIrregularAccess) {
  ASSERT_EQ(Failure(Load(LoadOwn() + Store("%loaded"))), "OK");
  EXPECT_TRUE(facts.uses[kIn].address);
  ASSERT_THAT(facts.sites, SizeIs(2));
  EXPECT_FALSE(facts.sites[0].irregular);
  EXPECT_TRUE(facts.sites[1].irregular);
  EXPECT_EQ(Evaluate(facts.sites[1].end, 0).high, 4 * 10);
}

TEST_F(FactsOfIr, LoopsLimitBoundsItsAccesses) {
  ASSERT_EQ(Failure(Load(R"(
        br label %head
      head:
        %i = phi i32 [0, %entry], [%next, %body]
        %more = icmp slt i32 %i, %n
        br i1 %more, label %body, label %end
      body:
      )" + Store("%i") + R"(
        %next = add i32 %i, 1
        br label %head
      end:
      )")),
            "OK");
  EXPECT_TRUE(facts.uses[kN].loop_bound);
  EXPECT_FALSE(facts.uses[kN].loop_start);
  EXPECT_EQ(Evaluate(facts.sites.at(0).end, 16).high, 4 * 16);
}

TEST_F(FactsOfIr, BarrierMakesGroupsCooperateAndIdsGiveTheDimensions) {
  ASSERT_EQ(Failure(Load("%y = call i64 @_Z13get_global_idj(i32 1)\n%row = "
                         "trunc i64 %y to i32\n"
                         "call void @_Z7barrierj(i32 1)\n" +
                         Store("%row"))),
            "OK");
  EXPECT_TRUE(facts.cooperative);
  EXPECT_EQ(facts.signature.dimensions(), 2);
}

TEST_F(FactsOfIr, LoadThatNothingNeedsIsUnused) {
  ASSERT_EQ(Failure(Load(LoadOwn() + Store("%id"))), "OK");
  std::vector<std::string> unused;
  unused.reserve(analysis.unused.size());
  for (const llvm::Instruction* instruction : analysis.unused)
    unused.push_back(instruction->getName().str());
  EXPECT_THAT(unused, testing::UnorderedElementsAre("from", "loaded"));
}

TEST_F(FactsOfIr, AreRefusedForAnotherSignature) {
  request.mutable_signature()->mutable_arguments(kN)->set_scalar_type(
      v1::SCALAR_TYPE_LONG);
  EXPECT_THAT(Failure(Load(Store("%id"))), HasSubstr("other arguments"));
}

}  // namespace
}  // namespace clharvest
