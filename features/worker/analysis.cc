#include "features/worker/analysis.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>

#include <algorithm>
#include <set>

#include "base/io/text_encoding.h"
#include "base/strings.h"
#include "features/worker/compilation.h"
#include "features/worker/function_counts.h"
#include "features/worker/needs.h"
#include "features/worker/own_names.h"
#include "features/worker/signature.h"
#include "features/worker/structure_hash.h"

namespace clharvest {
namespace {

// Prints diagnostics, and remembers where the errors were.
class DiagnosticLog : public clang::TextDiagnosticPrinter {
 public:
  using TextDiagnosticPrinter::TextDiagnosticPrinter;

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& diagnostic) override {
    TextDiagnosticPrinter::HandleDiagnostic(level, diagnostic);
    // Nothing is reported after a fatal error, so it belongs to no one
    // function.
    if (level == clang::DiagnosticsEngine::Fatal) errors_.emplace_back();
    if (level == clang::DiagnosticsEngine::Error) {
      errors_.push_back(diagnostic.getLocation());
    }
  }

  const std::vector<clang::SourceLocation>& errors() const { return errors_; }

 private:
  std::vector<clang::SourceLocation> errors_;
};

bool IsInBody(clang::SourceLocation location,
              const clang::FunctionDecl& function) {
  const clang::SourceManager& sources =
      function.getASTContext().getSourceManager();
  const clang::SourceRange body = function.getBody()->getSourceRange();
  return location.isValid() && body.isValid() &&
         sources.isPointWithin(location, body.getBegin(), body.getEnd());
}

class KernelCollector : public clang::ASTConsumer {
 public:
  KernelCollector(const DiagnosticLog& log,
                  const worker::AnalysisRequest& request,
                  worker::Analysis& analysis)
      : log_(log), request_(request), analysis_(analysis) {}

  void HandleTranslationUnit(clang::ASTContext& context) override {
    std::vector<clang::FunctionDecl*> functions;
    for (clang::Decl* declaration : context.getTranslationUnitDecl()->decls()) {
      auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
      if (function != nullptr && function->doesThisDeclarationHaveABody()) {
        functions.push_back(function);
      }
    }
    std::set<const clang::FunctionDecl*> broken;
    for (const clang::SourceLocation error : log_.errors()) {
      const auto owner = std::find_if(
          functions.begin(), functions.end(),
          [&](const auto* function) { return IsInBody(error, *function); });
      if (owner == functions.end()) return;
      broken.insert(*owner);
    }

    FunctionCounts counts;
    bool any_parses = false;
    for (clang::FunctionDecl* function : functions) {
      const bool parses = !broken.contains(function);
      const std::optional<v1::GreweCounts> grewe =
          counts.Add(*function, parses);
      if (!function->hasAttr<clang::OpenCLKernelAttr>()) continue;
      any_parses = any_parses || parses;
      v1::Kernel& kernel = *analysis_.add_kernels();
      kernel.set_kernel_name(function->getNameAsString());
      *kernel.mutable_signature() = SignatureOf(*function);
      if (!grewe) continue;
      *kernel.mutable_grewe() = *grewe;
      kernel.set_structure_hash(StructureHash(*function));
    }
    if (!any_parses) analysis_.clear_kernels();
    if (request_.want_needs() && log_.errors().empty())
      AddNeeds(context, request_.program(), analysis_);
    if (!request_.want_own_names() || !any_parses || !log_.errors().empty())
      return;
    if (const auto names = OwnNamesOf(context))
      *analysis_.mutable_own_names() = *names;
  }

 private:
  const DiagnosticLog& log_;
  const worker::AnalysisRequest& request_;
  worker::Analysis& analysis_;
};

class CollectKernels : public clang::ASTFrontendAction {
 public:
  CollectKernels(const DiagnosticLog& log,
                 const worker::AnalysisRequest& request,
                 worker::Analysis& analysis)
      : log_(log), request_(request), analysis_(analysis) {}

 protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(
      clang::CompilerInstance& /*compiler*/,
      llvm::StringRef /*file*/) override {
    return std::make_unique<KernelCollector>(log_, request_, analysis_);
  }

 private:
  const DiagnosticLog& log_;
  const worker::AnalysisRequest& request_;
  worker::Analysis& analysis_;
};

}  // namespace

worker::Analysis Analyze(const worker::AnalysisRequest& request) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  DiagnosticLog log(stream, new clang::DiagnosticOptions());
  worker::Analysis analysis;
  CollectKernels action(log, request, analysis);
  Compile(request.program(), {}, log, action);
  analysis.set_status(log.errors().empty() ? v1::PARSED : v1::PARSE_ERROR);
  analysis.set_diagnostics(BoundedLog(
      Trim(WithoutFolder(text, request.program())), request.max_log_bytes()));
  return analysis;
}

}  // namespace clharvest
