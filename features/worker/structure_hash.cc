#include "features/worker/structure_hash.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/Stmt.h>
#include <llvm/ADT/StringExtras.h>

#include <map>
#include <vector>

#include "base/digest.h"

namespace clharvest {
namespace {

// Writes a tree as words. A declaration is known by the order in which it was
// first met, and is itself written once, later.
class TreeWriter {
 public:
  explicit TreeWriter(const clang::ASTContext& context) : context_(context) {}

  std::string Hash(const clang::FunctionDecl& kernel) {
    Mention(kernel);
    // Writing one may add more.
    for (size_t next = 0; next < met_.size();) Define(*met_[next++]);
    return digest_.FinishShort();
  }

 private:
  void Word(llvm::StringRef word) {
    digest_.AddField("word", word.empty() ? " " : std::string_view(word));
  }
  void Number(uint64_t number) { Word(std::to_string(number)); }

  void Mention(const clang::Decl& declaration) {
    const auto [entry, is_new] =
        numbers_.try_emplace(declaration.getCanonicalDecl(), met_.size());
    if (is_new) met_.push_back(&declaration);
    Word("#" + std::to_string(entry->second));
  }

  void Define(const clang::Decl& declaration) {
    Word(declaration.getDeclKindName());
    if (const auto* function =
            llvm::dyn_cast<clang::FunctionDecl>(&declaration)) {
      DefineFunction(*function);
    } else if (const auto* variable =
                   llvm::dyn_cast<clang::VarDecl>(&declaration)) {
      Type(variable->getType());
      Attributes(*variable);
      Statement(variable->getAnyInitializer());
    } else if (const auto* record =
                   llvm::dyn_cast<clang::RecordDecl>(&declaration)) {
      Word(record->getKindName());
      Attributes(*record);
      for (const clang::FieldDecl* field : record->fields()) {
        Type(field->getType());
        Attributes(*field);
      }
    }
    Word("end");
  }

  void DefineFunction(const clang::FunctionDecl& declared) {
    const clang::FunctionDecl* function = declared.getDefinition();
    // A built-in is nothing but its name.
    if (function == nullptr) return Word(declared.getNameAsString());
    Type(function->getReturnType());
    Attributes(*function);
    for (const clang::ParmVarDecl* parameter : function->parameters())
      Mention(*parameter);
    Statement(function->getBody());
  }

  // Those that change a layout or a launch.
  void Attributes(const clang::Decl& declaration) {
    if (const auto* group =
            declaration.getAttr<clang::ReqdWorkGroupSizeAttr>()) {
      Word("group");
      for (const unsigned extent :
           {group->getXDim(), group->getYDim(), group->getZDim()})
        Number(extent);
    }
    if (declaration.hasAttr<clang::PackedAttr>()) Word("packed");
    Number(declaration.getMaxAlignment());
  }

  void Type(clang::QualType written) {
    const clang::QualType type = written.getCanonicalType();
    Word(type.getQualifiers().getAsString(context_.getPrintingPolicy()));
    if (const auto* array = context_.getAsConstantArrayType(type)) {
      Word("array");
      Number(array->getSize().getZExtValue());
      Type(array->getElementType());
    } else if (type->isPointerType()) {
      Word("pointer");
      Type(type->getPointeeType());
    } else if (const auto* record = type->getAsRecordDecl()) {
      Mention(*record);
    } else if (type->isEnumeralType()) {
      Word("enum");
    } else if (type->isBuiltinType() || type->isVectorType()) {
      Word(type.getUnqualifiedType().getAsString(context_.getPrintingPolicy()));
    } else {
      Word(type->getTypeClassName());
    }
  }

  void Statement(const clang::Stmt* statement) {
    if (statement == nullptr) return Word("none");
    const auto* block = llvm::dyn_cast<clang::CompoundStmt>(statement);
    if ((block != nullptr && block->size() == 1) ||
        llvm::isa<clang::ParenExpr, clang::ImplicitCastExpr,
                  clang::ConstantExpr>(statement)) {
      return Statement(*statement->child_begin());
    }
    Word(statement->getStmtClassName());
    if (const auto* declarations = llvm::dyn_cast<clang::DeclStmt>(statement)) {
      for (const clang::Decl* declaration : declarations->decls()) {
        if (llvm::isa<clang::VarDecl>(declaration)) Mention(*declaration);
      }
      return Word("end");
    }
    if (const auto* expression = llvm::dyn_cast<clang::Expr>(statement)) {
      Type(expression->getType());
      Details(*expression);
    } else if (const auto* jump = llvm::dyn_cast<clang::GotoStmt>(statement)) {
      Mention(*jump->getLabel());
    } else if (const auto* label =
                   llvm::dyn_cast<clang::LabelStmt>(statement)) {
      Mention(*label->getDecl());
    } else if (const auto* hinted =
                   llvm::dyn_cast<clang::AttributedStmt>(statement)) {
      for (const clang::Attr* attribute : hinted->getAttrs()) Hint(*attribute);
    } else if (const auto* assembly =
                   llvm::dyn_cast<clang::GCCAsmStmt>(statement)) {
      Word(assembly->getAsmString()->getBytes());
    }
    for (const clang::Stmt* child : statement->children()) Statement(child);
    Word("end");
  }

  void Hint(const clang::Attr& attribute) {
    if (const auto* loop = llvm::dyn_cast<clang::LoopHintAttr>(&attribute)) {
      Word(clang::LoopHintAttr::getOptionName(loop->getOption()));
      Number(loop->getState());
      Statement(loop->getValue());
    } else if (const auto* unroll =
                   llvm::dyn_cast<clang::OpenCLUnrollHintAttr>(&attribute)) {
      Number(unroll->getUnrollHint());
    }
  }

  // What an expression's class, type and children do not say.
  void Details(const clang::Expr& node) {
    using llvm::dyn_cast;
    clang::Expr::EvalResult constant;
    const auto* name = dyn_cast<clang::DeclRefExpr>(&node);
    if ((llvm::isa<clang::IntegerLiteral, clang::CharacterLiteral,
                   clang::UnaryExprOrTypeTraitExpr, clang::OffsetOfExpr>(
             node) ||
         (name != nullptr &&
          llvm::isa<clang::EnumConstantDecl>(name->getDecl()))) &&
        node.EvaluateAsInt(constant, context_)) {
      Word(llvm::toString(constant.Val.getInt(), 10));
    } else if (name != nullptr) {
      Mention(*name->getDecl());
    } else if (const auto* real = dyn_cast<clang::FloatingLiteral>(&node)) {
      Number(real->getValue().bitcastToAPInt().getLimitedValue());
    } else if (const auto* truth = dyn_cast<clang::CXXBoolLiteralExpr>(&node)) {
      Number(truth->getValue() ? 1 : 0);
    } else if (const auto* text = dyn_cast<clang::StringLiteral>(&node)) {
      Word(text->getBytes());
    } else if (const auto* binary = dyn_cast<clang::BinaryOperator>(&node)) {
      Word(binary->getOpcodeStr());
    } else if (const auto* unary = dyn_cast<clang::UnaryOperator>(&node)) {
      Word(clang::UnaryOperator::getOpcodeStr(unary->getOpcode()));
      Number(unary->isPostfix() ? 1 : 0);
    } else if (const auto* member = dyn_cast<clang::MemberExpr>(&node)) {
      Number(llvm::cast<clang::FieldDecl>(member->getMemberDecl())
                 ->getFieldIndex());
    } else if (const auto* lanes =
                   dyn_cast<clang::ExtVectorElementExpr>(&node)) {
      llvm::SmallVector<uint32_t> indices;
      lanes->getEncodedElementAccess(indices);
      for (const uint32_t index : indices) Number(index);
    } else if (const auto* list = dyn_cast<clang::InitListExpr>(&node)) {
      if (const clang::FieldDecl* field = list->getInitializedFieldInUnion())
        Number(field->getFieldIndex());
    }
  }

  const clang::ASTContext& context_;
  Digest digest_;
  std::map<const clang::Decl*, size_t> numbers_;
  std::vector<const clang::Decl*> met_;
};

}  // namespace

std::string StructureHash(const clang::FunctionDecl& kernel) {
  return TreeWriter(kernel.getASTContext()).Hash(kernel);
}

}  // namespace clharvest
