#include "features/ir_spaces.h"

#include "base/strings.h"

namespace clharvest {
namespace {

// The number rises with every change to what features/worker/ir_*.cc give.
constexpr const char* kIrExtractorVersion = "1-llvm-" CLHARVEST_LLVM_VERSION;

constexpr std::string_view kInstCountStems =
    "TotalInsts TotalBlocks TotalFuncs Ret Br Switch IndirectBr Invoke Resume "
    "Unreachable CleanupRet CatchRet CatchSwitch CallBr FNeg Add FAdd Sub FSub "
    "Mul FMul UDiv SDiv FDiv URem SRem FRem Shl LShr AShr And Or Xor Alloca "
    "Load Store GetElementPtr Fence AtomicCmpXchg AtomicRMW Trunc ZExt SExt "
    "FPToUI FPToSI UIToFP SIToFP FPTrunc FPExt PtrToInt IntToPtr BitCast "
    "AddrSpaceCast CleanupPad CatchPad ICmp FCmp PHI Call Select UserOp1 "
    "UserOp2 VAArg ExtractElement InsertElement ShuffleVector ExtractValue "
    "InsertValue LandingPad Freeze";

constexpr std::string_view kAutophaseNames =
    "BBNumArgsHi BBNumArgsLo onePred onePredOneSuc onePredTwoSuc oneSuccessor "
    "twoPred twoPredOneSuc twoEach twoSuccessor morePreds BB03Phi BBHiPhi "
    "BBNoPhi BeginPhi BranchCount returnInt CriticalCount NumEdges const32Bit "
    "const64Bit numConstZeroes numConstOnes UncondBranches binaryConstArg "
    "NumAShrInst NumAddInst NumAllocaInst NumAndInst BlockMid BlockLow "
    "NumBitCastInst NumBrInst NumCallInst NumGetElementPtrInst NumICmpInst "
    "NumLShrInst NumLoadInst NumMulInst NumOrInst NumPHIInst NumRetInst "
    "NumSExtInst NumSelectInst NumShlInst NumStoreInst NumSubInst NumTruncInst "
    "NumXorInst NumZExtInst TotalBlocks TotalInsts TotalMemInst TotalFuncs "
    "ArgsPhi testUnary";

IrSpace MakeIrSpace(const std::string& name, const std::string& what,
                    bool optimised, std::string_view columns,
                    const std::string& suffix) {
  IrSpace made;
  made.space.set_name(optimised ? name : name + "O0");
  made.space.set_description(what + (optimised ? ", at -O2" : ", at -O0"));
  made.space.set_extractor_version(kIrExtractorVersion);
  for (const std::string_view column : Split(columns, ' '))
    made.space.add_columns(std::string(column) + suffix);
  made.request.set_optimised(optimised);
  made.request.set_want_text(columns == "ir");
  return made;
}

}  // namespace

std::vector<IrSpace> IrSpaces() {
  std::vector<IrSpace> spaces;
  for (const bool optimised : {true, false}) {
    spaces.push_back(MakeIrSpace("InstCount", "LLVM instructions by opcode",
                                 optimised, kInstCountStems, "Count"));
    spaces.push_back(MakeIrSpace("Autophase",
                                 "The features of Huang et al., FCCM 2019",
                                 optimised, kAutophaseNames, ""));
    spaces.push_back(MakeIrSpace("Ir", "The LLVM IR that those are counted on",
                                 optimised, "ir", ""));
  }
  return spaces;
}

}  // namespace clharvest
