// Launch files, and the repro that writes them.

#include <cstring>

#include "base/digest.h"
#include "base/strings.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

constexpr const char* kScaleSource = R"(
    kernel void scale(global const int* in, global int* out, int factor, int n) {
      size_t i = get_global_id(0);
      if (i < n) out[i] = in[i] * factor;
    })";

std::string BytesOf(const std::vector<int32_t>& numbers) {
  std::string bytes(numbers.size() * sizeof(int32_t), '\0');
  std::memcpy(bytes.data(), numbers.data(), bytes.size());
  return bytes;
}

class LaunchFile : public testing::Test {
 protected:
  Output Try(const std::string& json, Arguments flags = {}) {
    here.Write("in/launch.json", json);
    flags.insert(flags.begin(), {"run", "a.cl", "--device", "pocl", "--runs",
                                 "1", "--launch", "in/launch.json"});
    return here.Try(flags);
  }

  // Repeats result 1 from its repro alone.
  void ExpectExactRepeat() {
    here.Run({"repro", "1", "-o", "case"});
    here.Run({"run", "case/kernel.cl", "--launch", "case/launch.json",
              "--device", "pocl", "--runs", "1", "--origin", "repeat"});
    EXPECT_THAT(
        here.Sql(
            "SELECT outcome, count(*) FROM results GROUP BY output_digest, "
            "transferred_bytes, gsize, wgsize"),
        ElementsAre("PASS,2"));
  }

  std::string Simulate() {
    return here.Shell("cd case && oclgrind-kernel -g kernel.sim 2>&1");
  }

  Workspace here;
};

TEST_F(LaunchFile, GivenValuesAndFilesReachTheDevice) {
  here.Write("a.cl", kScaleSource);
  here.Write("in/in.bin", BytesOf({1, -2, 3, 4}));
  here.Serve();
  EXPECT_EQ(
      Try(R"({"global": 4, "local": 2, "arguments": {"in": {"file": "in.bin"},
                    "1": {"values": [9, 9, 9, 9]}, "factor": 10, "n": 3}})")
          .exit_code,
      0);
  EXPECT_THAT(here.Sql("SELECT outcome, gsize, wgsize, active_fraction, "
                       "output_digest FROM results"),
              ElementsAre("PASS,4,2,0.75," +
                          Sha256(BytesOf({1, -2, 3, 4, 10, -20, 30, 9}))));
  ExpectExactRepeat();
}

TEST_F(LaunchFile, PlannerSuppliesTheRestAndResultsStayApart) {
  here.Write("a.cl", kScaleSource);
  Try(R"({"arguments": {"n": 100}})");
  Try(R"({"arguments": {"in": {"length": 512}}})");
  EXPECT_THAT(Try(R"({"arguments": {"n": {"value": 100}}})").err,
              HasSubstr("Nothing to run"));
  Try(R"({"arguments": {"in": {"length": 10}, "n": 11}})");
  EXPECT_THAT(here.Sql("SELECT outcome, transferred_bytes / 8 FROM results"),
              ElementsAre("PASS,200", "PASS,1024", "OUT_OF_BOUNDS,"));
}

TEST_F(LaunchFile, MistakesAreRefusedBeforeAnythingRuns) {
  here.Write("a.cl", kScaleSource);
  here.Write("in/odd.bin", "12345");
  const std::string signature =
      "scale(global const int* in, global int* out, int factor, int n): ";
  for (const auto& [json, complaint] :
       std::vector<std::pair<std::string, std::string>>{
           {R"({"arguments": {"fctor": 2}})",
            signature + "there is no argument 'fctor'"},
           {R"({"arguments": {"factor": 2.5}})",
            signature + "'int factor': int cannot hold '2.5'"},
           {R"({"arguments": {"in": 2}})", "it takes no value"},
           {R"({"arguments": {"n": 1, "3": 1}})", "is given twice"},
           {R"({"arguments": {"n": 1, "n": 2}})", "\"n\" is given twice"},
           {R"({"arguments": {"in": {"lenght": 2}}})",
            "\"in\": \"lenght\": an argument has only"},
           {R"({"arguments": {"in": {"file": "odd.bin"}}})",
            "its file holds 5 bytes"},
           {R"({"arguments": {"in": {"file": "none.bin"}}})", "none.bin"},
           {R"({"kernel": "other"})", "no selected kernel has that name"},
           {R"({"global": [0]})", "at least 1, not 0"},
           {R"({"global": 4,)", "in/launch.json: it is not JSON"}}) {
    const Output output = Try(json);
    EXPECT_NE(output.exit_code, 0) << json;
    EXPECT_THAT(output.err, HasSubstr(complaint));
  }
  EXPECT_THAT(Try(R"({"global": 64})", {"--size", "128"}).err,
              HasSubstr("cannot also be"));
  EXPECT_THAT(here.Sql("SELECT id FROM attempts"), IsEmpty());
}

TEST_F(LaunchFile, DataFilesSurviveAMergeAndGoWithTheirResults) {
  here.Write("a.cl", kScaleSource);
  const std::string data = BytesOf({0, -1, 256, 7});
  here.Write("in/in.bin", data);
  Try(R"({"global": 4, "arguments": {"in": {"file": "in.bin"}}})",
      {"--db", "first.db"});
  here.Run({"import", "first.db"});
  here.Run({"repro", "1", "-o", "case"});
  EXPECT_EQ(here.Shell("cat case/data/*.bin"), data);
  here.Run({"remove", "--import", "1"});
  EXPECT_THAT(here.Sql("SELECT count(*) FROM launch_data"), ElementsAre("0"));
}

TEST_F(LaunchFile, ReproCarriesHeadersMacrosAndStructs) {
  here.Write("common/pair.h", "typedef struct { char tag; float x[2]; } Pair;");
  here.Write("src/a.cl", R"(
      #include "../common/pair.h"
      inline uint turn(uint x) { return (x << 5) | (x >> 27); }
      kernel void A(global Pair* p, Pair k, global uchar* b, local uint* t) {
        size_t i = get_global_id(0);
        t[get_local_id(0)] = turn(b[i]);
        p[i].x[1] += k.x[0] * SCALE + t[get_local_id(0)];
      })");
  here.Run({"run", "src/a.cl", "-D", "SCALE=(1 + 2)", "--size", "6/3", "--seed",
            "5", "--device", "pocl", "--runs", "1"});
  ExpectExactRepeat();
  EXPECT_THAT(Simulate(),
              AllOf(HasSubstr("Global Memory"), Not(HasSubstr("rror")),
                    Not(HasSubstr("Invalid"))));
}

TEST_F(LaunchFile, SimulationHasTheSameBytesAndTheSameFault) {
  here.Write("a.cl", kScaleSource);
  Try(R"({"global": 3, "arguments": {"in": {"values": [258, -1]}, "factor": 2, "n": 3,
          "out": {"fill": 0, "length": 3}}})");
  here.Run({"repro", "1", "-o", "case"});
  EXPECT_THAT(
      Simulate(),
      AllOf(HasSubstr("Invalid read of size 4"), HasSubstr("02 01 00 00"),
            HasSubstr("04 02 00 00"), HasSubstr("FE FF FF FF")));
  EXPECT_THAT(here.Try({"repro", "1", "-o", "case"}).err,
              HasSubstr("not an empty folder"));
}

TEST_F(LaunchFile, ReproOfImagesHasNoSimulation) {
  here.Write(
      "a.cl",
      R"(kernel void A(read_only image2d_t in, sampler_t s, global int4* out) {
      out[get_global_id(0)] = read_imagei(in, s, (int2)(get_global_id(0), 0)); })");
  here.Run({"run", "a.cl", "--device", "pocl", "--runs", "1"});
  EXPECT_THAT(here.Run({"repro", "1"}).err,
              HasSubstr("image2d_t in' has no .sim form"));
  EXPECT_FALSE(exists(here.Path("repro-1/kernel.sim")));
  ExpectExactRepeat();
}

TEST(WholeNumbers, MayEndInPointZero) {
  Workspace here;
  here.Write("l.json",
             R"({"global": [64.0], "arguments": {"a": {"length": 128.0}}})");
  here.Run(
      {"run", "-", "--launch", "l.json", "--runs", "2.0", "--size", "64.0"},
      kDoubleSource);
  EXPECT_THAT(
      here.Sql("SELECT gsize, transferred_bytes, run_count FROM results"),
      ElementsAre("64,1024,2"));
  for (const char* size : {"64.5", "64.000"})
    EXPECT_EQ(here.Try({"drive", "--size", size}).exit_code, 2);
}

TEST(Repro, MacroThatEndsInABackslashBuilds) {
  Workspace here;
  here.Run({"run", "-", "-D", "Z=\\", "--size", "8"}, kDoubleSource);
  here.Run({"repro", "1", "-o", "out"});
  here.Run({"run", "out/kernel.cl", "--launch", "out/launch.json"});
  EXPECT_THAT(here.Sql("SELECT outcome FROM results"),
              ElementsAre("PASS", "PASS"));
}

// Runs a kernel that takes a `type` pointer on the array that `numpy` makes.
Output RunOnArray(Workspace& here, const std::string& type,
                  const std::string& numpy) {
  here.Shell("/usr/bin/python3 -c \"from numpy import *; a = " + numpy +
             "; save('a.npy', a); a.tofile('a.bin')\"");
  here.Write("npy.json",
             R"({"global": [4], "arguments": {"a": {"file": "a.npy"}}})");
  here.Write("a.cl", ReplaceAll(kDoubleSource, "int*", type + "*"));
  return here.Try({"run", "a.cl", "--launch", "npy.json"});
}

TEST(NpyFile, GivesThePlanThatItsBytesWould) {
  Workspace here;
  EXPECT_EQ(RunOnArray(here, "float2", "arange(8, dtype='f4').reshape(4, 2)")
                .exit_code,
            0);
  here.Write("raw.json",
             ReplaceAll(ReadFile(here.Path("npy.json")), "npy", "bin"));
  here.Run({"drive", "--launch", "raw.json"});
  EXPECT_THAT(here.Sql("SELECT count(*), transferred_bytes FROM results GROUP "
                       "BY plan, output_digest"),
              ElementsAre("2,64"));
}

TEST(NpyFile, ThatDoesNotSuitItsArgumentIsRefused) {
  Workspace here;
  for (const auto& [type, numpy, cause] :
       {std::tuple{"float", "ones(4)", "array of double, not float"},
        {"float", "ones(4, 'i4')", "array of int, not float"},
        {"float", "ones((2, 2), 'f4').T", "Fortran order"},
        {"float", "ones(4, '>f4')", "big-endian"},
        {"float", "ones(4, 'f4,i4')", "records"},
        {"float3", "ones((4, 3), 'f4')",
         "takes 4 numbers along the last axis"}}) {
    EXPECT_THAT(RunOnArray(here, type, numpy).err, HasSubstr(cause));
  }
  here.Shell("truncate -s -4 a.npy");
  EXPECT_THAT(here.Try({"drive", "--launch", "npy.json"}).err,
              HasSubstr("the shape 4x3, but 44 bytes"));
  EXPECT_THAT(here.Sql("SELECT id FROM results"), IsEmpty());
}

}  // namespace
}  // namespace clharvest
