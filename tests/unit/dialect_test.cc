#include "model/program/dialect.h"

#include "tests/support/testing.h"

namespace clharvest {
namespace {

std::vector<std::string> Tested(const std::string& source,
                                const std::string& options = "") {
  v1::Program program;
  program.set_source(source);
  program.set_build_options(options);
  return TestedMacros(program);
}

TEST(TestedMacros, AreFoundInEveryKindOfTest) {
  EXPECT_THAT(
      Tested("#ifdef cl_khr_fp16\n"
             "  #  elif defined(__NVPTX__) && \\\n __clang_major__ > 7\n"
             "#define NEW (__OPENCL_VERSION__ >= 200)\n"
             "int version = __OPENCL_C_VERSION__;\n",
             "-DWIDE=cl_khr_fp64"),
      ElementsAre("__NVPTX__", "__OPENCL_C_VERSION__", "__OPENCL_VERSION__",
                  "__clang_major__", "cl_khr_fp16", "cl_khr_fp64"));
}

TEST(TestedMacros, LeaveOutWhatNoDeviceAnswers) {
  EXPECT_THAT(
      Tested("#ifndef __UTIL_H__\n#define __UTIL_H__\n"
             "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
             "// #ifdef cl_khr_fp16\n"
             "#if TILE > 4 && __has_include(\"a.h\") && defined __MINE\n"
             "#define KERNEL __kernel\n"
             "__kernel void A(__global int* cl_mem_like) {}\n",
             "-D__MINE"),
      IsEmpty());
}

}  // namespace
}  // namespace clharvest
