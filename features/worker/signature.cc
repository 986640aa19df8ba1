#include "features/worker/signature.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/Decl.h>

#include "base/scalar_type.h"
#include "base/text_encoding.h"

namespace clharvest {
namespace {

// The built-in scalar or vector type behind `type`, if there is one.
std::optional<VectorType> Resolve(clang::QualType type,
                                  const clang::ASTContext& context) {
  if (const auto* atomic = type->getAs<clang::AtomicType>()) {
    type = atomic->getValueType();
  }
  if (const auto* enumeration = type->getAs<clang::EnumType>()) {
    type = enumeration->getDecl()->getIntegerType();
    if (type.isNull()) return std::nullopt;
  }
  std::string lanes;
  if (const auto* vector = type->getAs<clang::VectorType>()) {
    lanes = std::to_string(vector->getNumElements());
    type = vector->getElementType();
  }
  const auto* built_in = type->getAs<clang::BuiltinType>();
  if (built_in == nullptr) return std::nullopt;
  return ParseVectorType(built_in->getName(context.getPrintingPolicy()).str() +
                         lanes);
}

v1::Argument::Kind KindOf(clang::QualType type) {
  if (type->isImageType()) return v1::Argument::IMAGE;
  if (type->isSamplerT()) return v1::Argument::SAMPLER;
  if (type->isOpenCLSpecificType()) return v1::Argument::KIND_UNSPECIFIED;
  if (!type->isPointerType()) return v1::Argument::VALUE;
  switch (type->getPointeeType().getAddressSpace()) {
    case clang::LangAS::opencl_global:
      return v1::Argument::GLOBAL;
    case clang::LangAS::opencl_constant:
      return v1::Argument::CONSTANT;
    case clang::LangAS::opencl_local:
      return v1::Argument::LOCAL;
    default:
      return v1::Argument::KIND_UNSPECIFIED;
  }
}

}  // namespace

v1::Signature SignatureOf(const clang::FunctionDecl& kernel) {
  const clang::ASTContext& context = kernel.getASTContext();
  clang::PrintingPolicy policy = context.getPrintingPolicy();
  policy.AnonymousTagLocations = false;
  v1::Signature signature;
  for (const clang::ParmVarDecl* parameter : kernel.parameters()) {
    v1::Argument& argument = *signature.add_arguments();
    argument.set_name(parameter->getNameAsString());
    clang::QualType type = parameter->getType();
    argument.set_kind(KindOf(type));
    if (type->isPointerType()) {
      type = type->getPointeeType();
      argument.set_is_const(type.isConstQualified());
    }
    argument.set_type_name(
        ToValidUtf8(type.getUnqualifiedType().getAsString(policy)));
    if (const std::optional<VectorType> resolved = Resolve(type, context)) {
      argument.set_scalar_type(resolved->scalar);
      argument.set_lanes(resolved->lanes);
    }
  }
  if (const auto* group = kernel.getAttr<clang::ReqdWorkGroupSizeAttr>()) {
    signature.add_required_group_shape(group->getXDim());
    signature.add_required_group_shape(group->getYDim());
    signature.add_required_group_shape(group->getZDim());
  }
  return signature;
}

}  // namespace clharvest
