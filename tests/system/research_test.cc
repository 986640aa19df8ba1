// From rows to feature tables, data sets and comparisons.

#include <map>
#include <regex>
#include <set>

#include "base/strings.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

class Research : public testing::Test {
 protected:
  Lines Csv(Arguments arguments) {
    arguments.insert(arguments.end(), {"--format", "csv"});
    return LinesOf(here.Run(arguments).out);
  }

  // Of the first row.
  std::map<std::string, std::string> Cells(const Arguments& arguments) {
    const Lines lines = Csv(arguments);
    const auto names = Split(lines.at(0), ',');
    std::map<std::string, std::string> cells;
    for (size_t i = 0; i < names.size(); ++i)
      cells[std::string(names[i])] = Split(lines.at(1), ',').at(i);
    return cells;
  }

  Workspace here;
};

TEST_F(Research, ResultsHaveTheDerivedFeaturesAndCanBeCounted) {
  here.Write(
      "a.cl",
      "kernel void A(global int* a, local int* t) { int i = get_local_id(0); "
      "t[i] = a[i] * 2; a[get_global_id(0) + 16] = t[i] + 1; }");
  here.Run({"run", "a.cl", "--runs", "2", "--size", "64/16,128/16"});
  // comp 3, mem 4, localmem 2.
  EXPECT_THAT(
      here.Sql(
          "SELECT grewe1 * 7 = transferred_bytes, grewe2 * 4 = "
          "grewe_coalesced_memory_access_count, grewe3, grewe4 FROM results"),
      testing::Each("1,1,8,0.75"));
  EXPECT_THAT(
      Csv({"query", "counts", "--columns", "origin,outcome,results,kernels"}),
      ElementsAre("origin,outcome,results,kernels", "local,PASS,2,1"));
  EXPECT_THAT(Csv({"query", "results", "--count-by", "gsize", "--order-by",
                   "gsize:desc"}),
              ElementsAre("gsize,count", "128,1", "64,1"));
  EXPECT_THAT(
      Csv({"query", "samples", "--where", "gsize=64", "--origin", "local"}),
      SizeIs(3));
}

TEST_F(Research, CsvKeepsFormulasAsText) {
  here.Run({"add", "-"}, kDoubleSource);
  EXPECT_THAT(
      here.Sql(
          "SELECT '=1+1', '-DX', ' @a', '+', char(39), -1, 'a=b', '=\"a\",b'"),
      ElementsAre(R"('=1+1,'-DX,' @a,'+,'',-1,a=b,"'=""a"",b")"));
}

TEST_F(Research, InstructionCountsAgreeWithLlvmsTools) {
  const std::string spaces = here.Run({"features", "--format", "csv"}).out;
  const std::string llvm = spaces.substr(spaces.find("-llvm-") + 6, 2);
  here.Write("a.cl", R"(
      __attribute__((noinline)) float bend(float x) { return x < 0 ? -x : sqrt(x) / 3; }
      kernel void other(global long* a) { a[0] %= a[1]; }
      kernel void A(global float4* a, global const int* n) {
        for (int k = 0; k < n[0]; k++) {
          switch (n[k]) { case 1: a[k].x = bend(a[k].y); break; case 7: a[k] = a[k].wzyx * k; }
        }
      })");
  here.Run({"add", "a.cl"});
  for (const std::string level : {"", "O0"}) {
    auto counts = Cells({"features", "InstCount" + level, "--kernel", "A"});
    here.Write("ir.json", here.Run({"features", "Ir" + level, "--kernel", "A",
                                    "--format", "jsonl"})
                              .out);
    here.Shell(
        R"(python3 -c 'import json; print(json.load(open("ir.json"))["ir"])' | llvm-as-)" +
        llvm + " -o a.bc");
    const std::string records =
        here.Shell("llvm-bcanalyzer-" + llvm + " -dump a.bc");
    const auto occurrences = [&](const std::string& pattern) {
      const std::regex record("<(" + pattern + ")[ /]");
      return std::distance(
          std::sregex_iterator(records.begin(), records.end(), record),
          std::sregex_iterator());
    };
    const auto sum = [&](std::string_view stems) {
      int64_t total = 0;
      for (const std::string_view stem : Split(stems, ' '))
        total += ParseInteger(counts.at(std::string(stem) + "Count")).value();
      return total;
    };
    for (const auto& [record, stems] :
         {std::pair{"INST_\\w+|UnknownCode5\\d", "TotalInsts"},
          {"FUNCTION_BLOCK", "TotalFuncs"},
          {"INST_(RET|BR|SWITCH|UNREACHABLE)", "TotalBlocks"},
          {"INST_LOAD", "Load"},
          {"INST_STORE", "Store"},
          {"INST_CALL", "Call"},
          {"INST_PHI", "PHI"},
          {"INST_GEP", "GetElementPtr"},
          {"INST_ALLOCA", "Alloca"},
          {"INST_SWITCH", "Switch"},
          {"INST_BR", "Br"},
          {"INST_CMP2", "ICmp FCmp"},
          {"INST_UNOP", "FNeg"},
          {"INST_SHUFFLEVEC", "ShuffleVector"},
          {"INST_EXTRACTELT", "ExtractElement"},
          {"INST_INSERTELT", "InsertElement"},
          {"INST_BINOP",
           "Add FAdd Sub FSub Mul FMul UDiv SDiv FDiv URem SRem FRem Shl LShr "
           "AShr And Or Xor"},
          {"INST_CAST",
           "Trunc ZExt SExt FPToUI FPToSI UIToFP SIToFP FPTrunc FPExt PtrToInt "
           "IntToPtr BitCast AddrSpaceCast"}}) {
      EXPECT_EQ(sum(stems), occurrences(record)) << stems << level;
    }
    EXPECT_EQ(sum("TotalFuncs"), 2);
    EXPECT_EQ(sum("SRem"), 0) << "the other kernel is counted";
    EXPECT_EQ(Cells({"features", "Autophase" + level, "--kernel", "A"})
                  .at("TotalInsts"),
              counts.at("TotalInstsCount"));
  }
}

TEST_F(Research, FeaturesAreComputedOnlyOnRequestAndNullWhereUnknown) {
  here.Write("a.cl", kDoubleSource);
  here.Write("b.cl",
             "kernel void B(global int* a) {} kernel void C() { oops; }");
  here.Run({"add", "a.cl", "b.cl"});
  EXPECT_THAT(here.Sql("SELECT count(*) FROM feature_vector"),
              ElementsAre("0"));
  Csv({"features", "autophase", "--limit", "1"});
  EXPECT_THAT(here.Sql("SELECT count(*) FROM feature_vector"),
              ElementsAre("1"));
  EXPECT_THAT(
      Csv({"features", "autophase", "--where", "TotalInsts=NULL", "--columns",
           "kernel_name,error"}),
      ElementsAre("kernel_name,error",
                  AllOf(HasSubstr("B,"), HasSubstr("oops")), HasSubstr("C,")));
  EXPECT_THAT(here.Try({"features", "grewe"}).err,
              HasSubstr("the spaces are InstCount, Autophase"));
}

TEST_F(Research, DynamicCountsAreExactOrScaledFromASample) {
  here.Write(
      "a.cl",
      R"(kernel void A(global float2* a, constant int* c, local short* t, global int* n) {
      t[get_local_id(0)] = c[0];
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int k = 0; k < 3; k++) a[get_global_id(0)] /= t[0];
      atomic_inc(n);
    })");
  here.Run({"run", "a.cl", "--runs", "1", "--size", "64/16,32768/16"});
  for (const int64_t items : {64, 32768}) {
    const auto counts = Cells({"features", "DynamicCounts", "--where",
                               fmt::format("gsize={}", items)});
    EXPECT_EQ(counts.at("simulated_items"), items == 64 ? "64" : "16384");
    for (const auto& [name, each] : {std::pair{"global_bytes_read", 28},
                                     {"global_bytes_written", 28},
                                     {"constant_bytes_read", 4},
                                     {"local_bytes_read", 6},
                                     {"local_bytes_written", 2},
                                     {"barriers", 1},
                                     {"atomics", 1},
                                     {"conditional_branches", 4},
                                     {"float_ops", 3},
                                     {"comparisons", 4},
                                     {"loads", 7},
                                     {"stores", 4}}) {
      EXPECT_EQ(counts.at(name), std::to_string(each * items)) << name;
    }
  }
}

TEST_F(Research, MappingSetIsMadeOfKernelsDrivenOnTwoDevices) {
  here.Write("k/a.cl", kDoubleSource);
  here.Write("k/copy.cl", ReplaceAll(kDoubleSource, "A(", "B("));
  here.Write("k/c.cl", ReplaceAll(kDoubleSource, "2", "3"));
  here.Write("k/fill.cl",
             "kernel void A(global int* a) { a[get_global_id(0)] = 1; }");
  here.Run({"run", "k", "--device", "pocl", "--device", "oclgrind", "--size",
            "64,128", "--runs", "3"});
  here.Run(
      {"run", "k/a.cl", "--device", "pocl", "--size", "256", "--runs", "3"});
  Arguments create = {"dataset", "create", "two",     "--cpu",
                      "pocl",    "--gpu",  "oclgrind"};
  EXPECT_THAT(here.Try(create).err,
              AllOf(HasSubstr("no set was made"),
                    HasSubstr("13  it has fewer than 30 runs")));
  create.insert(create.end(), {"--min-runs", "3"});
  EXPECT_THAT(Csv(create),
              ElementsAre("left_out,reason",
                          "1,the other device has no result for this launch",
                          "4,the outcome is INPUT_INSENSITIVE"));
  EXPECT_THAT(here.Try(create).err, HasSubstr("there is a set named 'two'"));
  EXPECT_THAT(here.Sql(R"(SELECT count(*) FROM cpu_gpu_mapping_set m
      JOIN results c USING (static_features_id, gsize, grewe1, grewe4)
      JOIN results g USING (static_features_id, gsize)
      WHERE c.opencl_env = m.cpu_opencl_env AND g.opencl_env LIKE 'Emulator%'
        AND m.cpu_runtime_ns = c.kernel_time_ns + c.transfer_time_ns
        AND m.gpu_runtime_ns = g.kernel_time_ns + g.transfer_time_ns)"),
              ElementsAre("6"));

  std::map<bool, std::set<char>> folds;
  for (const std::string& line :
       Csv({"dataset", "export", "two", "--folds", "2"})) {
    if (line.starts_with("local-"))
      folds[line.starts_with("local-c.")].insert(line.back());
  }
  EXPECT_THAT(folds[false], ElementsAre('0')) << "copies are kept together";
  EXPECT_THAT(folds[true], ElementsAre('1'));
  EXPECT_THAT(here.Try({"dataset", "export", "two", "--folds", "2",
                        "--group-by", "origin"})
                  .err,
              HasSubstr("2 folds cannot be made of 1 group"));

  EXPECT_THAT(Csv({"dataset", "create", "few", "--cpu", "pocl", "--gpu",
                   "oclgrind", "--min-runs", "3", "--unique"}),
              testing::Contains("4,the kernel is a copy of another"));
  here.Run({"remove", "--dataset", "few"});

  // It comes back whole from its own export, and from a merge.
  const std::string exported =
      here.Run({"dataset", "export", "two", "--format", "csv"}).out;
  here.Write("two.csv", exported);
  here.Shell("cp clharvest.db copy.db");
  EXPECT_THAT(here.Run({"import", "copy.db"}).out + Csv({"dataset"}).at(1),
              HasSubstr("two,6,3,"));
  for (const std::string file : {"two.csv", "copy.db"}) {
    here.Run({"--db", file + ".new", "import", file});
    EXPECT_EQ(here.Run({"--db", file + ".new", "dataset", "export", "two",
                        "--format", "csv"})
                  .out,
              exported)
        << file;
  }
  EXPECT_THAT(here.Run({"remove", "--dataset", "two"}).out,
              HasSubstr("6 mapping rows and 0 results"));
}

TEST_F(Research, CompareFindsWhatAMacroChanges) {
  const auto write = [&](const std::string& name, const std::string& type,
                         const std::string& body) {
    here.Write("k/" + name + ".cl",
               fmt::format("kernel void {0}(global {1}* a, global {1}* b) {{ "
                           "int i = get_global_id(0); {2} }}",
                           name, type, body));
  };
  write("same", "int", "b[i] = a[i];");
  write("integer", "int", "b[i] = a[i] * 1000000 + (i == 5 && V == 2);");
  write("rounding", "float", "b[i] = a[i] * (1 + V * 1e-6f);");
  write("tiny", "float", "b[i] = V == 1 ? a[i] * 1e-20f : a[i] * 1e-30f;");
  write("reach", "int", "b[i] = a[i + 100 * V];");
  write("racy", "int", "b[0] = a[i] + i + 1000 * V;");
  write("broken", "int", "b[i] = a[i]; int fits[2 * (V == 1) - 1];");
  const Arguments sides = {"compare",         "--build-options=-DV=1",
                           "--build-options", "-D V=2",
                           "--format",        "jsonl"};
  Arguments run = sides;
  run.insert(run.end(),
             {"k", "--size", "16/16", "--runs", "1", "--fail-on-difference"});
  const Output output = here.Try(run);
  EXPECT_EQ(output.exit_code, 1);
  const auto row = [](const std::string& name, const std::string& end) {
    return AllOf(HasSubstr(name + ".cl"), HasSubstr(end));
  };
  EXPECT_THAT(
      LinesOf(output.out),
      ElementsAre(
          row("broken", R"("output":null,"differs":1)"),
          row("integer", R"("DIFFERENT","differs":1,"detail":"b[5] is)"),
          row("racy", R"("RACY","differs":0)"), row("reach", R"("DIFFERENT")"),
          row("rounding", R"("WITHIN_TOLERANCE","differs":0)"),
          row("same", R"("IDENTICAL","differs":0)"),
          row("tiny", R"("DIFFERENT")")));
  EXPECT_EQ(here.Run(sides).out, output.out) << "stored results compare alike";
}

TEST_F(Research, CompareTellsFasterFromNoiseOnImportedDevices) {
  std::string csv =
      "instance,device,build_opts,kernel,work_item_local_mem_size,work_item_"
      "private_mem_size,global_size,local_size,outcome,transferred_bytes,"
      "transfer_time_ns,kernel_time_ns\n";
  for (int run = 0; run < 10; ++run) {
    for (const auto& [kernel, time] : {std::pair{"faster", 500},
                                       {"slower", 2000},
                                       {"close", 1100},
                                       {"spread", 400 * run}}) {
      for (const bool gpu : {false, true}) {
        csv += fmt::format("0,{},,{},0,0,64,64,PASS,8,1,{}\n",
                           gpu ? "GPU|P|card|1|1.2" : "CPU|P|chip|1|1.2",
                           kernel, (gpu ? time : 1000) + run + 1);
      }
    }
  }
  here.Write("old.csv", csv);
  here.Run({"import", "old.csv"});
  const auto row = [](const char* kernel, const char* speed) {
    return AllOf(HasSubstr(kernel), HasSubstr(speed));
  };
  EXPECT_THAT(
      Csv({"compare", "--device", "cpu", "--device", "card"}),
      testing::IsSupersetOf({row("faster", "FASTER"), row("slower", "SLOWER"),
                             row("close", "WITHIN_NOISE"),
                             row("spread", "WITHIN_NOISE")}));
  EXPECT_THAT(here.Try({"compare", "--device", "cpu", "--device", "chip"}).err,
              HasSubstr("both stand for"));
}

TEST_F(Research, CldriveCommandPrintsWhatItsImporterReads) {
  here.Write("a.cl", kDoubleSource);
  here.Write("b.cl", "not OpenCL");
  here.Write("c.cl",
             "kernel void C(global int* a) { a[get_global_id(0) + 1] = 1; }");
  const Arguments flags = {"cldrive",      "-srcs",     "a.cl,b.cl,c.cl,a.cl",
                           "--gsize=64",   "--lsize",   "32",
                           "--num_runs=2", "--envs=",   "--cl_build_opt",
                           "-DX=1,2",      "--noclinfo"};
  const Output output = here.Run(flags);
  const auto line = [](const std::string& instance, const std::string& rest) {
    return testing::MatchesRegex(instance + ",CPU[^,]*,-DX=1,2," + rest);
  };
  const std::string pass = "A,0,[0-9]+,64,32,PASS,512,[0-9]+,[0-9]+";
  EXPECT_THAT(LinesOf(output.out),
              ElementsAre(HasSubstr("instance,device,build_opts,kernel,"),
                          line("0", pass), line("0", pass),
                          line("1", ",,,,,PROGRAM_COMPILATION_FAILURE,,,"),
                          line("2", "C,0,[0-9]+,64,32,UNKNOWN_ERROR,,,"),
                          line("3", pass), line("3", pass)));
  EXPECT_THAT(output.err, HasSubstr("c.cl: OUT_OF_BOUNDS"));
  EXPECT_FALSE(std::filesystem::exists(here.Path("clharvest.db")));

  here.Shell("ln -s '" CLHARVEST_PROGRAM
             "' cldrive; ./cldrive --srcs=a.cl --num_runs=2 --output_format=pb "
             "> out.pb");
  here.Run({"import", "out.pb"});
  EXPECT_THAT(here.Sql("SELECT outcome, gsize, wgsize, run_count FROM results"),
              ElementsAre("PASS,1024,128,2"));
  EXPECT_THAT(here.Run({"cldrive", "--clinfo"}).out,
              HasSubstr("CPU|Portable_Computing_Language|"));
}

TEST(RacyKernel, IsLeftOutOfADataSetUnlessKept) {
  Workspace here;
  // The work-items of one group run in order, so the output repeats.
  here.Run(
      {"run", "-", "--size", "8", "--device", "pocl", "--device", "oclgrind"},
      "kernel void A(global int* a, global int* b) { b[0] = "
      "a[get_global_id(0)]; }");
  ASSERT_THAT(here.Sql("SELECT DISTINCT outcome, has_race FROM results"),
              ElementsAre("PASS,1"));
  Arguments create = {"dataset", "create", "set",     "--cpu",
                      "pocl",    "--gpu",  "oclgrind"};
  EXPECT_THAT(here.Try(create).err, HasSubstr("2  the kernel has a data race"));
  create.emplace_back("--keep-races");
  EXPECT_THAT(here.Run(create).err, HasSubstr("with 1 row"));
}

TEST(DoubtfulPlan, IsLeftOutOfADataSetUnlessKept) {
  Workspace here;
  here.Run(
      {"run", "-", "--size", "64", "--device", "pocl", "--device", "oclgrind"},
      "kernel void A(global int* a) { if (get_global_id(0) == 0) a[0] *= 3; }");
  Arguments create = {"dataset", "create", "set",     "--cpu",
                      "pocl",    "--gpu",  "oclgrind"};
  EXPECT_THAT(here.Try(create).err,
              HasSubstr("2  its plan may be unlike real use"));
  create.emplace_back("--keep-plan-warnings");
  EXPECT_THAT(here.Run(create).err, HasSubstr("with 1 row"));
}

TEST(ResultUnderARuntimeVariable, YieldsToACleanOneInSetsAndComparisons) {
  Workspace here;
  here.Run(
      {"run", "-", "--size", "8", "--device", "pocl", "--device", "oclgrind"},
      kDoubleSource);
  here.SetVariable("POCL_EXTRA_BUILD_FLAGS", "-cl-opt-disable");
  here.Run({"drive", "--size", "8", "--device", "pocl", "--runs", "40"});
  EXPECT_THAT(here.Run({"dataset", "create", "set", "--cpu", "pocl", "--gpu",
                        "oclgrind"})
                  .out,
              HasSubstr("it ran under other runtime variables"));
  EXPECT_THAT(here.Sql("SELECT rows FROM datasets"), ElementsAre("1"));
  const Lines clean = here.Sql(
      "SELECT id FROM results WHERE run_count = 30 AND opencl_env LIKE 'CPU%'");
  ASSERT_THAT(clean, SizeIs(1));
  EXPECT_THAT(here.Run({"compare", "--device", "pocl", "--device", "oclgrind",
                        "--format", "jsonl"})
                  .out,
              HasSubstr("\"first_result_id\":" + clean[0] + ","));
}

}  // namespace
}  // namespace clharvest
