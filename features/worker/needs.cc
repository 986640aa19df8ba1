#include "features/worker/needs.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

#include <filesystem>
#include <map>
#include <set>

#include "base/io/text_encoding.h"
#include "features/worker/compilation.h"
#include "model/program/program.h"

namespace clharvest {
namespace {

using Features = std::set<worker::Feature>;

void AddOfBuiltin(const clang::FunctionDecl& function, Features& features) {
  const std::string name = function.getNameAsString();
  if (name.starts_with("intel_sub_group_"))
    features.insert(worker::INTEL_SUB_GROUPS);
  else if (name.find("sub_group") != std::string::npos)
    features.insert(worker::SUB_GROUPS);
  if (name.starts_with("amd_")) features.insert(worker::AMD_MEDIA_OPERATIONS);
  if (name.starts_with("work_group_") && name != "work_group_barrier")
    features.insert(worker::WORK_GROUP_FUNCTIONS);
  if (function.param_empty()) return;
  const clang::QualType first = function.getParamDecl(0)->getType();
  if (name.starts_with("write_image") && first->isOCLImage3dWOType())
    features.insert(worker::IMAGE_3D_WRITES);
  if (name.starts_with("atom_") && first->isPointerType() &&
      function.getASTContext().getTypeSize(first->getPointeeType()) == 64)
    features.insert(worker::LONG_ATOMICS);
}

class NeedFinder {
 public:
  const Features& Of(const clang::Decl& declaration) {
    // A struct that points to itself finds its entry, still incomplete.
    const auto [entry, is_new] = known_.try_emplace(&declaration);
    if (is_new) AddOfDeclaration(declaration, entry->second);
    return entry->second;
  }

 private:
  void Add(const clang::Decl& declaration, Features& features) {
    const Features found = Of(declaration);
    features.insert(found.begin(), found.end());
  }

  void AddOfDeclaration(const clang::Decl& declaration, Features& features) {
    if (const auto* function =
            llvm::dyn_cast<clang::FunctionDecl>(&declaration)) {
      AddOfType(function->getReturnType(), features);
      for (const clang::ParmVarDecl* parameter : function->parameters())
        Add(*parameter, features);
      if (function->hasBody())
        AddOfStatement(function->getBody(), features);
      else
        AddOfBuiltin(*function, features);
    } else if (const auto* record =
                   llvm::dyn_cast<clang::RecordDecl>(&declaration)) {
      for (const clang::FieldDecl* field : record->fields())
        AddOfType(field->getType(), features);
    } else if (const auto* alias =
                   llvm::dyn_cast<clang::TypedefNameDecl>(&declaration)) {
      AddOfType(alias->getUnderlyingType(), features, true);
    } else if (const auto* variable =
                   llvm::dyn_cast<clang::VarDecl>(&declaration)) {
      AddOfType(variable->getType(), features);
      AddOfStatement(variable->getInit(), features);
    }
  }

  // Every device can name `half` and point to it, which `only_named` says.
  void AddOfType(clang::QualType written, Features& features,
                 bool only_named = false) {
    const clang::Type& type = *written.getCanonicalType();
    if (type.isPointerType())
      return AddOfType(type.getPointeeType(), features, true);
    if (type.isArrayType())
      return AddOfType(type.getAsArrayTypeUnsafe()->getElementType(), features);
    if (const auto* vector = type.getAs<clang::VectorType>())
      return AddOfType(vector->getElementType(), features);
    if (const clang::RecordDecl* record = type.getAsRecordDecl())
      return Add(*record, features);
    if (type.isHalfType() && !only_named)
      features.insert(worker::HALF_ARITHMETIC);
    if (type.isSpecificBuiltinType(clang::BuiltinType::Double))
      features.insert(worker::DOUBLES);
    if (type.isImageType()) features.insert(worker::IMAGES);
    if (type.isAtomicType()) features.insert(worker::C11_ATOMICS);
  }

  // A double constant needs nothing, since a device without doubles takes it
  // for a float. So only the types that the source names count, and values of
  // `half`.
  void AddOfStatement(const clang::Stmt* root, Features& features) {
    std::vector<const clang::Stmt*> left = {root};
    while (!left.empty()) {
      const clang::Stmt* statement = left.back();
      left.pop_back();
      if (statement == nullptr) continue;
      left.insert(left.end(), statement->child_begin(), statement->child_end());
      if (const auto* declarations =
              llvm::dyn_cast<clang::DeclStmt>(statement)) {
        for (const clang::Decl* declaration : declarations->decls())
          Add(*declaration, features);
      }
      const auto* expression = llvm::dyn_cast<clang::Expr>(statement);
      if (expression == nullptr) continue;
      if (llvm::isa<clang::ExplicitCastExpr, clang::CompoundLiteralExpr>(
              expression) ||
          (expression->isPRValue() && expression->getType()->isHalfType()))
        AddOfType(expression->getType(), features);
      const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(expression);
      if (use == nullptr) continue;
      const auto* function =
          llvm::dyn_cast<clang::FunctionDecl>(use->getDecl());
      // A built-in's types follow its arguments, as those of sqrt(2.0) do.
      if (function != nullptr && !function->hasBody())
        AddOfBuiltin(*function, features);
      else
        Add(*use->getDecl(), features);
    }
  }

  std::map<const clang::Decl*, Features> known_;
};

}  // namespace

void AddNeeds(const clang::ASTContext& context, const v1::Program& program,
              worker::Analysis& analysis) {
  const clang::SourceManager& sources = context.getSourceManager();
  NeedFinder finder;
  for (const clang::Decl* declaration :
       context.getTranslationUnitDecl()->decls()) {
    if (declaration->isImplicit() ||
        sources.isInSystemHeader(declaration->getLocation()))
      continue;
    const Features& features = finder.Of(*declaration);
    const clang::CharSourceRange range =
        sources.getExpansionRange(declaration->getSourceRange());
    if (features.empty() || range.isInvalid() ||
        !sources.isWrittenInSameFile(range.getBegin(), range.getEnd()))
      continue;
    worker::NeedyDeclaration& needy = *analysis.add_needs();
    for (const worker::Feature feature : features) needy.add_features(feature);
    if (declaration->hasAttr<clang::OpenCLKernelAttr>())
      needy.set_kernel_name(
          llvm::cast<clang::NamedDecl>(declaration)->getNameAsString());
    const std::string path =
        std::filesystem::path(
            WithoutFolder(sources.getFilename(range.getBegin()).str(), program))
            .lexically_normal();
    needy.set_path(path == kMainFileName ? "" : ToValidUtf8(path));
    needy.set_begin(sources.getFileOffset(range.getBegin()));
    needy.set_end(sources.getFileOffset(range.getEnd()) +
                  clang::Lexer::MeasureTokenLength(range.getEnd(), sources,
                                                   context.getLangOpts()));
  }
}

}  // namespace clharvest
