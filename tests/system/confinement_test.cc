// What a worker can reach, and what a submission can make a compiler read.

#include <arpa/inet.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/io/unique_fd.h"
#include "base/process/sandbox.h"
#include "base/strings.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

class Confinement : public testing::Test {
 protected:
  void SetUp() override {
    if (!MissingMechanisms().empty())
      GTEST_SKIP() << "this kernel lacks " << MissingMechanisms().front();
  }
};

template <typename Address>
UniqueFd ListenAt(int family, Address& address) {
  UniqueFd listener(socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  auto* plain = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  EXPECT_TRUE(bind(listener.get(), plain, size) == 0 &&
              listen(listener.get(), 8) == 0 &&
              getsockname(listener.get(), plain, &size) == 0);
  return listener;
}

// tests/support/prying_runtime.cc says what a driver's worker could do.
Lines Pry(const std::string& flags) {
  Workspace here;
  here.Run({"add", "-"}, kDoubleSource);
  for (const char* name : {"private.txt", "spare.txt", "report/done"})
    here.Write(name, "text");
  sockaddr_in port{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  sockaddr_un path{AF_UNIX};
  here.Path("socket").string().copy(path.sun_path, sizeof path.sun_path - 1);
  const UniqueFd by_tcp = ListenAt(AF_INET, port);
  const UniqueFd locally = ListenAt(AF_UNIX, path);
  here.SetVariable("OCL_ICD_VENDORS", CLHARVEST_PRYING_RUNTIME);
  here.SetVariable("PRY_FOLDER", here.Path(""));
  here.SetVariable("PRY_PORT", std::to_string(ntohs(port.sin_port)));
  here.SetVariable("PRY_PRIVATE", "text");
  here.Shell("'" CLHARVEST_PROGRAM
             "' devices --allow-env PRY_FOLDER --allow-env PRY_PORT "
             "--allow-write report " +
             flags + " 9<private.txt");
  return LinesOf(ReadFile(here.Path("report/done")));
}

TEST_F(Confinement, WorkerReachesOnlyItsOwnFolder) {
  EXPECT_THAT(Pry(""), ElementsAre("write its own folder"));
  // So each attempt is one that could have worked.
  EXPECT_THAT(
      Pry("--unconfined"),
      ElementsAre("read a variable", "read a file", "list a folder",
                  "read the database", "write the database", "make a file",
                  "truncate a file", "truncate by opening", "change a mode",
                  "delete a file", "write its own folder", "signal its parent",
                  "read its parent", "connect by TCP", "connect locally"));
}

TEST_F(Confinement, OperatorCanAllowMore) {
  EXPECT_THAT(
      Pry("--allow-read private.txt --allow-env PRY_PRIVATE"),
      ElementsAre("read a variable", "read a file", "write its own folder"));
}

TEST_F(Confinement, EveryKindOfWorkerIsConfined) {
  Workspace here;
  here.SetVariable("CLHARVEST_WRITE_TOKEN", "a-token-that-no-worker-may-see");
  here.SetVariable("CLHARVEST_TOKEN", "a-token-that-no-worker-may-see");
  here.Serve({"--workers", "1"});
  here.Run({"run", "-"}, kDoubleSource);
  const auto filters = [](int pid) {
    const std::string status = ReadFile(fmt::format("/proc/{}/status", pid));
    return std::stoi(status.substr(status.find("Seccomp_filters:") + 16));
  };
  for (const char* kind :
       {"clharvest-front-end", "clharvest-checker", "clharvest-driver"}) {
    const std::vector<int> workers = here.server().Children(kind);
    ASSERT_THAT(workers, Not(IsEmpty())) << kind;
    const std::string process = fmt::format("/proc/{}/", workers[0]);
    EXPECT_EQ(filters(workers[0]), filters(here.server().pid()) + 1) << kind;
    EXPECT_THAT(ReadFile(process + "status"),
                AllOf(HasSubstr("NoNewPrivs:\t1"),
                      HasSubstr("CapEff:\t0000000000000000")));
    EXPECT_THAT(ReadFile(process + "limits"),
                testing::ContainsRegex("Max file size +1073741824"));
    EXPECT_THAT(
        ReadFile(process + "environ"),
        AllOf(HasSubstr("TMPDIR="), Not(HasSubstr("no-worker-may-see"))));
  }
}

TEST_F(Confinement, WorkersHaveALimitOnProcesses) {
  Workspace here;
  here.Serve({"--workers", "1", "--set-limit", "worker-processes=500"});
  here.Run({"run", "-"}, kDoubleSource);
  const auto limit_of = [](int pid) {
    rlimit limit{};
    EXPECT_EQ(prlimit(pid, RLIMIT_NPROC, nullptr, &limit), 0);
    return limit.rlim_max;
  };
  EXPECT_THAT(
      limit_of(here.server().Children("clharvest-driver").at(0)),
      AllOf(testing::Gt(500), testing::Lt(limit_of(here.server().pid()))));
}

TEST_F(Confinement, ServerWarnsOfADatabaseThatWorkersCanRead) {
  Workspace here;
  const Arguments serve = {
      "serve", "--listen", "127.0.0.1:0",  "--until-stdin-closes",
      "--db",  "a.db",     "--allow-read", "."};
  EXPECT_THAT(here.Run(serve).err,
              HasSubstr("a.db lies where kernels can read it"));
  EXPECT_THAT(here.Run({serve.begin(), serve.end() - 2}).err,
              Not(HasSubstr("warning")));
}

TEST_F(Confinement, MissingMechanismIsSaidAndBarsOtherMachines) {
  Workspace here;
  const auto start = [&](Arguments command) {
    command.insert(command.begin(),
                   {CLHARVEST_WITHOUT_LANDLOCK, CLHARVEST_PROGRAM});
    return here.StartProgram(command)->Wait();
  };
  // This is loopback too, but is not spelt as such.
  Arguments serve = {"serve", "--listen", "[::ffff:127.0.0.1]:0", "--insecure",
                     "--until-stdin-closes"};
  for (const Output& refused :
       {start(serve), start({"worker", "--nats", "none"})}) {
    EXPECT_EQ(refused.exit_code, 1);
    EXPECT_THAT(refused.err, AllOf(HasSubstr("lacks Landlock"),
                                   HasSubstr("--weak-confinement")));
  }
  serve.emplace_back("--weak-confinement");
  for (const Output& served :
       {start(serve),
        start({"serve", "--listen", "127.0.0.1:0", "--until-stdin-closes"})}) {
    EXPECT_THAT(served.err,
                AllOf(HasSubstr("warning: this kernel lacks Landlock"),
                      HasSubstr("Serving")));
  }
}

// The file is one that workers may read, as the system's are.
TEST_F(Confinement, IncludeFromOutsideFailsAndShowsNothing) {
  Workspace here;
  const std::string file = here.Path("../outside/hidden.h").lexically_normal();
  here.Write("../outside/hidden.h", "#error words_of_the_file\n");
  const std::string climb = "../../../../../../../../../../../.." + file;
  std::filesystem::rename(file, file + ".later");
  int count = 0;
  for (const std::string& path : {file, climb}) {
    for (const std::string& start :
         {"#include \"" + path + "\"", "#include <" + path + ">",
          "#define H \"" + path + "\"\n#include H",
          "#/**/incl\\\nude \"" + path + "\"", "#include_next \"" + path + "\"",
          "#import <" + path + ">", "%:include \"" + path + "\"",
          "?"
          "?=include \"" +
              path + "\"",
          "#include \"" + ReplaceAll(path, "hid", "h\\\nid") + "\""}) {
      here.Run({"add", "-"}, start + "\n" + kDoubleSource);
      ++count;
    }
    here.Run({"add", "-", "-D", "H=<" + path + ">"},
             std::string("#include H\n") + kDoubleSource);
    ++count;
  }
  std::filesystem::rename(file + ".later", file);
  here.Run({"drive", "--device", "pocl", "--device", "oclgrind", "--size", "8",
            "--allow-read", file});
  EXPECT_THAT(
      here.Sql("SELECT outcome, detail LIKE '%words_of%', count(*) FROM "
               "results GROUP BY 1, 2"),
      ElementsAre(fmt::format("PROGRAM_COMPILATION_FAILURE,0,{}", 2 * count)));
}

// Only PoCL has this version, so the front end does not see such a line.
constexpr std::string_view kOnPoclAlone = "#if __OPENCL_VERSION__ >= 300\n";
constexpr std::string_view kPiecingMacros =
    "#define S(x) #x\n#define T(x) S(x)\n#define I(x) x\n";

TEST_F(Confinement, NameThatMacrosPieceTogetherCannotLeaveTheSubmission) {
  Workspace here;
  here.Write("../outside/hidden.h", "#error words_of_the_file\n");
  const std::string path = here.Path("../outside/hidden.h").lexically_normal();
  const std::string pieced = "T(I(/)I(" + path.substr(1) + "))\n";
  for (const std::string& lines :
       {"#include " + pieced, "#/* a\nb */include/**/" + pieced,
        "#define H " + pieced + "#include H\n",
        fmt::format("{}#include {}#endif\n", kOnPoclAlone, pieced),
        fmt::format(
            "#if 0\n#define CHAR_MAX \"a.h\"\n#endif\n#undef SCHAR_MAX\n"
            "#define SCHAR_MAX {}#include CHAR_MAX\n",
            pieced)}) {
    here.Run({"add", "-"}, std::string(kPiecingMacros) + lines + kDoubleSource);
  }
  here.Run({"drive", "--size", "8", "--allow-read", path});
  EXPECT_THAT(
      here.Sql("SELECT outcome, detail LIKE '%words_of%', count(*) FROM "
               "results GROUP BY 1, 2"),
      ElementsAre("PROGRAM_COMPILATION_FAILURE,0,5"));
}

TEST_F(Confinement, MacrosStillNameHeadersOfTheSubmission) {
  Workspace here;
  here.Write("in/three.h", "#define N 3\n");
  here.Write("in/k/two.h", "#define N 2\n");
  const std::string kernel =
      "typedef char is_three[N == 3 ? 1 : -1];\n" + std::string(kDoubleSource);
  here.Write("in/k/pieced.cl",
             fmt::format("{}#include T(../three.h) // Why.\n{}", kPiecingMacros,
                         kernel));
  here.Write("in/k/given.cl", "#include GIVEN\n" + kernel);
  here.Write(
      "in/k/chosen.cl",
      fmt::format("{}#define H \"../three.h\"\n#else\n#define H \"two.h\"\n"
                  "#endif\n#include H\n{}",
                  kOnPoclAlone, kernel));
  here.Run({"run", "in", "--size", "8", "-D", "GIVEN=\"../three.h\"",
            "--build-options=-Werror"});
  EXPECT_THAT(here.Sql("SELECT outcome, count(*) FROM results GROUP BY 1"),
              ElementsAre("PASS,3"));
}

TEST_F(Confinement, BuildOptionsAreTheSpecificationsUnlessAllowed) {
  Workspace here;
  here.Write("a.cl", kDoubleSource);
  here.Serve({"--allow-build-option=-cl-nv-*"});
  for (const char* option : {"-include other.h", "-Xclang -load",
                             "@options.txt", "-isystem.", "'-w -include x'"}) {
    // The client's own allowance does not count.
    const Output output =
        here.Try({"add", "a.cl", std::string("--build-options=") + option,
                  "--allow-build-option=*"});
    EXPECT_NE(output.exit_code, 0) << option;
    EXPECT_THAT(output.err, HasSubstr("is not in the OpenCL specification"))
        << option;
  }
  here.Run(
      {"add", "a.cl", "--build-options=-cl-mad-enable -D N=1 -cl-nv-verbose"});
  EXPECT_THAT(here.Sql("SELECT count(*) FROM static_features"),
              ElementsAre("1"));
}

}  // namespace

}  // namespace clharvest
