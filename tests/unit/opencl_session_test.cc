// The driver worker's session, in this process, on PoCL.

#include <cstdlib>

#include "base/io/scratch_folder.h"
#include "driver/worker/session.h"
#include "model/launch/workload.h"
#include "tests/support/testing.h"
#include "tests/support/text_proto.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

std::string Launch(const std::string& step, const std::string& kind,
                   int local) {
  const auto plan = FromText<v1::LaunchPlan>(fmt::format(
      "global_shape: 8 local_shape: {} arguments {{ elements: 8 "
      "argument {{ kind: {} lanes: 1 scalar_type: SCALAR_TYPE_INT }} }}",
      local, kind));
  worker::Workload workload = WorkloadOf(plan);
  workload.mutable_steps(0)->set_kernel_name("A");
  return fmt::format("{} {{ runs: 2 workload {{ {} }} }}", step,
                     workload.ShortDebugString());
}

// Every program, kernel, buffer and event holds a reference to its context.
TEST(OpenClSession, ReleasesEveryObjectOnEveryPath) {
  const ScratchFolder cache = ScratchFolder::Create().value();
  setenv("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd", 1);
  setenv("POCL_CACHE_DIR", cache.path().c_str(), 1);
  Session session;
  const auto ask = [&](const std::string& request) {
    return session.Handle(FromText<worker::DriverRequest>(request));
  };
  const auto references = [&] {
    return session.context().getInfo<CL_CONTEXT_REFERENCE_COUNT>();
  };
  const std::string build =
      "build { max_log_bytes: 99 program { source: "
      "'kernel void A(global int* a) { a[get_global_id(0)]++; }' } }";
  ASSERT_THAT(ask("open_device: 0").devices(), SizeIs(1));
  ASSERT_EQ(ask("build_instruments: true").failure(), "");
  const cl_uint opened = references();
  ASSERT_TRUE(ask(build).build().built());
  ASSERT_GT(references(), opened);
  ASSERT_THAT(ask(Launch("time", "GLOBAL", 4)).timings().samples(), SizeIs(2));

  for (int round = 0; round < 20; ++round) {
    EXPECT_TRUE(ask(Launch("check", "GLOBAL", 4)).observations().repeatable());
    EXPECT_EQ(ask(Launch("time", "GLOBAL", 3)).opencl_error(),
              "clEnqueueNDRangeKernel: CL_INVALID_WORK_GROUP_SIZE (-54)");
    EXPECT_THAT(ask(Launch("check", "LOCAL", 4)).opencl_error(),
                HasSubstr("clSetKernelArg"));
  }
  EXPECT_FALSE(ask("build { program { source: 'invalid' } }").build().built());
  ASSERT_TRUE(ask(build).build().built());
  // PoCL's threads let go of finished commands a little later.
  EXPECT_TRUE(Eventually([&] { return references() <= opened + 1; }))
      << references() << " references, after " << opened;
}

}  // namespace
}  // namespace clharvest
