#include "driver/checker/program/program_variables.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

#include <cstring>

namespace clharvest {
namespace {

void WriteConstant(const llvm::Constant& constant,
                   const llvm::DataLayout& layout,
                   oclgrind::TypedValueMap& addresses, unsigned char* to) {
  llvm::Type* type = constant.getType();
  if (constant.isNullValue() || llvm::isa<llvm::UndefValue>(constant)) {
    std::memset(to, 0, layout.getTypeAllocSize(type));
  } else if (type->isPointerTy()) {
    const size_t address =
        oclgrind::resolveConstantPointer(&constant, addresses);
    std::memcpy(to, &address, sizeof address);
  } else if (llvm::isa<llvm::ConstantArray, llvm::ConstantStruct>(constant)) {
    auto* record = llvm::dyn_cast<llvm::StructType>(type);
    for (unsigned i = 0; i < constant.getNumOperands(); ++i) {
      const uint64_t offset =
          record != nullptr
              ? layout.getStructLayout(record)->getElementOffset(i)
              : i * layout.getTypeAllocSize(type->getArrayElementType())
                        .getFixedSize();
      WriteConstant(*constant.getAggregateElement(i), layout, addresses,
                    to + offset);
    }
  } else {
    oclgrind::getConstantData(to, &constant);
  }
}

}  // namespace

Status InitialiseVariables(const oclgrind::Kernel& kernel) {
  const oclgrind::Program& program = *kernel.getProgram();
  const llvm::Module& module = *kernel.getFunction()->getParent();
  oclgrind::TypedValueMap addresses;
  for (const llvm::GlobalVariable& variable : module.globals()) {
    if (variable.getAddressSpace() == oclgrind::AddrSpaceGlobal ||
        variable.getAddressSpace() == oclgrind::AddrSpaceConstant)
      addresses[&variable] = program.getProgramScopeVar(&variable);
  }
  try {
    for (const llvm::GlobalVariable& variable : module.globals()) {
      if (!addresses.contains(&variable) || !variable.hasInitializer())
        continue;
      void* memory = program.getContext()->getGlobalMemory()->getPointer(
          addresses[&variable].getPointer());
      if (memory == nullptr) continue;
      WriteConstant(*variable.getInitializer(), module.getDataLayout(),
                    addresses, static_cast<unsigned char*>(memory));
    }
  } catch (const oclgrind::FatalError& error) {
    return Unavailable("Oclgrind cannot simulate the kernel: {}", error.what());
  }
  return OkStatus();
}

}  // namespace clharvest
