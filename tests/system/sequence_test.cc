// Launches that applications make: sequences, views, offsets, NULL pointers,
// and images of any format.

#include <cstring>

#include "base/digest.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

constexpr const char* kPartialSource = R"(
    kernel void partial(global const int* in, global int* out) {
      if (get_local_id(0) != 0) return;
      int sum = 0;
      for (int i = 0; i < get_local_size(0); ++i) sum += in[get_global_id(0) + i];
      out[get_group_id(0)] = sum;
    })";
constexpr const char* kTotalSource = R"(
    kernel void total(global const int* in, global int* out, int n) {
      int sum = 0;
      for (int i = 0; i < n; ++i) sum += in[i];
      out[0] = sum;
    })";

std::string SumOfRamp(int n) {
  return fmt::format(R"({{"buffers": {{"sums": {{"length": 16}}}}, "steps": [
      {{"kernel": "partial", "global": [1024], "local": [64], "arguments":
        {{"in": {{"fill": {{"ramp": [0, 1]}}}}, "out": {{"buffer": "sums"}}}}}},
      {{"kernel": "total", "global": [1], "local": null, "arguments":
        {{"in": {{"buffer": "sums"}}, "n": {}}}}}]}})",
                     n);
}

class Sequence : public testing::Test {
 protected:
  Output Try(const std::string& source, const std::string& json,
             Arguments flags = {}) {
    here.Write("k/a.cl", source);
    here.Write("launch.json", json);
    flags.insert(flags.begin(), {"run", "k", "--device", "pocl", "--runs", "2",
                                 "--launch", "launch.json"});
    return here.Try(flags);
  }

  Lines Rows(const std::string& columns) {
    return here.Sql("SELECT " + columns + " FROM results ORDER BY id");
  }

  // Returns the numbers in one of the files that `outputs` writes.
  template <typename Number>
  std::vector<Number> Saved(const std::string& name) {
    if (!std::filesystem::exists(here.Path("outputs-1")))
      here.Run({"outputs", "1"});
    const std::string file = ReadFile(here.Path("outputs-1/" + name + ".npy"));
    const std::string bytes = file.substr(file.find('\n', 10) + 1);
    std::vector<Number> numbers(bytes.size() / sizeof(Number));
    std::memcpy(numbers.data(), bytes.data(), bytes.size());
    return numbers;
  }

  // Runs the command that the last result's repro prints.
  void ExpectExactRepeat() {
    const std::string notes =
        here.Run({"repro", Rows("max(id)").at(0), "-o", "case"}).err;
    const size_t start = notes.find("run kernel.cl");
    here.Shell(
        fmt::format("cd case && '{}' --db ../clharvest.db {} --device pocl "
                    "--runs 1 --origin repeat",
                    CLHARVEST_PROGRAM,
                    notes.substr(start, notes.find('\n', start) - start)));
    EXPECT_THAT(Rows("count(DISTINCT origin), count(DISTINCT output_digest), "
                     "count(*) - count(output_digest)"),
                ElementsAre("2,1,0"));
  }

  const std::string both = std::string(kPartialSource) + kTotalSource;
  Workspace here;
};

TEST_F(Sequence, GivesATimedRowForEachStep) {
  ASSERT_EQ(Try(both, SumOfRamp(16)).exit_code, 0);
  EXPECT_THAT(
      Rows("kernel_name, step, outcome, gsize, wgsize, transferred_bytes, "
           "run_count, memory_check, simulator_match"),
      ElementsAre("partial,0,PASS,1024,64,8320,2,FULL,IDENTICAL",
                  "total,1,PASS,1,,136,2,FULL,IDENTICAL"));
  EXPECT_THAT(Saved<int32_t>("step1.out"), ElementsAre(1023 * 512));
  EXPECT_THAT(Saved<int32_t>("sums"), SizeIs(16));
  EXPECT_THAT(
      here.Run({"show", "2"}).out,
      AllOf(
          HasSubstr(
              "step 1 (total): 1 work-items in groups that the runtime picks"),
          HasSubstr("the buffer 'sums'")));

  EXPECT_THAT(Try(both, SumOfRamp(16)).out,
              HasSubstr("already stored; step 1"));
  Try(both, SumOfRamp(16), {"--again"});
  EXPECT_THAT(Rows("attempt, step, simulator_match"),
              ElementsAre("2,0,IDENTICAL", "2,1,IDENTICAL"));
  ExpectExactRepeat();
}

TEST_F(Sequence, InvalidReadNamesItsStep) {
  Try(both, SumOfRamp(17));
  EXPECT_THAT(Rows("outcome, run_count"),
              ElementsAre("OUT_OF_BOUNDS,0", "OUT_OF_BOUNDS,0"));
  EXPECT_THAT(
      Rows("detail").at(0),
      HasSubstr("step 1 (total): work-item 0 reads 4 bytes at offset 64"));
}

TEST_F(Sequence, WithoutTheCheckerAnInvalidWriteNamesItsStep) {
  here.SetVariable("CLHARVEST_OCLGRIND", "");
  Try("kernel void A(global int* a, int at) { a[at] += 1; }",
      R"({"buffers": {"a": {"length": 4}}, "steps": [
        {"kernel": "A", "global": 1, "arguments": [{"buffer": "a"}, 3]},
        {"kernel": "A", "global": 1, "arguments": [{"buffer": "a"}, 4]}]})");
  EXPECT_THAT(Rows("detail").at(0), HasSubstr("step 1 wrote at offset 16"));
}

TEST_F(Sequence, StepsMayBeOfSeveralPrograms) {
  here.Write("k/b.cl", kTotalSource);
  here.Serve({"--db", here.Path("clharvest.db")});
  ASSERT_EQ(Try(kPartialSource, SumOfRamp(16), {"--timing", "hot"}).exit_code,
            0);
  EXPECT_THAT(Rows("path, outcome, run_count"),
              ElementsAre("k/a.cl,PASS,2", "k/b.cl,PASS,2"));
  EXPECT_THAT(Saved<int32_t>("step1.out"), ElementsAre(1023 * 512));
  here.StopServer();
  ExpectExactRepeat();
}

TEST_F(Sequence, LaterStepIsPlannedOnWhatTheEarlierOneWrote) {
  Try(R"(kernel void spread(global int* at) { at[get_global_id(0)] = 100 * get_global_id(0); }
         kernel void gather(global const int* at, global const float* in, global float* out) {
           out[get_global_id(0)] = in[at[get_global_id(0)]]; })",
      R"({"buffers": {"at": {}}, "steps": [
        {"kernel": "spread", "arguments": {"at": {"buffer": "at"}}},
        {"kernel": "gather", "arguments": {"at": {"buffer": "at"}}}]})",
      {"--size", "64/16"});
  EXPECT_THAT(
      Rows(
          "outcome, memory_check, plan ->> '$.steps[1].arguments[1].elements'"),
      testing::Each("PASS,FULL,6301"));
}

// The second step ends at once unless the first has run.
TEST_F(Sequence, StepIsTimedOnWhatTheEarlierOnesLeave) {
  Try(R"(kernel void arm(global int* flag) { flag[0] = 1; }
         kernel void fire(global int* flag, global int* out) {
           while (((volatile global int*)flag)[0] != 1) {}
           flag[0] = 0; out[0] += 1; })",
      R"({"buffers": {"flag": {"values": [0]}}, "steps": [
        {"kernel": "arm", "global": 1, "arguments": [{"buffer": "flag"}]},
        {"kernel": "fire", "global": 1, "arguments": [{"buffer": "flag"}]}]})",
      {"--timing", "hot", "--timeout", "20"});
  EXPECT_THAT(Rows("outcome, run_count"), ElementsAre("PASS,2", "PASS,2"));
}

TEST_F(Sequence, TwoViewsOfOneBufferShareItsBytesAndItsRaces) {
  constexpr const char* kCopy =
      "kernel void A(global const int* in, global int* out) { "
      "out[get_global_id(0)] = in[get_global_id(0)] + 1; }";
  const auto launch = [](int items) {
    return fmt::format(
        R"({{"global": {}, "buffers": {{"all": {{"fill": {{"ramp": [0, 1]}}}}}},
        "arguments": [{{"buffer": "all"}}, {{"buffer": "all", "offset_bytes": 512}}]}})",
        items);
  };
  Try(kCopy, launch(128));
  const std::vector<int32_t> all = Saved<int32_t>("all");
  ASSERT_THAT(all, SizeIs(256));
  EXPECT_THAT((std::vector{all[127], all[128], all[255]}),
              ElementsAre(127, 1, 128));
  ExpectExactRepeat();
  Try(kCopy, launch(256));
  EXPECT_THAT(Rows("has_race"), ElementsAre("0", "0", "1"));
}

TEST_F(Sequence, OffsetAndNullPointerReachTheCheckerAndTheDevice) {
  constexpr const char* kSource =
      R"(kernel void A(global int* out, global const int* bias, int use) {
      out[get_global_id(0)] += 10 * get_global_offset(0) + (use ? bias[0] : bias == 0); })";
  const auto launch = [](int use) {
    return fmt::format(
        R"({{"global": 2, "offset": [3], "arguments": [{{"fill": 5}}, {{"buffer": null}}, {}]}})",
        use);
  };
  Try(kSource, launch(0));
  EXPECT_THAT(Rows("outcome, simulator_match"), ElementsAre("PASS,IDENTICAL"));
  EXPECT_THAT(Saved<int32_t>("out"), ElementsAre(5, 5, 5, 36, 36));
  ExpectExactRepeat();
  Try(kSource, launch(1));
  EXPECT_THAT(Rows("detail"),
              testing::Contains(
                  HasSubstr("reads 4 bytes through a pointer that is null")));
}

TEST_F(Sequence, GroupThatTheRuntimePicksIsCheckedInFullOnlyIfItDoesNotMatter) {
  Try(R"(kernel void A(global int* a) { a[get_global_id(0)] *= 2; }
         kernel void B(global int* a) { a[get_group_id(0) * get_local_size(0) + get_local_id(0)] *= 2; })",
      R"({"global": 256, "local": null})");
  EXPECT_THAT(Rows("outcome, wgsize, memory_check"),
              ElementsAre("PASS,,FULL", "PASS,,SAMPLED"));
}

TEST_F(Sequence, ImageHasTheFormatThatIsAskedFor) {
  Try(R"(kernel void A(read_only image2d_t in, global float* out) {
           out[get_global_id(0)] = read_imagef(in, (int2)(get_global_id(0), 0)).x; })",
      R"({"global": 2, "arguments": {"in": {"shape": [2, 1], "format": ["bgra", "unorm_int8"],
          "values": [1, 2, 255, 4, 5, 6, 0, 8]}}})");
  EXPECT_THAT(Rows("outcome, transferred_bytes"), ElementsAre("PASS,32"));
  EXPECT_THAT(Saved<float>("out"), ElementsAre(1, 0));
  ExpectExactRepeat();
}

TEST_F(Sequence, LargeFileTravelsInPieces) {
  std::string bytes(3 << 20, '\1');
  bytes.back() = '\2';
  here.Write("in.bin", bytes);
  here.Serve({"--db", here.Path("clharvest.db"), "--set-limit",
              "launch-data-bytes=2MiB"});
  Try("kernel void A(global const char* in, global char* out) { out[0] = in[(3 "
      "<< 20) - 1]; }",
      R"({"global": 1, "arguments": {"in": {"file": "in.bin"}}})");
  EXPECT_THAT(Rows("outcome, simulator_match, output_digest"),
              ElementsAre("PASS,IDENTICAL," + Sha256(bytes + "\2")));
  here.StopServer();
  ExpectExactRepeat();
}

TEST_F(Sequence, MistakesAreNamedBeforeAnythingRuns) {
  for (
      const auto& [json, cause] :
      std::vector<std::pair<std::string, std::string>>{
          {R"({"steps": [{"kernel": "partial"}, {"kernel": "totl"}]})",
           "step 1 is for 'totl'"},
          {R"({"steps": [{"kernel": "partial"}, {"global": 1}]})",
           "step 1 names no kernel"},
          {R"({"steps": [{"kernel": "partial"}, {"kernel": "total", "arguments": {"m": 1}}]})",
           "step 1 (total): the launch does not suit"},
          {R"({"kernel": "total", "arguments": {"in": {"buffer": "x"}}})",
           "'x' is not among the launch's buffers"},
          {R"({"kernel": "total", "buffers": {"x": {}}})",
           "no argument is given the buffer 'x'"},
          {R"({"kernel": "total", "buffers": {"x": {"length": 2}}, "arguments": {"in": {"buffer": "x", "offset_bytes": 8}}})",
           "reaches past its 8 bytes"},
          {R"({"kernel": "total", "arguments": {"n": {"buffer": null}}})",
           "it takes no NULL"},
          {R"({"kernel": "total", "offset": [1]})",
           "an offset needs a global size"}}) {
    const Output output = Try(both, json);
    EXPECT_NE(output.exit_code, 0) << json;
    EXPECT_THAT(output.err, HasSubstr(cause));
  }
  EXPECT_THAT(Rows("id"), IsEmpty());
}

}  // namespace
}  // namespace clharvest
