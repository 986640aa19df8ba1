// Scraped corpora: guessed macros, preludes, manifests, labels and copies.

#include "base/strings.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

class Corpus : public testing::Test {
 protected:
  std::string HashOf(const std::string& source) {
    const std::string origin = std::to_string(++sources_);
    here.Run({"add", "-", "--origin", origin}, source);
    return here
        .Sql("SELECT structure_hash FROM static_features WHERE origin = '" +
             origin + "'")
        .at(0);
  }

  Workspace here;

 private:
  int sources_ = 0;
};

TEST_F(Corpus, GuessedMacrosGetHostedKernelsToAVerdict) {
  const std::string folder = CLHARVEST_SOURCE_DIR "/tests/cases/hosted";
  EXPECT_THAT(here.Run({"run", folder, "--infer-macros", "--runs", "1"}).err,
              AllOf(HasSubstr("15 with guessed macros; 3 with errors"),
                    HasSubstr("'BLOCK_SIZ' is not inferred, since it is one "
                              "letter from 'BLOCK_SIZE'")));
  EXPECT_THAT(here.Sql("SELECT path || ' ' || ifnull(inferred_options, 'none') "
                       "FROM static_features"),
              testing::UnorderedElementsAreArray(Expectations(folder)));
  EXPECT_THAT(here.Sql("SELECT outcome, count(*) FROM results WHERE "
                       "build_options != '' GROUP BY 1"),
              ElementsAre("PASS,15"));
  EXPECT_THAT(LinesOf(here.Run({"query", "results", "--where",
                                "inferred_options~TILE", "--format", "jsonl"})
                          .out),
              ElementsAre(HasSubstr("tile_size.cl")));
  EXPECT_THAT(here.Run({"add", folder, "--infer-macros"}).err,
              HasSubstr("0 added, 19 already stored"));
}

TEST_F(Corpus, PreludeServesTheFrontEndTheDeviceAndTheRepro) {
  here.Write("host/prelude.h", "#include \"types.h\"\n#define GAIN 3\n");
  here.Write("host/types.h", "typedef int number;\n");
  here.Write("a.cl",
             "kernel void A(global number* a) {\n  a[(int)get_global_id(0) - "
             "1] *= GAIN;\n}\n");
  here.Run({"run", "a.cl", "--prelude", "host/prelude.h", "--runs", "1"});
  EXPECT_THAT(
      here.Sql("SELECT outcome, detail LIKE '%line 2: a[%' FROM results"),
      ElementsAre("OUT_OF_BOUNDS,1"));
  here.Run({"repro", "1", "-o", "repro"});
  EXPECT_THAT(here.Run({"add", "repro/kernel.cl"}).err,
              HasSubstr("with 1 kernel: 1 added, 0 already stored."));
  EXPECT_THAT(here.Try({"add", "a.cl", "--prelude", "absent.h"}).err,
              HasSubstr("the prelude absent.h"));
}

TEST_F(Corpus, ManifestGivesEachEntryItsOwnSettingsAndNamesBadLines) {
  here.Write(
      "set/scale.cl",
      "kernel void A(global int* a, int n) { a[get_global_id(0)] *= n + K; }");
  here.Write("set/three.bin", std::string("\1\0\0\0\2\0\0\0\3\0\0\0", 12));
  here.Write(
      "set/all.jsonl",
      R"({"path": "scale.cl", "origin": "one", "build_options": "-DK=1", "labels": {"model": "a", "try": 7, "kept": true}, "launch": {"global": 3, "arguments": {"a": {"file": "three.bin"}, "n": 2}}})"
      "\n"
      R"({"path": "scale.cl", "origin": "one", "build_options": "-DK=1", "launch": {"global": 64}})"
      "\n"
      "\n"
      "{\"path\": \n"
      R"({"path": "absent.cl"})"
      "\n"
      R"({"path": "scale.cl", "build_options": "-DK=2", "launch": {"arguments": {"m": 1}}})"
      "\n"
      R"({"source": "kernel void B(global int* a) { a[get_global_id(0)] += 1; }", "labels": {"try": "7"}})"
      "\n"
      R"({"source": "", "lables": {}})"
      "\n");
  const Output run =
      here.Try({"run", "set/all.jsonl", "--runs", "1", "--format", "jsonl"});
  EXPECT_EQ(run.exit_code, 3);
  EXPECT_THAT(
      run.err,
      AllOf(HasSubstr("all.jsonl:4: it is not JSON"),
            HasSubstr("all.jsonl:5: set/absent.cl"),
            HasSubstr("all.jsonl:6: set/scale.cl: the launch does not suit"),
            HasSubstr("all.jsonl:8: \"lables\"")));
  EXPECT_THAT(
      run.out,
      HasSubstr(R"("labels":"{\"kept\":true,\"model\":\"a\",\"try\":7}")"));
  const std::string rows =
      "SELECT origin, path, gsize, outcome, labels ->> 'model' FROM results "
      "ORDER BY gsize";
  const Lines expected = {"one,set/scale.cl,3,PASS,a",
                          "one,set/scale.cl,64,PASS,a",
                          "local,set/all.jsonl:7,1024,PASS,"};
  EXPECT_EQ(here.Sql(rows), expected);
  EXPECT_THAT(here.Run({"drive", "--runs", "1"}).err,
              HasSubstr("all 3 launches have a result"));
  EXPECT_EQ(here.Run({"query", "samples", "--where", "labels.try=7",
                      "--count-by", "run", "--format", "csv"})
                .out,
            "run,count\n1,3\n");
  EXPECT_EQ(here.Run({"query", "kernels", "--where", "labels.kept=true",
                      "--columns", "id,labels.model", "--format", "csv"})
                .out,
            "id,labels.model\n1,a\n");

  // Launches, their data and labels all survive a merge.
  here.Shell("mv clharvest.db first.db");
  here.Run({"import", "first.db"});
  here.Run({"remove", "--job", "2"});
  here.Run({"drive", "--runs", "1"});
  EXPECT_EQ(here.Sql(rows), expected);
}

TEST_F(Corpus, ReplacedLabelIsReported) {
  const std::string entry =
      R"({"source": "kernel void A(global int* a) {}", "labels": {"n": )";
  EXPECT_THAT(
      here.Run({"add", "-"}, entry + "1}}\r\n" + entry + "2}}").err,
      HasSubstr(
          "<stdin>:2: it is a copy of kernel 1, whose label 'n' it replaces"));
}

TEST_F(Corpus, HashIgnoresNamesAndLayoutButNothingElse) {
  const std::string original = R"(
      typedef struct { int count; float weight; } Item;
      constant float table[2] = {0.5f, 1.5f};
      float weigh(Item item) { return item.weight * table[item.count & 1]; }
      kernel void A(global Item* items, global float4* out, int n) {
        int i = get_global_id(0);
        for (int k = 0; k < 3; k++) if (i < n) out[i].x += sin(weigh(items[i]));
      })";
  const std::string hash = HashOf(original);
  // Stored hashes must stay comparable with new ones.
  EXPECT_EQ(hash, "0e7519d1e28b7b13df744796bef37e95");
  EXPECT_EQ(hash, HashOf(R"(
      #define ROUNDS 3
      struct thing { int a; float b; };  // A comment.
      int unused(void) { return 4; }
      __constant float t[2] = {.5f, 1.50f};
      float f(struct thing x) { return (x.b) * t[x.a & 0x1]; }
      __kernel void other(__global struct thing *p, __global float4 *q, int m)
      { int id = get_global_id(0);
        for (int j = 0; j < ROUNDS; j++) { if (id < m) { q[id].s0 += sin(f(p[id])); } } })"));
  for (const auto& [from, to] : {std::pair{"+=", "-="},
                                 {"k < 3", "k < 4"},
                                 {"i < n", "i <= n"},
                                 {"i < n", "k < n"},
                                 {"1.5f", "2.5f"},
                                 {"& 1", "| 1"},
                                 {"sin", "cos"},
                                 {"].x", "].y"},
                                 {"item.weight", "item.count"},
                                 {"int n", "uint n"},
                                 {"k++", "k--"}}) {
    EXPECT_NE(HashOf(ReplaceAll(original, from, to)), hash) << to;
  }
}

TEST_F(Corpus, UniqueRunsOneOfEachCopy) {
  here.Write("k/a.cl", kDoubleSource);
  here.Write("k/b.cl",
             "kernel void B(global int *x) {\n x[get_global_id(0)]*=2; }");
  here.Write("k/c.cl",
             "kernel void B(global int *x) { x[get_global_id(0)] *= 3; }");
  here.Run({"add", "k"});
  here.Run({"drive", "--unique", "--runs", "1"});
  EXPECT_THAT(here.Sql("SELECT path FROM results ORDER BY 1"),
              ElementsAre("k/a.cl", "k/c.cl"));
}

TEST(ManifestArray, IsReadAsLinesAre) {
  Workspace here;
  here.Write("a.cl", kDoubleSource);
  here.Write("list.json",
             "[\n {\"path\": \"a.cl\"},\n 7,\n {\"source\": \"kernel void B() "
             "{}\"}\n]");
  EXPECT_THAT(here.Try({"add", "list.json"}).err,
              HasSubstr("rejected list.json[1]: it is not a JSON object"));
  EXPECT_THAT(here.Sql("SELECT path, kernel_name FROM static_features"),
              ElementsAre("a.cl,A", "list.json[2],B"));
}

}  // namespace
}  // namespace clharvest
