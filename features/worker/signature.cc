#include "features/worker/signature.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/Decl.h>
#include <clang/AST/Expr.h>
#include <fmt/core.h>

#include <set>

#include "base/io/text_encoding.h"
#include "model/launch/image_format.h"
#include "model/launch/scalar_type.h"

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

// Appends the fields of an object at `offset`. Returns false if it is not made
// of numbers, or has too many fields.
bool AddFields(clang::QualType type, const std::string& name, int64_t offset,
               const clang::ASTContext& context, v1::Argument& argument) {
  constexpr int kMaxFields = 1024;
  if (type->isIncompleteType() || argument.fields_size() >= kMaxFields) {
    return false;
  }
  const int64_t bytes = context.getTypeSizeInChars(type).getQuantity();
  const auto add = [&](v1::ScalarType scalar, int64_t lanes) {
    v1::Field& field = *argument.add_fields();
    field.set_name(name);
    field.set_offset(offset);
    field.set_scalar_type(scalar);
    field.set_lanes(lanes);
    return true;
  };
  if (bytes == 0) return true;
  if (const std::optional<VectorType> vector = Resolve(type, context)) {
    return add(vector->scalar, vector->lanes);
  }
  if (const auto* array = context.getAsConstantArrayType(type)) {
    const auto lane = Resolve(context.getBaseElementType(type), context);
    if (lane && lane->lanes != 3) {
      return add(lane->scalar, bytes / ScalarBytes(lane->scalar));
    }
    const int64_t length = array->getSize().getSExtValue();
    for (int64_t i = 0; i < length; ++i) {
      if (!AddFields(array->getElementType(), fmt::format("{}[{}]", name, i),
                     offset + i * (bytes / length), context, argument)) {
        return false;
      }
    }
    return true;
  }
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if (record == nullptr || record->isInvalidDecl()) return false;
  v1::Argument overlapping;
  for (const clang::FieldDecl* member : record->fields()) {
    const std::string own = member->getNameAsString();
    const std::string path = name.empty() || own.empty()
                                 ? name + own
                                 : fmt::format("{}.{}", name, own);
    const auto at = static_cast<int64_t>(context.getFieldOffset(member) / 8);
    if (!AddFields(member->getType(), path, offset + at, context,
                   record->isUnion() ? overlapping : argument)) {
      return false;
    }
  }
  return !record->isUnion() || add(v1::SCALAR_TYPE_UCHAR, bytes);
}

void DescribeData(clang::QualType type, const clang::ASTContext& context,
                  v1::Argument& argument) {
  const std::optional<VectorType> resolved =
      type->isVoidType() ? VectorType{v1::SCALAR_TYPE_UCHAR, 1}
                         : Resolve(type, context);
  if (resolved) {
    argument.set_scalar_type(resolved->scalar);
    argument.set_lanes(resolved->lanes);
  } else if (AddFields(type, "", 0, context, argument)) {
    argument.set_struct_bytes(context.getTypeSizeInChars(type).getQuantity());
  } else {
    argument.clear_fields();
  }
}

void DescribeImage(clang::QualType type, v1::Argument& argument) {
  // Clang spells it like "__read_only image2d_t".
  const std::string name =
      type.getCanonicalType().getUnqualifiedType().getAsString();
  argument.set_is_const(name.starts_with("__read_only"));
  SetImageType(name.substr(name.find(' ') + 1), argument);
}

// The highest dimension that the kernel, or what it calls, asks an id for.
int DimensionsOf(const clang::FunctionDecl& kernel) {
  int dimensions = 1;
  std::set<const clang::Stmt*> bodies = {kernel.getBody()};
  std::vector<const clang::Stmt*> pending = {kernel.getBody()};
  while (!pending.empty()) {
    const clang::Stmt* statement = pending.back();
    pending.pop_back();
    if (statement == nullptr) continue;
    pending.insert(pending.end(), statement->child_begin(),
                   statement->child_end());
    const auto* call = llvm::dyn_cast<clang::CallExpr>(statement);
    const clang::FunctionDecl* callee =
        call == nullptr ? nullptr : call->getDirectCallee();
    if (callee == nullptr) continue;
    if (bodies.insert(callee->getBody()).second) {
      pending.push_back(callee->getBody());
    }
    const std::string name = callee->getNameAsString();
    clang::Expr::EvalResult index;
    if ((name == "get_global_id" || name == "get_local_id" ||
         name == "get_group_id") &&
        call->getNumArgs() == 1 && !call->containsErrors() &&
        call->getArg(0)->EvaluateAsInt(index, kernel.getASTContext()) &&
        index.Val.getInt().ult(3)) {
      dimensions = std::max(
          dimensions, static_cast<int>(index.Val.getInt().getZExtValue()) + 1);
    }
  }
  return dimensions;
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
    if (argument.kind() == v1::Argument::IMAGE) {
      DescribeImage(type, argument);
    } else {
      DescribeData(type, context, argument);
    }
  }
  signature.set_dimensions(DimensionsOf(kernel));
  if (const auto* group = kernel.getAttr<clang::ReqdWorkGroupSizeAttr>()) {
    signature.add_required_group_shape(group->getXDim());
    signature.add_required_group_shape(group->getYDim());
    signature.add_required_group_shape(group->getZDim());
  }
  return signature;
}

}  // namespace clharvest
