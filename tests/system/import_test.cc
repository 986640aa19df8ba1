// Importing files. Databases are in merge_test.cc, and what a libcecl log's
// launches add up to is in log_totals_test.cc.

#include <csignal>

#include "base/strings.h"
#include "tests/support/imports.h"
#include "tests/support/testing.h"

namespace clharvest {
namespace {

namespace fs = std::filesystem;

// A folder in cases/imports has the files in/, queries.sql with a statement on
// each line, and their rows in expected.csv.
class ImportCase : public testing::TestWithParam<std::string> {
 protected:
  void ExpectRows(Workspace& here) const {
    Lines rows;
    for (const std::string& query : LinesOf(ReadFile(folder / "queries.sql"))) {
      for (const std::string& row : here.Sql(query)) rows.push_back(row);
    }
    EXPECT_EQ(rows, LinesOf(ReadFile(folder / "expected.csv")));
  }

  fs::path folder = ImportCases() / GetParam();
};

Lines CaseNames() {
  Lines names;
  for (const auto& entry : fs::directory_iterator(ImportCases())) {
    names.push_back(entry.path().filename());
  }
  return names;
}

INSTANTIATE_TEST_SUITE_P(Of, ImportCase, testing::ValuesIn(CaseNames()),
                         [](const auto& test) { return test.param; });

TEST_P(ImportCase, GivesItsRowsOnceAndCanBeUndone) {
  Workspace here;
  here.Serve();
  const int exit_code = here.Try({"import", folder / "in"}).exit_code;
  ExpectRows(here);
  EXPECT_EQ(exit_code,
            here.Sql("SELECT 1 FROM import_problems").empty() ? 0 : 3);
  const std::string dump = "sqlite3 ../server/clharvest.db .dump";
  const std::string before = here.Shell(dump);
  EXPECT_THAT(here.Try({"import", folder / "in"}).out,
              HasSubstr("Nothing new"));
  EXPECT_EQ(here.Shell(dump), before);
  here.Run({"remove", "--import", "1"});
  EXPECT_THAT(
      LinesOf(here.Shell(dump + " | grep ^INSERT | grep -v sqlite_sequence")),
      ElementsAre(HasSubstr("REMOVED")));
}

TEST_P(ImportCase, GivesTheSameRowsAsWindowsAndMacOsWouldSaveIt) {
  Workspace here;
  here.Shell("cp -r '" + folder.string() + R"(/in' top
      for file in $(find top -type f); do
        sed -z 's/\n/\r\n/g' "$file" | iconv -f utf-8 -t utf-16 >saved
        mv saved "$file"
      done
      mkdir top/__MACOSX; echo litter | tee top/.DS_Store >top/__MACOSX/a
      tar czf all.tgz --sort=name top)");
  const Output output =
      here.Try({"import", "-"}, ReadFile(here.Path("all.tgz")));
  EXPECT_THAT(output.out,
              HasSubstr("skipped        0 files\n  rejected       0"));
  ExpectRows(here);
}

TEST(Import, BinaryRecordsAreTheSameAsTheirText) {
  Workspace here;
  for (const auto& [text, type] :
       {std::pair{"libcecl_records/in/run.pbtxt", "BenchmarkRun"},
        {"cldrive_records/in/instances.pbtxt", "CldriveInstances"}}) {
    here.Shell(fmt::format(
        "protoc -I '{}/proto' clharvest/legacy/records.proto "
        "--encode=clharvest.legacy.{} <'{}' >binary",
        CLHARVEST_SOURCE_DIR, type, (ImportCases() / text).string()));
    here.Run({"import", "binary"});
    EXPECT_THAT(here.Run({"import", ImportCases() / text}).out,
                HasSubstr("Nothing new"));
  }
  here.Shell("head -c 100 binary >cut.pb");
  EXPECT_THAT(here.Try({"import", "cut.pb"}).err,
              HasSubstr("damaged protocol buffer"));
}

TEST(Import, FurtherRunsUpdateTheMeansAndRemovingTakesThemOut) {
  Workspace here;
  here.Write("a/logs/1/gpu/s-1.0-b", Log({10}));
  here.Run({"import", "a"});
  here.Write("a/logs/2/gpu/s-1.0-b", Log({10}));
  here.Write("a/logs/3/gpu/s-1.0-b", Log({40, 100}));
  // No top folder, and none named logs.
  here.Shell("cd a/logs; /usr/bin/python3 -m zipfile -c ../../more.zip 1 2 3");
  EXPECT_THAT(here.Run({"import", "more.zip"}).out,
              HasSubstr("2 records (3 launches)\n  already known  1 record"));
  const std::string figures =
      "SELECT kernel_time_ns, kernel_time_median_ns, run_count, import_id FROM "
      "results";
  EXPECT_THAT(here.Sql(figures), ElementsAre("40,25,4,1"));
  here.Write("b/logs/4/gpu/s-1.0-b", Log({1}));
  here.Run({"import", "b"});
  here.Run(
      {"remove", "--import", "1"});  // The second import holds its run too.
  EXPECT_THAT(here.Sql(figures), ElementsAre("32,10,5,2"));
  EXPECT_THAT(here.Run({"remove", "--import", "2"}).out,
              HasSubstr("in 1 result shared"));
  EXPECT_THAT(here.Sql(figures), ElementsAre("1,1,1,3"));
}

TEST(Import, LooseLogsWithOneTextAreRunsButACopyIsNot) {
  Workspace here;
  here.Write("first.log", Log({10}));
  here.Write("second.log", Log({10}));
  here.Run({"import", "first.log", "second.log", "./first.log"});
  here.Shell("gzip <first.log >renamed.gz");
  here.Run({"import", "renamed.gz"});
  EXPECT_THAT(here.Sql(kMeans), ElementsAre("10,2"));
}

TEST(Import, EditorsBackupsAreNoFurtherRuns) {
  Workspace here;
  for (const char* name :
       {"x.log", "x.log~", "x.log.bak", "x.log.old", "#x.log#"})
    here.Write(std::string("in/") + name, Log({10}));
  EXPECT_THAT(here.Run({"import", "in"}).err,
              HasSubstr("skipped in/x.log~: it is named as a backup"));
  here.Run({"import", "in/x.log", "in/x.log.bak", "in/x.log~"});
  EXPECT_THAT(here.Sql(kMeans), ElementsAre("10,1"));
  here.Write("only.log.bak", Log({30}));
  here.Run({"import", "only.log.bak"});
  EXPECT_THAT(here.Sql(kMeans), ElementsAre("20,2"));
}

// Imports each text from one place in turn, and returns the rows that are left.
Lines AfterImporting(const Lines& texts, const std::string& path = "app.log") {
  Workspace here;
  for (const std::string& text : texts) {
    here.Write(path, text);
    here.Try({"import", path});
  }
  return here.Sql(
      "SELECT kernel_time_ns, run_count, incomplete_run_count FROM "
      "static_features s "
      "LEFT JOIN dynamic_features ON static_features_id = s.id");
}

TEST(Import, FileThatHasGrownOrWasRepairedReplacesItsEarlierCopy) {
  const std::string log = Log({10, 20, 60});
  EXPECT_THAT(AfterImporting({Log({10}), log, Log({10})}),
              ElementsAre("30,3,0"));
  EXPECT_THAT(AfterImporting({log + "garbage\n", log}), ElementsAre("30,3,0"));
  EXPECT_THAT(AfterImporting({ReplaceAll(log, "; 10", "; 1x"), log}),
              ElementsAre("30,3,0"));
  EXPECT_THAT(AfterImporting({log, log + "ERROR: late\n"}),
              ElementsAre("30,3,3"));
  const std::string csv =
      std::string(kCldriveHeader) + "0,D,,A,0,0,8,8,PASS,64,1,2\n";
  EXPECT_THAT(AfterImporting({csv, csv + "0,D,,A,0,0,8,8,PASS,64,1,4\n"}),
              ElementsAre("3,2,0"));
}

TEST(Import, AnotherExecutionFromTheSamePlaceCountsToo) {
  EXPECT_THAT(
      AfterImporting({Log({10, 20}), Log({10, 30, 80})}, "logs/1/gpu/s-1.0-b"),
      ElementsAre("30,5,0"));
}

TEST(Import, LogIsKnownInsideAndOutsideItsRunsFolder) {
  for (const Lines& order : {Lines{"logs", "loose"}, Lines{"loose", "logs"}}) {
    Workspace here;
    for (const char* folder : {"logs/1/gpu", "logs/2/gpu", "loose"}) {
      here.Write(std::string(folder) + "/s-1.0-b", Log({10}));
    }
    for (const size_t i : {0UL, 1UL, 0UL, 1UL}) here.Run({"import", order[i]});
    EXPECT_THAT(here.Sql(kMeans), ElementsAre("10,2"));
  }
}

TEST(Import, RemovingGivesKernelsWhatTheOtherImportsHadForThem) {
  Workspace here;
  here.Write("my-suite-1.0-app",
             "BEGIN PROGRAM SOURCE\nkernel void k_one(int a) { a * a; }\n"
             "END PROGRAM SOURCE\nclEnqueueTask ; k_one ; 5\nclEnqueueTask ; "
             "k_two ; 5\n");
  const std::string kernels =
      "SELECT id, kernel_name, grewe_compute_operation_count, counts_source, "
      "length(src) FROM static_features";
  here.Run({"import", ImportCases() / "devmap/in"});
  here.Run({"import", "my-suite-1.0-app"});
  EXPECT_THAT(here.Sql(kernels),
              ElementsAre("1,A,6,IMPORTED,64", "2,k_two,0,IMPORTED,"));
  here.Run({"remove", "--import", "1"});
  EXPECT_THAT(here.Sql(kernels),
              ElementsAre("1,k_one,1,EXTRACTED,36", "2,k_two,,,"));
}

TEST(Import, OutcomesAloneAreToldApartByTheirSources) {
  Workspace here;
  here.Write("out.csv", std::string(kCldriveHeader) +
                            "0,D,,,,,,,PROGRAM_COMPILATION_FAILURE,,,\n");
  here.Write("0.cl", "first");
  here.Write("1.cl", "second");
  here.Run({"import", "out.csv"});
  here.Run({"import", "./out.csv", "--origin", "cldrive"});
  here.Run({"import", "out.csv", "--srcs", "0.cl"});
  here.Run({"import", "out.csv", "--srcs", "1.cl"});
  EXPECT_THAT(here.Sql("SELECT path FROM results"),
              ElementsAre("0.cl", "1.cl"));
}

TEST(Import, DoubtfulDeviceNamesAreWarnedOf) {
  Workspace here;
  here.Write("logs/1/old/s-1.0-b", Log({10}));
  here.Write("logs/1/new/s-1.0-b", Log({20}));
  EXPECT_THAT(
      here.Run({"import", "logs", "--opencl-env", "GPU|V|Other|1|1.2"}).err,
      AllOf(HasSubstr("'new' and 'old' both hold logs of 'G'"),
            HasSubstr("logs of 'G' are stored as 'GPU|V|Other|1|1.2'")));
}

TEST(Import, RowsThatWentWithTheirOriginComeBack) {
  Workspace here;
  here.Write("s-1.0-b", Log({10}) + "clEnqueueTask ; other ; 5\n");
  here.Run({"import", "s-1.0-b"});
  here.Run({"remove", "--origin", "benchmarks_s-1.0:b:other"});
  here.Run({"import", "s-1.0-b"});
  EXPECT_THAT(here.Sql(kMeans), ElementsAre("10,1", "5,1"));
}

TEST(Import, SourceThatIsAddedLaterOrEarlierFillsTheRow) {
  for (const bool add_first : {false, true}) {
    Workspace here;
    here.Write("s-1.0-b",
               "BEGIN PROGRAM SOURCE\n#include \"n.h\"\n"
               "kernel void k() {}\nEND PROGRAM SOURCE\n" +
                   Log({10}));
    here.Write("k.cl", "#include \"n.h\"\nkernel void k(int a) { a = N; }");
    here.Write("n.h", "#define N a + a");
    const Arguments add = {"add", "k.cl", "--origin", "benchmarks_s-1.0:b"};
    const std::string row =
        "SELECT s.origin, grewe_compute_operation_count, parse_status FROM "
        "static_features s JOIN dynamic_features ON static_features_id = s.id";
    if (add_first) here.Run(add);
    here.Run({"import", "s-1.0-b"});
    if (!add_first) {
      EXPECT_THAT(here.Sql(row),
                  ElementsAre("benchmarks_s-1.0:b:k,,PARSE_ERROR"));
      EXPECT_THAT(here.Run({"drive"}).err,
                  HasSubstr("no stored kernel with a source"));
      here.Run(add);
    }
    EXPECT_THAT(here.Sql(row), ElementsAre("benchmarks_s-1.0:b:k,1,PARSED"));
    here.Run({"remove", "--import", "1"});
    EXPECT_THAT(here.Sql("SELECT kernel_name FROM static_features"),
                ElementsAre("k"));
  }
}

TEST(Import, KernelsOfOneNameAndTwoSourcesStayApart) {
  Workspace here;
  const auto program = [](const std::string& body) {
    return "BEGIN PROGRAM SOURCE\nkernel void k(int a) { " + body +
           " }\nEND PROGRAM SOURCE\n";
  };
  here.Write("app.log", program("") + Log({10}) + program("a * a;") +
                            Log({20}) + program("") + Log({30}));
  here.Run({"import", "app.log"});
  EXPECT_THAT(here.Sql(kMeans), ElementsAre("20,2", "20,1"));
}

TEST(Import, SrcsAttachByInstanceAlsoAfterwards) {
  Workspace here;
  here.Write("out.csv", std::string(kCldriveHeader) +
                            "0,D,-DN=1,A,0,0,8,8,PASS,64,1,2\n"
                            "1,D,,A,0,0,8,8,PASS,64,3,4\n");
  here.Write("0.cl", "kernel void A(int a) { a = N + 1; }");
  here.Write("1.cl", "kernel void A(int a) {}");
  const std::string rows =
      "SELECT s.id, path, grewe_compute_operation_count, kernel_time_ns, "
      "run_count "
      "FROM static_features s JOIN dynamic_features ON static_features_id = "
      "s.id";
  const Output short_list = here.Try({"import", "out.csv", "--srcs", "0.cl"});
  EXPECT_THAT(short_list.err, HasSubstr("instance 1, but --srcs names 1 file"));
  here.Run({"import", "out.csv"});
  // Either row could be this kernel's, so neither is given it.
  here.Run({"add", "-", "--origin", "cldrive"}, "kernel void A() {}");
  EXPECT_THAT(here.Sql(rows), ElementsAre("1,,,2,1", "2,,,4,1"));
  EXPECT_THAT(here.Run({"import", "out.csv", "--srcs", "0.cl,1.cl"}).out,
              HasSubstr("given source   2 kernels"));
  EXPECT_THAT(here.Try({"import", "out.csv", "--srcs", "1.cl,0.cl"}).err,
              HasSubstr("before with other sources"));
  EXPECT_THAT(here.Sql(rows), ElementsAre("1,0.cl,1,2,1", "2,1.cl,0,4,1"));
}

TEST(Import, FlagsSupplyOnlyWhatAFileLacks) {
  Workspace here;
  here.Write("app.log", Log({10}));
  here.Run({"import", "app.log", ImportCases() / "libcecl_records/in/run.pbtxt",
            "--opencl-env", "GPU|V|G|2|3.0", "--hostname", "h", "--origin",
            "o"});
  EXPECT_THAT(here.Sql("SELECT origin, opencl_env, hostname FROM results"),
              ElementsAre("o,GPU|V|G|2|3.0,h",
                          "benchmarks_suite-1.0:app:k,GPU|P|D|1|1.2,lab"));
}

TEST(Import, OneDeviceNameNeverCoversTwoDevices) {
  Workspace here;
  here.Write("in/1.log", Log({10}, "GPU ; First One"));
  here.Write("in/2.log", Log({10}, "GPU ; Second"));
  const Output guessed = here.Try({"import", "in", "--opencl-env", "mine"});
  EXPECT_EQ(guessed.exit_code, 2);
  EXPECT_THAT(guessed.err, HasSubstr("both 'First One' and 'Second'"));
  here.Run({"import", "in", "--opencl-env", "GPU|V|First_One|2|3.0"});
  EXPECT_THAT(here.Sql("SELECT opencl_env FROM results"),
              ElementsAre("GPU|V|First_One|2|3.0", "Second"));
}

TEST(Import, UnexpectedDeviceIsRejectedNamingBoth) {
  Workspace here;
  here.Write("in/1.log", Log({1}, "GPU ; Big GPU"));
  here.Write("in/2.log", Log({2}, "CPU ; Big GPU"));
  here.Write("in/3.log", Log({3}, "GPU ; Other"));
  here.Write("in/4.log", Log({5}, "UNKNOWN ; Big GPU"));
  const Output output =
      here.Try({"import", "in", "--expect-device-type", "gpu",
                "--expect-device-name", "GPU|V|Big_GPU|1|1.2"});
  EXPECT_EQ(output.exit_code, 3);
  EXPECT_THAT(
      LinesOf(output.err),
      ElementsAre(AllOf(HasSubstr("2.log"), HasSubstr("gpu"), HasSubstr("CPU")),
                  AllOf(HasSubstr("Big_GPU"), HasSubstr("'Other'"))));
  EXPECT_THAT(here.Sql(kMeans), ElementsAre("3,2"));
}

TEST(Import, AliasJoinsTwoNamesAndCanBeTakenBack) {
  Workspace here;
  here.Write("app.log", Log({10}));
  here.Run({"import", "app.log"});
  const std::string names =
      "SELECT opencl_env, recorded_opencl_env FROM results";
  here.Run({"alias", "G", "middle"});
  here.Run({"alias", "middle", "GPU|V|G|2|3.0"});
  EXPECT_THAT(here.Sql(names), ElementsAre("GPU|V|G|2|3.0,G"));
  EXPECT_EQ(here.Try({"alias", "GPU|V|G|2|3.0", "G"}).exit_code, 2);
  EXPECT_THAT(LinesOf(here.Run({"alias"}).out), SizeIs(3));
  here.Run({"alias", "--remove", "G"});
  EXPECT_THAT(here.Sql(names), ElementsAre("G,G"));
}

TEST(Import, DryRunSaysTheSameAndWritesNothing) {
  Workspace here;
  const auto summary = [&](Arguments arguments) {
    arguments.insert(arguments.end(), {"import", ImportCases() / "layout/in",
                                       ImportCases() / "damaged_log/in"});
    std::swap(arguments[0], arguments[1]);
    const Output output = here.Try(arguments);
    return output.out.substr(output.out.find('\n')) + output.err;
  };
  const std::string dry = summary({"--dry-run"});
  EXPECT_THAT(dry, AllOf(HasSubstr("6 records"), HasSubstr("app.log:10: ")));
  EXPECT_EQ(here.Shell("ls"), "");
  EXPECT_EQ(summary({"--format=table"}), dry);
  const std::string before = here.Shell("sha256sum *");
  EXPECT_THAT(summary({"--dry-run"}), HasSubstr("already known  6 records"));
  EXPECT_EQ(here.Shell("sha256sum *"), before);
}

TEST(Import, SetNameIsNotSharedByTwoTables) {
  Workspace here;
  const fs::path in = ImportCases() / "devmap/in";
  const Output output = here.Try({"import", in, "--name", "both"});
  EXPECT_THAT(output.err, HasSubstr("another mapping set is named 'both'"));
  EXPECT_THAT(here.Sql("SELECT id FROM cpu_gpu_mapping_set"), SizeIs(3));
}

TEST(Import, BadFilesAreNamedAndTheRestGoOn) {
  Workspace here;
  here.Write("in/a.log", Log({10}));
  here.Write("in/notes.txt", "notes");
  here.Write("two.log", Log({1}) + Log({2}, "CPU ; C"));
  here.Write("long.log", Log({30}) + std::string(2 << 20, 'x') + "\n");
  here.Write("big.log", Log(std::vector<int>(50000, 7)));
  here.Shell("tar cf - big.log | head -c 1000000 >cut.tar; gzip big.log");
  const Output output = here.Try(
      {"import", "in", "absent", "two.log", "in/notes.txt", "long.log",
       "cut.tar", "big.log.gz", "--set-limit", "member-bytes=1500KiB"});
  EXPECT_EQ(output.exit_code, 3);
  EXPECT_THAT(
      output.err,
      AllOf(HasSubstr("skipped in/notes.txt"),
            HasSubstr("rejected in/notes.txt"), HasSubstr("rejected absent"),
            HasSubstr("both 'G' and 'C'"),
            HasSubstr("long.log:3: the line is over the limit line-bytes"),
            HasSubstr("rejected cut.tar/big.log: cannot unpack"),
            HasSubstr(
                "big.log: the unpacked file is over the limit member-bytes")));
  EXPECT_THAT(here.Sql("SELECT kernel_time_ns, run_count, incomplete_run_count "
                       "FROM results"),
              ElementsAre("20,2,1"));
}

TEST(Import, KilledImportHasOnlyWholeLogsAndCarriesOn) {
  Workspace here;
  constexpr int kLogs = 6000;
  for (int run = 0; run < kLogs; ++run) {
    here.Write(
        fmt::format("logs/{}/gpu/s-1.0-b", run),
        Log({run, run}) + "clEnqueueTask ; a ; 1\nclEnqueueTask ; b ; 1\n");
  }
  here.Run({"add", "-"}, kDoubleSource);
  // The pipe is held open, so the import cannot finish before it is killed.
  here.Shell("tar cf logs.tar logs; mkfifo pipe");
  const auto import = here.Start({"import", "logs.tar", "./logs.tar", "pipe"});
  EXPECT_TRUE(Eventually([&] { return !here.Sql(kMeans).empty(); }));
  import->Signal(SIGKILL);
  EXPECT_EQ(import->Wait().exit_code, 137);
  EXPECT_THAT(
      here.Sql("SELECT sum(run_count) = 4 * (SELECT count(*) FROM record), "
               "sum(run_count) = (SELECT count(*) FROM samples) FROM results"),
      ElementsAre("1,1"));
  here.Run({"import", "logs.tar"});
  EXPECT_THAT(
      here.Sql("SELECT run_count, kernel_time_ns, kernel_time_median_ns "
               "FROM results"),
      ElementsAre("12000,3000,3000", "6000,1,1", "6000,1,1"));
}

}  // namespace
}  // namespace clharvest
