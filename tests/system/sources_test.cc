// Sources as people save them.

#include "base/strings.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

namespace fs = std::filesystem;

constexpr const char* kNames =
    "SELECT path, kernel_name, parse_status FROM static_features";

// Each "// expect:" line in cases/counts gives a kernel and its six counts.
TEST(Sources, EveryCaseGetsItsCounts) {
  Workspace here;
  const fs::path cases = fs::path(CLHARVEST_SOURCE_DIR) / "tests/cases/counts";
  here.Run({"add", cases});
  const Lines expected = Expectations(cases);
  EXPECT_THAT(
      here.Sql("SELECT path || ' ' || ifnull(kernel_name, 'NULL') || ' ' || "
               "ifnull(grewe_compute_operation_count || ' ' || "
               "grewe_rational_operation_count || ' ' || "
               "grewe_global_memory_access_count || ' ' || "
               "grewe_local_memory_access_count || ' ' || "
               "grewe_coalesced_memory_access_count || ' ' || "
               "grewe_atomic_operation_count, 'NULL') FROM static_features"),
      AllOf(Not(IsEmpty()), testing::UnorderedElementsAreArray(expected)));
}

TEST(Sources, EveryEncodingOfOneTextIsOneProgram) {
  Workspace here;
  here.Write("plain.cl", std::string("// café\n") + kDoubleSource);
  here.Shell(R"(mkdir saved; cd saved
      sed 's/$/\r/' ../plain.cl >crlf.cl
      tr '\n' '\r' <../plain.cl >cr.cl
      { printf '\xef\xbb\xbf'; cat crlf.cl; } >bom.cl
      for form in utf-16 utf-32; do
        iconv -f utf-8 -t $form crlf.cl >$form.cl
      done)");
  EXPECT_THAT(here.Run({"add", "saved"}).err,
              HasSubstr("1 added, 4 already stored"));
  EXPECT_THAT(here.Sql("SELECT src_sha256 FROM static_features"),
              ElementsAre(here.Shell("sha256sum plain.cl").substr(0, 64)));
}

TEST(Sources, Latin1CommentDoesNoHarm) {
  Workspace here;
  here.Run({"run", "-", "--size", "8"},
           std::string("/* \xA9 caf\xE9*/") + kDoubleSource);
  EXPECT_THAT(here.Sql("SELECT outcome FROM results"), ElementsAre("PASS"));
}

TEST(Sources, BadFilesAreNamedAndTheRestGoOn) {
  Workspace here;
  here.Write("in/binary.cl", std::string("\x7F"
                                         "ELF\2\1\0\0\0x",
                                         10));
  here.Write("in/good one.cl", kDoubleSource);
  here.Write("in/huge.cl", std::string((4 << 20) + 1, ' '));
  here.Write("in/notes.txt", "not a kernel");
  here.Write("in/._good one.cl", "litter");
  here.Shell(
      "ln -s nowhere in/dangling.cl; ln -s . in/loop; mkfifo in/pipe.cl;"
      "tar czf whole.tgz in/huge.cl; head -c 200 whole.tgz >in/cut.tgz");
  const Output output = here.Try({"add", "in", "absent.cl"});
  EXPECT_EQ(output.exit_code, 3);
  EXPECT_THAT(output.err,
              AllOf(HasSubstr("in/binary.cl: it is binary"),
                    HasSubstr("in/huge.cl: the file is over the limit "
                              "program-bytes (4 MiB)"),
                    HasSubstr("in/dangling.cl: cannot read it"),
                    HasSubstr("in/cut.tgz: cannot unpack it"),
                    HasSubstr("absent.cl: cannot read it: No such file")));
  EXPECT_THAT(here.Sql(kNames), ElementsAre("in/good one.cl,A,PARSED"));
}

TEST(Sources, RunWithNothingAcceptedDrivesNothing) {
  Workspace here;
  here.Run({"add", "-"}, kDoubleSource);
  EXPECT_EQ(here.Try({"run", "absent.cl"}).exit_code, 3);
  here.Write("empty/readme.txt", "");
  EXPECT_EQ(here.Try({"run", "empty"}).exit_code, 1);
  EXPECT_THAT(here.Sql("SELECT id FROM results"), IsEmpty());
}

TEST(Sources, ArchivesGiveTheSameProgramsAsTheirFolder) {
  Workspace here;
  here.Write("top/src/naïve one.cl", "#include \"../inc/k.h\"\n");
  here.Write("top/src/b.CL", "#include <op.h>\nkernel void B() {}");
  here.Write("top/inc/k.h", kDoubleSource);
  here.Write("top/lib/op.h", "// Empty.");
  here.Write("__MACOSX/top/._b.cl", "litter");
  here.Shell(R"(ln top/src/b.CL top/src/hard.cl; ln -s b.CL top/src/soft.cl
      tar cf a.tar top; tar cjf a.tar.bz2 ./top; tar cJf a.tar.xz top
      tar cf v7.tar --format=v7 top; pzstd -q a.tar; zip -qry a.zip top __MACOSX)");
  here.Run({"add", "top", "-I", "top/lib"});
  here.Shell("mv top moved");
  for (const char* archive :
       {"a.tar", "a.tar.bz2", "a.tar.xz", "a.tar.zst", "v7.tar", "a.zip"}) {
    EXPECT_THAT(here.Run({"add", archive, "-I", "top/lib"}).err,
                HasSubstr("0 added, 4 already stored"))
        << archive;
  }
  EXPECT_THAT(
      here.Run({"add", "-", "-I", "top/lib"}, ReadFile(here.Path("a.zip"))).out,
      HasSubstr("naïve one.cl"));
  EXPECT_THAT(here.Sql(kNames), ElementsAre("top/src/b.CL,B,PARSED",
                                            "top/src/naïve one.cl,A,PARSED"));
}

TEST(Sources, NestedArchivesStopAtTheLimit) {
  Workspace here;
  here.Write("a.cl", kDoubleSource);
  here.Shell(
      "gzip a.cl; tar cf 1.tar a.cl.gz; tar czf 2.tgz 1.tar; "
      "tar cf 3.tar 2.tgz");
  const Output output = here.Try({"add", "2.tgz", "3.tar", "a.cl.gz"});
  EXPECT_EQ(output.exit_code, 3);
  EXPECT_THAT(output.err, AllOf(HasSubstr("3.tar/2.tgz/1.tar: "),
                                HasSubstr("archive-nesting"),
                                HasSubstr("1 added, 1 already stored")));
  EXPECT_THAT(here.Sql(kNames), ElementsAre("2.tgz/1.tar/a.cl,A,PARSED"));
}

TEST(Sources, HeadersOptionsAndOriginArePartOfIdentity) {
  Workspace here;
  here.Serve();
  here.Write("a.cl", "#include \"n.h\"\nkernel void A(int x) { x = N; }");
  here.Write("n.h", "#define N x");
  here.Run({"add", "a.cl"});
  here.Write("n.h", "#define N x + M");
  here.Run({"add", "a.cl", "-DM=1"});
  here.Run({"add", "a.cl", "--build-options", "  -D  M=1 -I ."});
  here.Run({"add", "a.cl", "-D", "M=x * x"});
  here.Run({"add", "a.cl", "-DM=1", "--origin", "other"});
  EXPECT_THAT(here.Sql("SELECT origin, build_options, "
                       "grewe_compute_operation_count FROM static_features"),
              ElementsAre("local,\"\",0", "local,'-DM=1,1",
                          "local,\"\"\"-DM=x * x\"\"\",2", "other,'-DM=1,1"));
}

TEST(Sources, AwkwardIncludesAreFollowed) {
  Workspace here;
  here.Write("src/a.cl", R"(
      #include "once.h"
      #include "../src/once.h"
      #include "win\path.h"
      #include CHOSEN
      // #include "commented.h"
      #ifdef NEVER
      #include <stdio.h>
      #endif
      kernel void A(global Pair* p) { p->a = WINDOWS + COMPUTED; })");
  here.Write("src/once.h",
             "#pragma once\n#include \"once.h\"\n"
             "typedef struct { int a; } Pair;");
  here.Write("src/win/path.h", "#define WINDOWS 1");
  here.Write("src/chosen.h", "#define COMPUTED 1");
  here.Write("src/commented.h", "");
  here.Run({"add", "src", "-D", "CHOSEN=\"chosen.h\""});
  EXPECT_THAT(here.Sql("SELECT parse_status, diagnostics FROM static_features"),
              ElementsAre("PARSED,"));
  EXPECT_THAT(here.Sql("SELECT path FROM headers"), SizeIs(4));
}

TEST(Sources, HeadersOutsideTheSubmissionAreNotUsed) {
  Workspace here;
  here.Write("private.h", "private words");
  here.Write("in/a.cl", "#include \"" + here.Path("private.h").string() + "\"");
  here.Write("in/b.cl", "#include \"../../private.h\"");
  here.Shell("tar cf in.tar in");
  EXPECT_THAT(here.Try({"add", "in.tar"}).err,
              HasSubstr("by its absolute path"));
  EXPECT_THAT(here.Sql("SELECT path, diagnostics LIKE '%file not found%' FROM "
                       "static_features"),
              ElementsAre("in.tar/in/b.cl,1"));
}

class PrivateFile : public testing::Test {
 protected:
  PrivateFile() {
    here.Write("private/key", "hush\n");
    here.Write("private/other.cl", kDoubleSource);
    here.Write("common.h", "#define N 2\n");
    const std::string kernel = kDoubleSource;
    here.Write("corpus/greedy.cl",
               "#if 0\n#include \"../private/key\"\n#endif\n" + kernel);
    here.Write("corpus/masked.cl", "#include \"masked.h\"\n" + kernel);
    here.Write(
        "corpus/guessed.cl",
        "#define K \"../private/key\"\n#if 0\n#include K\n#endif\n" + kernel);
    here.Write("corpus/shares.cl", "#include \"../common.h\"\n" + kernel);
    here.Shell(
        "cd corpus; ln -s ../private/key link.cl; ln -s ../private/key "
        "masked.h; ln -s ../private folder");
  }

  Lines Stored() {
    return here.Sql("SELECT path FROM static_features ORDER BY 1");
  }
  Lines Secrets() {
    return here.Sql("SELECT 1 FROM source_text WHERE text LIKE '%hush%'");
  }

  Workspace here;
};

TEST_F(PrivateFile, IsOutOfAFoldersReach) {
  const std::string folder = std::filesystem::canonical(here.Path("private"));
  EXPECT_THAT(here.Try({"add", "corpus"}).err,
              AllOf(HasSubstr("it includes " + folder + "/key"),
                    HasSubstr("it is a link to " + folder + "/key"),
                    HasSubstr("-I " + folder + " would admit it")));
  EXPECT_THAT(Stored(), ElementsAre("corpus/guessed.cl"));
  EXPECT_THAT(Secrets(), IsEmpty());

  here.Run({"add", "corpus", "-I", "."});
  EXPECT_THAT(Secrets(), SizeIs(1));
}

TEST_F(PrivateFile, IsOutOfANamedFilesReachThoughHeadersAreNot) {
  here.Try({"add", "corpus/greedy.cl", "corpus/masked.cl", "corpus/guessed.cl",
            "corpus/link.cl", "corpus/shares.cl"});
  EXPECT_THAT(Stored(), ElementsAre("corpus/guessed.cl", "corpus/shares.cl"));
  EXPECT_THAT(Secrets(), IsEmpty());
}

TEST_F(PrivateFile, IsOutOfAManifestsReach) {
  here.Write("corpus/disguised.cl", R"({"path": "../private/other.cl"})");
  here.Write("corpus/list.jsonl", R"({"path": "../private/key"}
{"path": "greedy.cl", "build_options": "-I../private"}
{"source": "kernel void A(global char* a) {}", "launch": {"arguments": {"a": {"file": "../private/key"}}}}
{"path": "shares.cl"}
)");
  EXPECT_THAT(here.Try({"add", "corpus/disguised.cl", "corpus/list.jsonl"}).err,
              HasSubstr("3 files rejected"));
  EXPECT_THAT(Stored(), ElementsAre("corpus/disguised.cl", "corpus/shares.cl"));
  EXPECT_THAT(Secrets(), IsEmpty());
}

}  // namespace
}  // namespace clharvest
