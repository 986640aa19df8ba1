// Each of Autophase's features against its definition, on one small module.

#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>

#include "features/ir_spaces.h"
#include "features/worker/ir/ir_counts.h"
#include "tests/support/testing.h"

namespace clharvest {
namespace {

std::map<std::string, int64_t> CountsOfIr(const std::string& text) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic error;
  const auto module = llvm::parseAssemblyString(text, error, context);
  if (module == nullptr) throw std::invalid_argument(error.getMessage().str());
  return CountIr(*module);
}

// block  predecessors      successors       phis (arguments)  instructions
// entry  none              head             0                 3
// head   entry, latch      body, done       4 (8)             6
// body   head              left, right      0                 16
// left   body              join             0                 3
// right  body              join, latch,done 0                 2
// join   left, right       latch            1 (2)             3
// latch  right, join       head             0                 1
// done   head, right       none             0                 2
constexpr const char* kLoopIr = R"(
declare i32 @whole(i32)
declare float @real(float)

define void @loop(ptr %p, i32 %n) {
entry:
  %slot = alloca i32
  store i32 0, ptr %slot
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %j = phi i32 [ 1, %entry ], [ %j, %latch ]
  %k = phi i64 [ 1, %entry ], [ %k, %latch ]
  %l = phi i32 [ %n, %entry ], [ %l, %latch ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %next = add i32 %i, 1
  %wide = sext i32 %i to i64
  %at = getelementptr i32, ptr %p, i64 %wide
  %v = load i32, ptr %at
  %a = ashr i32 %v, 2
  %b = lshr i32 %a, %j
  %c = shl i32 %b, 3
  %d = and i32 %c, %l
  %e = or i32 %d, %v
  %f = xor i32 %e, -1
  %g = mul i32 %f, %f
  %h = sub i32 0, %g
  %low = trunc i32 %h to i1
  %back = zext i1 %low to i64
  %sum = add i64 %back, 7
  br i1 %low, label %left, label %right
left:
  %bits = bitcast i32 %v to float
  %r = call float @real(float %bits)
  br label %join
right:
  %w = call i32 @whole(i32 %v)
  switch i32 %w, label %join [ i32 5, label %latch
                               i32 6, label %done ]
join:
  %m = phi i32 [ %v, %left ], [ %w, %right ]
  %s = select i1 %low, i32 %m, i32 %v
  br label %latch
latch:
  br label %head
done:
  store i32 %i, ptr %p
  ret void
}

define void @three(i32 %x) {
entry:
  switch i32 %x, label %end [ i32 8, label %end
                              i32 9, label %end ]
end:
  ret void
})";

TEST(Autophase, EveryFeatureFollowsItsDefinition) {
  const std::vector<std::pair<std::string, int64_t>> expected = {
      {"BBNumArgsHi", 1},    // Blocks with more than 5 phi arguments: head.
      {"BBNumArgsLo", 1},    // With 1 to 5: join.
      {"onePred", 3},        // body, left, right.
      {"onePredOneSuc", 1},  // left.
      {"onePredTwoSuc", 1},  // body.
      {"oneSuccessor", 4},   // entry, left, join, latch.
      {"twoPred", 4},        // head, join, latch, done.
      {"twoPredOneSuc", 2},  // join, latch.
      {"twoEach", 1},        // head.
      {"twoSuccessor", 2},   // head, body.
      {"morePreds", 1},      // end, by three edges.
      {"BB03Phi", 1},        // join.
      {"BBHiPhi", 1},        // head.
      {"BBNoPhi", 8},
      {"BeginPhi", 2},  // Phis that start a block.
      {"BranchCount", 6},
      {"returnInt", 1},
      {"CriticalCount", 7},  // head to done, three from right, three to end.
      {"NumEdges", 14},
      {"const32Bit", 13},  // An alloca's count is an operand too.
      {"const64Bit", 2},
      {"numConstZeroes", 3},
      {"numConstOnes", 4},
      {"UncondBranches", 4},
      {"binaryConstArg", 6},
      {"NumAShrInst", 1},
      {"NumAddInst", 2},
      {"NumAllocaInst", 1},
      {"NumAndInst", 1},
      {"BlockMid", 1},  // From 15 to 500 instructions: body.
      {"BlockLow", 9},
      {"NumBitCastInst", 1},
      {"NumBrInst", 6},
      {"NumCallInst", 2},
      {"NumGetElementPtrInst", 1},
      {"NumICmpInst", 1},
      {"NumLShrInst", 1},
      {"NumLoadInst", 1},
      {"NumMulInst", 1},
      {"NumOrInst", 1},
      {"NumPHIInst", 5},
      {"NumRetInst", 2},
      {"NumSExtInst", 1},
      {"NumSelectInst", 1},
      {"NumShlInst", 1},
      {"NumStoreInst", 2},
      {"NumSubInst", 1},
      {"NumTruncInst", 1},
      {"NumXorInst", 1},
      {"NumZExtInst", 1},
      {"TotalBlocks", 10},
      {"TotalInsts", 38},
      {"TotalMemInst", 7},  // alloca, load, store, getelementptr and call.
      {"TotalFuncs", 2},    // Those that are not external.
      {"ArgsPhi", 10},
      {"testUnary", 6},  // alloca, load and the four casts.
  };
  std::map<std::string, int64_t> counts = CountsOfIr(kLoopIr);
  std::vector<std::pair<std::string, int64_t>> found;
  const v1::FeatureSpace space = IrSpaces().at(1).space;
  for (const std::string& name : space.columns())
    found.emplace_back(name, counts[name]);
  EXPECT_THAT(found, testing::ElementsAreArray(expected));
}

TEST(Autophase, BlockSizesSplitAt15And500) {
  for (const auto& [size, low, middle] :
       {std::tuple{14, 1, 0}, {15, 0, 1}, {500, 0, 1}, {501, 0, 0}}) {
    std::string text = "define void @f(i32 %x) {\n";
    for (int i = 1; i < size; ++i) text += "add i32 %x, %x\n";
    auto counts = CountsOfIr(text + "ret void\n}");
    EXPECT_EQ(counts["BlockLow"], low) << size;
    EXPECT_EQ(counts["BlockMid"], middle) << size;
  }
}

}  // namespace
}  // namespace clharvest
