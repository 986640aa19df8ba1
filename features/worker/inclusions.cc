#include "features/worker/inclusions.h"

#include <clang/Basic/Version.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Lex/PPCallbacks.h>
#include <clang/Lex/Preprocessor.h>

#include "base/io/text_encoding.h"
#include "features/worker/compilation.h"
#include "model/program/program.h"

namespace clharvest {
namespace {

#if CLANG_VERSION_MAJOR >= 16
using IncludedFile = clang::OptionalFileEntryRef;
#else
using IncludedFile = llvm::Optional<clang::FileEntryRef>;
#endif

class InclusionLog : public clang::PPCallbacks {
 public:
  InclusionLog(const clang::SourceManager& sources, const v1::Program& program,
               worker::Analysis& analysis)
      : sources_(sources), program_(program), analysis_(analysis) {}

  void InclusionDirective(clang::SourceLocation /*hash*/,
                          const clang::Token& keyword, llvm::StringRef name,
                          bool angled, clang::CharSourceRange /*range*/,
                          IncludedFile /*file*/, llvm::StringRef /*folder*/,
                          llvm::StringRef /*relative*/,
                          const clang::Module* /*module*/,
#if CLANG_VERSION_MAJOR >= 19
                          bool /*imported*/,
#endif
                          clang::SrcMgr::CharacteristicKind /*kind*/) override {
    const std::string path =
        std::filesystem::path(
            WithoutFolder(sources_.getFilename(keyword.getLocation()).str(),
                          program_))
            .lexically_normal();
    worker::Inclusion& inclusion = *analysis_.add_inclusions();
    inclusion.set_path(path == kMainFileName ? "" : ToValidUtf8(path));
    inclusion.set_offset(sources_.getFileOffset(keyword.getLocation()));
    inclusion.set_name(ToValidUtf8(angled ? "<" + name.str() + ">"
                                          : "\"" + name.str() + "\""));
  }

 private:
  const clang::SourceManager& sources_;
  const v1::Program& program_;
  worker::Analysis& analysis_;
};

class LogInclusions : public clang::PreprocessOnlyAction {
 public:
  LogInclusions(const v1::Program& program, worker::Analysis& analysis)
      : program_(program), analysis_(analysis) {}

 protected:
  bool BeginSourceFileAction(clang::CompilerInstance& compiler) override {
    compiler.getPreprocessor().addPPCallbacks(std::make_unique<InclusionLog>(
        compiler.getSourceManager(), program_, analysis_));
    return true;
  }

 private:
  const v1::Program& program_;
  worker::Analysis& analysis_;
};

}  // namespace

worker::Analysis ListInclusions(const v1::Program& program) {
  worker::Analysis analysis;
  clang::IgnoringDiagConsumer log;
  LogInclusions action(program, analysis);
  Compile(program, {}, log, action);
  return analysis;
}

}  // namespace clharvest
