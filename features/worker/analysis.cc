#include "features/worker/analysis.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <algorithm>
#include <set>

#include "base/build_options.h"
#include "base/program.h"
#include "base/strings.h"
#include "base/text_encoding.h"
#include "features/worker/function_counts.h"
#include "features/worker/own_names.h"
#include "features/worker/signature.h"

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
  KernelCollector(const DiagnosticLog& log, bool want_own_names,
                  worker::Analysis& analysis)
      : log_(log), want_own_names_(want_own_names), analysis_(analysis) {}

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
      if (grewe) *kernel.mutable_grewe() = *grewe;
    }
    if (!any_parses) analysis_.clear_kernels();
    if (!want_own_names_ || !any_parses || !log_.errors().empty()) return;
    if (const auto names = OwnNamesOf(context))
      *analysis_.mutable_own_names() = *names;
  }

 private:
  const DiagnosticLog& log_;
  bool want_own_names_;
  worker::Analysis& analysis_;
};

class CollectKernels : public clang::ASTFrontendAction {
 public:
  CollectKernels(const DiagnosticLog& log, bool want_own_names,
                 worker::Analysis& analysis)
      : log_(log), want_own_names_(want_own_names), analysis_(analysis) {}

 protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(
      clang::CompilerInstance& /*compiler*/,
      llvm::StringRef /*file*/) override {
    return std::make_unique<KernelCollector>(log_, want_own_names_, analysis_);
  }

 private:
  const DiagnosticLog& log_;
  bool want_own_names_;
  worker::Analysis& analysis_;
};

// The options that change what the source means. The rest are the device's.
bool AffectsParsing(const std::string& option) {
  return option.starts_with("-D") || option.starts_with("-U") ||
         option.starts_with("-cl-std=") || option == "-cl-fast-relaxed-math" ||
         option == "-cl-finite-math-only" ||
         option == "-cl-single-precision-constant" || option == "-w";
}

std::vector<std::string> Arguments(const v1::Program& program,
                                   const std::string& folder) {
  std::vector<std::string> arguments = {
      "-triple", "spir64-unknown-unknown", "-x", "cl", "-cl-std=CL1.2",
      // Built-in declarations parse far faster than opencl-c.h.
      "-finclude-default-header", "-fdeclare-opencl-builtins",
      "-nostdsysteminc", "-nobuiltininc", "-isystem", "/system", "-I", folder,
      // Old corpora convert between pointers and integers freely.
      "-Wno-int-conversion"};
  std::string version = "120";
  const auto options = SplitBuildOptions(program.build_options());
  for (const std::string& option : options.value()) {
    if (AffectsParsing(option)) arguments.push_back(option);
    if (option == "-cl-std=CL2.0") version = "200";
    if (option == "-cl-std=CL3.0") version = "300";
  }
  // A device defines this; Clang does not.
  arguments.insert(arguments.begin(), "-D__OPENCL_VERSION__=" + version);
  arguments.push_back(folder + "/" + std::string(kMainFileName));
  return arguments;
}

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> Files(
    const v1::Program& program, const std::string& folder) {
  auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  files->setCurrentWorkingDirectory("/");
  const auto add = [&](const std::string& name, const std::string& text) {
    files->addFile(folder + "/" + name, 0,
                   llvm::MemoryBuffer::getMemBuffer(text));
  };
  add(std::string(kMainFileName), program.source());
  for (const v1::Header& header : program.headers()) {
    add(header.path(), header.source());
  }
  // If it is missing, the worker fails on its known-good kernel and says so.
  if (auto header = llvm::MemoryBuffer::getFile(CLHARVEST_OPENCL_HEADER)) {
    files->addFile("/system/opencl-c-base.h", 0, std::move(*header));
  }
  return files;
}

}  // namespace

worker::Analysis Analyze(const worker::AnalysisRequest& request) {
  const std::string folder = SourceFolder(request.program(), "/@");
  std::string text;
  llvm::raw_string_ostream stream(text);
  DiagnosticLog log(stream, new clang::DiagnosticOptions());

  const std::vector<std::string> arguments =
      Arguments(request.program(), folder);
  std::vector<const char*> pointers;
  pointers.reserve(arguments.size());
  for (const std::string& argument : arguments) {
    pointers.push_back(argument.c_str());
  }
  worker::Analysis analysis;
  clang::CompilerInstance compiler;
  compiler.createDiagnostics(&log, /*ShouldOwnClient=*/false);
  if (clang::CompilerInvocation::CreateFromArgs(
          compiler.getInvocation(), pointers, compiler.getDiagnostics())) {
    // Anew, now that the warning options are known.
    compiler.createDiagnostics(&log, /*ShouldOwnClient=*/false);
    compiler.createFileManager(Files(request.program(), folder));
    compiler.setVerboseOutputStream(llvm::nulls());
    CollectKernels action(log, request.want_own_names(), analysis);
    compiler.ExecuteAction(action);
  }
  analysis.set_status(log.errors().empty() ? v1::PARSED : v1::PARSE_ERROR);
  analysis.set_diagnostics(BoundedLog(Trim(ReplaceAll(text, folder + "/", "")),
                                      request.max_log_bytes()));
  return analysis;
}

}  // namespace clharvest
