#include "features/worker/ir/ir_features.h"

#include <clang/Basic/DiagnosticOptions.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include <set>

#include "base/io/text_encoding.h"
#include "base/strings.h"
#include "features/worker/compilation.h"
#include "features/worker/ir/ir_counts.h"

namespace clharvest {
namespace {

void KeepOnly(const llvm::Function& kernel, llvm::Module& module) {
  std::set<const llvm::Function*> used = {&kernel};
  for (std::vector pending = {&kernel}; !pending.empty();) {
    const llvm::Function* caller = pending.back();
    pending.pop_back();
    for (const llvm::Instruction& instruction : llvm::instructions(*caller)) {
      for (const llvm::Value* operand : instruction.operand_values()) {
        const auto* callee =
            llvm::dyn_cast<llvm::Function>(operand->stripPointerCasts());
        if (callee != nullptr && used.insert(callee).second)
          pending.push_back(callee);
      }
    }
  }
  for (llvm::Function& function : module) {
    if (!used.contains(&function)) function.deleteBody();
  }
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    if (!used.contains(&function) && function.use_empty())
      function.eraseFromParent();
  }
  for (llvm::GlobalVariable& variable :
       llvm::make_early_inc_range(module.globals())) {
    variable.removeDeadConstantUsers();
    if (variable.use_empty()) variable.eraseFromParent();
  }
}

}  // namespace

worker::Features ExtractIrFeatures(const v1::Program& program,
                                   const worker::IrRequest& request) {
  std::string messages;
  llvm::raw_string_ostream stream(messages);
  clang::TextDiagnosticPrinter log(stream, new clang::DiagnosticOptions());
  llvm::LLVMContext context;
  clang::EmitLLVMOnlyAction action(&context);
  // Under C99's rule an `inline` function would have no body to count.
  Compile(program,
          {request.optimised() ? "-O2" : "-O0", "-disable-O0-optnone",
           "-fgnu89-inline", "-w"},
          log, action);
  const std::unique_ptr<llvm::Module> module = action.takeModule();
  worker::Features features;
  if (module == nullptr || log.getNumErrors() > 0) {
    features.set_error(
        "it does not compile: " +
        ToValidUtf8(FirstErrorLine(WithoutFolder(messages, program))));
    return features;
  }
  const llvm::Function* kernel = module->getFunction(request.kernel_name());
  if (kernel == nullptr || kernel->isDeclaration()) {
    features.set_error(
        "as the front end compiles it, the program holds no such kernel");
    return features;
  }
  KeepOnly(*kernel, *module);
  if (request.want_text()) {
    std::string text;
    llvm::raw_string_ostream out(text);
    module->print(out, nullptr);
    (*features.mutable_texts())["ir"] =
        ToValidUtf8(WithoutFolder(text, program));
    return features;
  }
  for (const auto& [name, count] : CountIr(*module))
    (*features.mutable_counts())[name] = count;
  return features;
}

}  // namespace clharvest
