// Planned launches, and what the checker finds in them.

#include "base/strings.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

namespace fs = std::filesystem;

class Planning : public testing::Test {
 protected:
  // These columns of the results, after running `source` on PoCL.
  Lines Run(const std::string& source, const std::string& columns,
            Arguments flags = {}) {
    here.Write("a.cl", source);
    flags.insert(flags.begin(),
                 {"run", "a.cl", "--device", "pocl", "--runs", "1"});
    here.Run(flags);
    return here.Sql("SELECT " + columns + " FROM results ORDER BY id");
  }

  Workspace here;
};

// Each file's "// expect:" line lists the outcomes that it may have.
TEST_F(Planning, EveryCaseGetsAnOutcomeThatItAllows) {
  const fs::path cases = fs::path(CLHARVEST_SOURCE_DIR) / "tests/cases/planned";
  here.Run(
      {"run", cases, "--device", "pocl", "--runs", "1", "--timeout", "10"});
  const Lines expectations = Expectations(cases);
  ASSERT_THAT(expectations, SizeIs(here.Sql("SELECT id FROM results").size()));
  for (const std::string& line : expectations) {
    const std::vector<std::string_view> words = Split(line, ' ');
    EXPECT_THAT(
        here.Sql(fmt::format("SELECT outcome FROM results WHERE path = '{}'",
                             words[0])),
        ElementsAre(testing::AnyOfArray(Lines(words.begin() + 1, words.end()))))
        << line;
  }
  EXPECT_THAT(here.Sql("SELECT DISTINCT memory_check, has_race FROM results "
                       "WHERE outcome = 'PASS'"),
              ElementsAre("FULL,0"));
}

TEST_F(Planning, BuffersAreAsLargeAsNeededAtEverySize) {
  EXPECT_THAT(
      Run(R"(
      kernel void twice(global int* a) { a[get_global_id(0)] *= 2; }
      kernel void stencil(global const float* in, global float* out, int n) {
        int i = get_global_id(0);
        if (i < n) out[i] = in[i] + in[i + 2];
      }
      kernel void per_group(global const int* in, global int* out) {
        if (get_local_id(0) == 0) out[get_group_id(0)] = in[get_global_id(0)];
      })",
          "kernel_name, gsize, outcome, memory_check, transferred_bytes / 8",
          {"--size", "64/64,1048576/256"}),
      ElementsAre("twice,64,PASS,FULL,64", "twice,1048576,PASS,SAMPLED,1048576",
                  "stencil,64,PASS,FULL,130",
                  "stencil,1048576,PASS,SAMPLED,2097154",
                  "per_group,64,PASS,FULL,2",
                  "per_group,1048576,PASS,SAMPLED,1052417"));
}

TEST_F(Planning, BoundsAdmitEveryWorkItemInEveryDimension) {
  EXPECT_THAT(Run(R"(
      kernel void A(global float* a, int w, int h, int d) {
        int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
        if (x >= w || y >= h || z >= d) return;
        a[(z * h + y) * w + x] += 1;
      })",
                  "outcome, active_fraction, has_race, transferred_bytes / 8, "
                  "json_array_length(plan, '$.global_shape')"),
              ElementsAre("PASS,1,0,1024,3"));
}

TEST_F(Planning, ActiveFractionCountsTheWorkItemsThatWrite) {
  EXPECT_THAT(Run("kernel void A(global int* a) { size_t i = get_global_id(0);"
                  "if (i % 4 == 1) a[i]++; }",
                  "outcome, active_fraction"),
              ElementsAre("PASS,0.25"));
}

TEST_F(Planning, RequiredGroupSizeIsTheOneStored) {
  EXPECT_THAT(
      Run("kernel __attribute__((reqd_work_group_size(8, 4, 1))) void "
          "A(global int* a) { a[get_global_id(1) * get_global_size(0) + "
          "get_global_id(0)]++; }",
          "outcome, gsize, wgsize", {"--size", "1024/128,48/16"}),
      ElementsAre("PASS,1024,32", "INVALID_DYNAMIC_PARAMS,48,16"));
}

TEST_F(Planning, EveryKindOfArgumentIsLaidOutAsTheDeviceExpects) {
  EXPECT_THAT(Run(R"(
      typedef struct { char tag; double weight; float3 at; int next[2]; } Node;
      kernel void structs(global Node* nodes, Node seed, global float* out) {
        Node n = nodes[get_global_id(0)];
        out[get_global_id(0)] = nodes[n.next[1]].at.z + seed.weight;
      }
      kernel void halves(global const half* in, global half* out, constant uchar4* k) {
        size_t i = get_global_id(0);
        vstore_half2(vload_half2(i, in) * k[1].w, i, out);
      }
      kernel void volume(read_only image3d_t in, sampler_t s, write_only image2d_t out) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imageui(out, at + 1, read_imageui(in, s, (int4)(at, 1, 0)));
      }
      kernel void copies(global int* a, local int* tile) {
        size_t n = get_local_size(0), first = get_group_id(0) * n;
        event_t copied = async_work_group_copy(tile, a + first, n, 0);
        wait_group_events(1, &copied);
        a[get_global_id(0)] = tile[n - 1 - get_local_id(0)] + 1;
      }
      kernel void layers(read_only image2d_depth_t layers, global int* a) { a[0] = 1; })",
                  "kernel_name, outcome, memory_check, detail LIKE '%layers%'"),
              ElementsAre("structs,PASS,FULL,", "halves,PASS,FULL,",
                          "volume,PASS,FULL,", "copies,PASS,FULL,",
                          "layers,UNSUPPORTED_ARGUMENTS,,1"));
}

TEST_F(Planning, InvalidAccessNamesArgumentOffsetAndLine) {
  here.Write("step.h", "\nint before(global int* p) { return p[-2]; }\n");
  EXPECT_THAT(
      Run("#include \"step.h\"\n"
          "kernel void A(global int* in) { in[0] = before(in); }",
          "outcome, run_count, replace(detail, char(10), '|')"),
      ElementsAre(
          "OUT_OF_BOUNDS,0,\"work-item 1023 reads 4 bytes at offset -8 of "
          "argument 'global int* in', before its start|line 2 of step.h: "
          "int before(global int* p) { return p[-2]; }\""));
}

TEST_F(Planning, CldrivesLaunchIsCheckedToo) {
  EXPECT_THAT(Run("kernel void A(global int* a, global int* b) {\n"
                  "  size_t i = get_global_id(0);\n  b[i] = a[i + 1];\n}",
                  "outcome, detail LIKE '%offset ' || (4 * gsize) || ' of%* "
                  "a''%line 3%'",
                  {"--inputs", "cldrive", "--size", "64,1048576"}),
              ElementsAre("OUT_OF_BOUNDS,1", "OUT_OF_BOUNDS,1"));
}

TEST_F(Planning, StrayReadThatCompilersDropIsOnlyNoted) {
  const std::string source =
      "kernel void A(global int* a, int n) { int x = a[n] + 1; "
      "a[get_global_id(0)]++; }";
  Run(source, "id", {"--inputs", "cldrive"});
  EXPECT_THAT(
      Run(source, "outcome, detail LIKE 'harmless%'",
          {"--inputs", "cldrive", "--build-options", "-cl-opt-disable"}),
      ElementsAre("PASS,1", "OUT_OF_BOUNDS,0"));
}

TEST_F(Planning, SizeThatOutgrowsAFixedArrayDoesNotFit) {
  EXPECT_THAT(
      Run(R"(kernel void A(global int* a) {
      local int tile[128];
      tile[get_local_id(0)] = a[get_global_id(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      a[get_global_id(0)] += tile[0]; })",
          "outcome", {"--size", "1024/128,1024/256,65536/256"}),
      ElementsAre("PASS", "INVALID_DYNAMIC_PARAMS", "INVALID_DYNAMIC_PARAMS"));
}

TEST_F(Planning, RaceIsRecordedAndSynchronisationIsNoRace) {
  EXPECT_THAT(Run(R"(
      kernel void no_barrier(global int* a, local int* t) {
        t[get_local_id(0)] = a[get_global_id(0)];
        a[get_global_id(0)] = t[0] + 1;
      }
      kernel void with_barrier(global int* a, local int* t) {
        t[get_local_id(0)] = a[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        a[get_global_id(0)] = t[0] + 1;
      }
      kernel void across_groups(global int* a) {
        a[get_global_id(0)] += 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
        a[get_global_id(0) + get_global_size(0)] = a[0];
      }
      kernel void atomics(global int* a, global int* sum) {
        atomic_add(sum, a[get_global_id(0)]);
      }
      kernel void same_value(global int* a, global int* flag) {
        *flag = 7;
        a[get_global_id(0)] += 1;
      })",
                  "kernel_name, has_race", {"--size", "65536/64"}),
              ElementsAre("no_barrier,1", "with_barrier,0", "across_groups,1",
                          "atomics,0", "same_value,0"));
}

TEST_F(Planning, OutputThatFollowsAScalarIsInputSensitive) {
  EXPECT_THAT(Run("kernel void A(global float* a, float k) {"
                  "a[get_global_id(0)] = k * get_global_id(0); }",
                  "outcome"),
              ElementsAre("PASS"));
}

TEST_F(Planning, PlanIsTheSameWhateverCameBefore) {
  const std::string source = R"(
      kernel void A(global const int* rows, global const int* columns,
                    global const float* x, global float* y) {
        float sum = 0;
        size_t i = get_global_id(0);
        for (int k = rows[i]; k < rows[i + 1]; ++k) sum += x[columns[k]];
        y[i] = sum;
      })";
  Run(source, "id", {"--size", "256,16384"});
  Run(source, "id", {"--size", "16384", "--again"});
  EXPECT_THAT(
      here.Sql("SELECT outcome, count(*) FROM attempts WHERE gsize = 16384 "
               "GROUP BY plan, output_digest"),
      ElementsAre("PASS,2"));
}

TEST_F(Planning, KernelThatOclgrindRefusesStillRuns) {
  EXPECT_THAT(
      Run("kernel void A(global int* a) {\n"
          "#if !__has_builtin(__builtin_elementwise_add_sat)\n#error old\n"
          "#endif\na[get_global_id(0)] *= 2; }",
          "outcome, memory_check, has_race, active_fraction, "
          "transferred_bytes, detail"),
      ElementsAre("PASS,NONE,,,8192,not checked: Oclgrind cannot build the "
                  "program: error: the device does not say how it defines the "
                  "macros that are tested"));
}

TEST_F(Planning, SizeWithNoValidLaunchIsNotGuessedAtWithoutTheChecker) {
  constexpr const char* kSource = R"(
      kernel void A(global float* a) {
        local float tile[16];
        tile[get_local_id(0)] = a[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        a[get_global_id(0)] = tile[0];
      })";
  Run(kSource, "id");
  here.SetVariable("CLHARVEST_OCLGRIND", "");
  Run(kSource, "id", {"--again"});
  EXPECT_THAT(
      here.Sql("SELECT outcome, count(*) FROM attempts GROUP BY detail"),
      ElementsAre("INVALID_DYNAMIC_PARAMS,2"));
}

TEST_F(Planning, GuardRegionsCatchWhatIsNotSimulated) {
  here.SetVariable("CLHARVEST_OCLGRIND", "");
  EXPECT_THAT(
      Run(R"(
      kernel void good(global int* a) { a[get_global_id(0)] *= 2; }
      kernel void writes(global int* a) { a[get_global_id(0) + 1] += 5; }
      kernel void reads(global int* a, global int* b) {
        b[get_global_id(0)] = a[(int)get_global_id(0) - 1];
      })",
          "outcome, memory_check, transferred_bytes, detail LIKE "
          "'%lengthened%', "
          "detail LIKE '%could not plan%the output depends on what lies%'"),
      ElementsAre("PASS,NONE,8192,0,0", "PASS,NONE,16384,1,0",
                  "UNSUPPORTED_ARGUMENTS,NONE,,0,1"));
}

TEST_F(Planning, ShowExplainsThePlanAndTheVerdict) {
  Run("kernel void A(global float* a, int n) { if (get_global_id(0) < n) "
      "a[get_global_id(0)] *= 2; }",
      "id");
  EXPECT_THAT(
      here.Run({"show", "1"}).out,
      AllOf(
          HasSubstr("global float* a: 1024 elements, random from"),
          HasSubstr("int n = 1024"), HasSubstr("bounds the work-items"),
          HasSubstr("ran 1024 of 1024 work-items and found no invalid access"),
          HasSubstr("so the kernel was timed")));
}

TEST(LaunchBytes, RefusesByNameUntilItIsRaisedAndShrinksNothing) {
  Workspace here;
  here.Write(
      "rows.cl",
      R"(kernel void A(global const float* in, global float* out, int n) {
      int i = get_global_id(0);
      float sum = 0;
      for (int j = 0; j < n; ++j) sum += in[i * n + j];
      out[i] = sum;
    })");
  const Arguments run = {"run",       "rows.cl", "--size",
                         "1024,8192", "--runs",  "1"};
  Arguments tight = run;
  tight.insert(tight.end(), {"--set-limit", "launch-bytes=16KiB"});
  here.Run(tight);
  EXPECT_THAT(here.Sql("SELECT outcome, detail FROM results"),
              AllOf(SizeIs(2),
                    testing::Each(AllOf(
                        HasSubstr("INVALID_DYNAMIC_PARAMS"),
                        HasSubstr("over the limit launch-bytes (16 KiB)")))));
  EXPECT_THAT(here.Run(tight).err, HasSubstr("Nothing to run"));
  here.Run(run);
  EXPECT_THAT(here.Sql("SELECT outcome FROM results"),
              ElementsAre("PASS", "PASS"));
  EXPECT_THAT(here.Sql("SELECT count(DISTINCT plan) FROM attempts"),
              ElementsAre("2"));
}

TEST(LaunchBytes, IsNamedWhereScalingOutgrowsTheDefault) {
  Workspace here;
  here.Run({"run", "-", "--size", "4194304"},
           "kernel void A(global int* a) { a[get_global_id(0) * 1024] *= 2; }");
  EXPECT_THAT(here.Sql("SELECT outcome, detail FROM results").at(0),
              AllOf(HasSubstr("INVALID_DYNAMIC_PARAMS"),
                    HasSubstr("over the limit launch-bytes (2 GiB)")));
}

}  // namespace
}  // namespace clharvest
