// Puts into a trial the errors that the OpenCL specification allows a device,
// and notices results that it leaves undefined.
// driver/planner/output/second_opinion.h says why.
#pragma once

#include <string_view>

#include "driver/checker/oclgrind.h"
#include "driver/planner/simulator.h"

namespace clharvest {

// What a program's build options allow the device's compiler.
struct CompilerFreedom {
  bool optimises = true;
  // It may reorder sums, and use coarse forms of the built-in functions.
  bool relaxes_math = false;
  // It may assume that there are no infinities and NaNs.
  bool assumes_finite = false;
  // It takes a constant such as 0.1 for a float, where Oclgrind has a double.
  bool narrows_constants = false;
};

CompilerFreedom FreedomOf(std::string_view build_options);

// For one trial. The arguments must outlive it.
class RoundingErrors {
 public:
  RoundingErrors(const Trial& trial, const CompilerFreedom& freedom,
                 Trace& trace)
      : trial_(trial), freedom_(freedom), trace_(trace) {}

  // Changes the result of an instruction that has just been executed.
  void Apply(const oclgrind::WorkItem& item,
             const llvm::Instruction& instruction, oclgrind::TypedValue result);

 private:
  // Moves, flushes or only watches one result of half arithmetic, as the trial
  // says.
  double AsAHalfMayBe(double value);
  // Returns the signed multiple of its error that the next result moves by.
  double NextShare();
  // Moves each lane of one of the instruction's results.
  void Move(const oclgrind::WorkItem& item,
            const llvm::Instruction& instruction, oclgrind::TypedValue result);

  // Returns how far one lane of the result is moved.
  double ErrorOf(const oclgrind::WorkItem& item,
                 const llvm::Instruction& instruction,
                 const oclgrind::TypedValue& result, unsigned lane) const;

  const Trial& trial_;
  const CompilerFreedom& freedom_;
  Trace& trace_;
  uint64_t draws_ = 0;
};

// Rounds `value` to the nearest half, and puts it in one lane of `halves`.
void SetHalf(double value, unsigned lane, const oclgrind::TypedValue& halves);

}  // namespace clharvest
