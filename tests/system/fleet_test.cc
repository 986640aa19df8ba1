// Several machines: with a real broker, and with shards.

#include <csignal>
#include <map>

#include "base/digest.h"
#include "base/strings.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

constexpr const char* kComparableRows =
    "SELECT path, kernel_name, gsize, attempt, outcome, output_digest, plan, "
    "run_count FROM attempts JOIN static_features s ON s.id = "
    "static_features_id ORDER BY 1, 2, 3";

class Fleet : public testing::Test {
 protected:
  ~Fleet() override {
    for (auto& [name, worker] : workers) worker->Signal(SIGTERM);
    for (auto& [name, worker] : workers) {
      const Output output = worker->Wait();
      EXPECT_EQ(output.exit_code, 0) << output.err;
    }
  }

  void WriteKernels(int count) {
    for (int i = 0; i < count; ++i) {
      here.Write(
          fmt::format("k/{:03}.cl", i),
          fmt::format(
              "kernel void A(global int* a) {{ a[get_global_id(0)] {} {}; }}",
              i % 10 == 3   ? "="
              : i % 40 == 7 ? "+= missing +"
                            : "+=",
              i + 1));
    }
  }

  // On the same port each time.
  void StartBroker(const Arguments& flags = {"-js", "-sd", "broker"}) {
    broker = here.StartBroker(port, flags);
  }

  Arguments Linked(Arguments flags) const {
    flags.insert(flags.end(), {"--nats", "nats://127.0.0.1:" + port,
                               "--set-limit", "lease-seconds=3", "--set-limit",
                               "drain-seconds=1", "--weak-confinement"});
    flags.insert(flags.end(), link_flags.begin(), link_flags.end());
    return flags;
  }

  void StartServer() { here.Serve(Linked({})); }

  void StartWorker(const std::string& name,
                   const std::string& device = "pocl") {
    workers[name] =
        here.StartProgram(Linked({CLHARVEST_PROGRAM, "worker", "--hostname",
                                  name, "--device", device, "--workers", "1"}));
    AwaitHost(name);
  }

  void AwaitHost(const std::string& name) {
    ASSERT_TRUE(Eventually([&] {
      return DeviceOf(name).find("\"absent\":0") != std::string::npos;
    })) << workers[name]->Stderr()
        << here.Run({"devices"}).err;
  }

  std::string DeviceOf(const std::string& host) {
    for (const std::string& line :
         LinesOf(here.Run({"devices", "--format", "jsonl"}).out)) {
      if (line.find("\"hostname\":\"" + host + "\"") != std::string::npos)
        return line;
    }
    return "";
  }

  void AwaitRows(size_t count) {
    ASSERT_TRUE(Eventually([&] {
      return here.Sql("SELECT id FROM attempts").size() >= count;
    })) << count
        << here.Run({"jobs"}).out;
  }

  Workspace here;
  std::string port = "-1";
  Arguments link_flags;
  std::unique_ptr<Running> broker;
  std::map<std::string, std::unique_ptr<Running>> workers;
};

TEST_F(Fleet, WorkerWithoutACheckerTakesTheStoredPlan) {
  StartBroker();
  StartServer();
  StartWorker("ash");
  here.SetVariable("CLHARVEST_OCLGRIND", "");
  StartWorker("birch");
  for (const char* device : {"pocl@ash", "pocl@birch"}) {
    here.Run({"run", "-", "--device", device},
             "kernel void A(global int* a) { a[2 * get_global_id(0)] *= 2; }");
  }
  EXPECT_THAT(here.Sql("SELECT outcome, memory_check, count(DISTINCT hostname) "
                       "FROM attempts GROUP BY plan_digest"),
              ElementsAre("PASS,FULL,2"));
}

TEST_F(Fleet, SequenceOfTwoProgramsGetsItsLargeFileInPieces) {
  StartBroker();
  StartServer();
  here.SetVariable("CLHARVEST_OCLGRIND", "");
  StartWorker("ash");
  // Larger than a message of the broker.
  const std::string bytes(3 << 20, '\1');
  here.Write("in.bin", bytes);
  here.Write("k/a.cl",
             "kernel void A(global const char* in, global char* a) { a[0] = "
             "in[(3 << 20) - 1]; }");
  here.Write("k/b.cl", "kernel void B(global char* a) { a[0] *= 7; }");
  here.Write("launch.json", R"({"buffers": {"a": {}}, "steps": [
      {"kernel": "A", "global": 1, "arguments": [{"file": "in.bin"}, {"buffer": "a"}]},
      {"kernel": "B", "global": 1, "arguments": [{"buffer": "a"}]}]})");
  here.Run({"run", "k", "--launch", "launch.json", "--device", "pocl", "--runs",
            "1", "--timing", "hot"});
  EXPECT_THAT(here.Sql("SELECT kernel_name, step, outcome, memory_check, "
                       "run_count FROM results ORDER BY id"),
              ElementsAre("A,0,PASS,FULL,1", "B,1,PASS,FULL,1"));
  EXPECT_THAT(here.Sql("SELECT DISTINCT output_digest FROM results"),
              ElementsAre(Sha256("\7" + bytes)));
}

TEST_F(Fleet, MachineWithoutACheckerHasItsPlansMadeElsewhere) {
  StartBroker();
  StartServer();
  StartWorker("ash", "oclgrind");
  here.SetVariable("CLHARVEST_OCLGRIND", "");
  StartWorker("birch");
  const auto run = [&](int stride) {
    here.Run(
        {"run", "-", "--device", "pocl", "--runs", "1"},
        fmt::format(
            "kernel void A(global int* a) {{ a[{} * get_global_id(0)] *= 2; }}",
            stride));
  };
  run(40);
  EXPECT_THAT(workers["ash"]->Children("clharvest-checker"), IsEmpty());
  // Now the server has no checker either.
  here.StopServer();
  StartServer();
  for (const char* host : {"ash", "birch"}) AwaitHost(host);
  run(50);
  EXPECT_THAT(workers["ash"]->Children("clharvest-checker"), SizeIs(1));
  EXPECT_THAT(here.Sql("SELECT hostname, outcome, memory_check FROM attempts"),
              ElementsAre("birch,PASS,FULL", "birch,PASS,FULL"));
}

TEST_F(Fleet, EachKernelGetsOneRowThoughEveryPartIsKilled) {
  WriteKernels(200);
  StartBroker();
  StartServer();
  StartWorker("ash");
  StartWorker("birch");
  here.Run({"add", "k"});
  here.Run({"drive", "--runs", "2", "--detach"});
  const auto expect_unfinished = [&] {
    EXPECT_THAT(here.Run({"jobs"}).out, HasSubstr("RUNNING"));
  };
  AwaitRows(1);
  workers["ash"]->Signal(SIGKILL);
  expect_unfinished();
  StartWorker("ash");
  AwaitRows(40);
  broker->Signal(SIGKILL);
  broker->Wait();
  expect_unfinished();
  StartBroker();
  AwaitRows(100);
  expect_unfinished();
  here.server().Signal(SIGKILL);
  here.server().Wait();
  StartServer();
  // Answers to the killed server arrive while the new one counts the work.
  AwaitRows(170);
  EXPECT_THAT(here.Run({"jobs", "--format", "jsonl"}).out,
              HasSubstr("\"total_launches\":200,"));
  here.Run({"jobs", "follow", "2"});
  EXPECT_THAT(
      here.Sql("SELECT outcome, count(*), count(DISTINCT static_features_id), "
               "max(attempt) FROM attempts GROUP BY 1"),
      ElementsAre("INPUT_INSENSITIVE,20,20,1", "PASS,175,175,1",
                  "PROGRAM_COMPILATION_FAILURE,5,5,1"));
  EXPECT_THAT(here.Sql("SELECT DISTINCT hostname FROM results ORDER BY 1"),
              ElementsAre("ash", "birch"));
  EXPECT_THAT(here.Sql("SELECT count(*) FROM samples"), ElementsAre("350"));
  EXPECT_THAT(here.Run({"jobs", "--format", "csv"}).out,
              HasSubstr("2,DONE,200,200"));
}

TEST_F(Fleet, DetachedCheckOutlivesItsServer) {
  WriteKernels(12);
  here.Write("data.bin", std::string(256, '\2'));
  here.Write("launch.json",
             R"({"global": 64, "arguments": {"a": {"file": "data.bin"}}})");
  StartBroker();
  StartServer();
  StartWorker("ash");
  const std::string job =
      LinesOf(
          here.Run({"check", "--reference", "k/001.cl", "k", "--launch",
                    "launch.json", "--seeds", "1", "--runs", "2", "--detach"})
              .out)
          .at(0);
  ASSERT_TRUE(
      Eventually([&] { return !here.Sql("SELECT id FROM verdicts").empty(); }));
  here.server().Signal(SIGKILL);
  here.server().Wait();
  StartServer();
  EXPECT_THAT(
      LinesOf(here.Run({"jobs", "follow", job, "--format", "jsonl"}).out),
      SizeIs(12));
  EXPECT_THAT(
      here.Sql(
          "SELECT hostname, verdict, count(*) FROM verdicts GROUP BY 1, 2"),
      ElementsAre("ash,FAILED,1", "ash,MATCH,1", "ash,MISMATCH,10"));
  // The reference's fault is no machine's.
  EXPECT_THAT(here.Try({"check", "--reference", "k/007.cl", "k/001.cl"}).err,
              HasSubstr("the reference ends in PROGRAM_COMPILATION_FAILURE"));
  EXPECT_THAT(DeviceOf("ash"), HasSubstr("\"problem\":null"));
}

TEST_F(Fleet, TuningHasItsFinalOnOneMachine) {
  StartBroker();
  StartServer();
  StartWorker("ash");
  StartWorker("birch");
  here.Run({"tune", "-", "--groups", "16,32,64", "--size", "64", "--runs", "2"},
           kDoubleSource);
  EXPECT_THAT(
      here.Sql("SELECT count(*), sum(standing = 'WINNER'), count(DISTINCT "
               "iif(standing = 'SCREENED', NULL, hostname)) FROM tunings"),
      ElementsAre("3,1,1"));
}

TEST_F(Fleet, KernelThatOutlastsTheLeaseRunsOnce) {
  StartBroker();
  StartServer();
  StartWorker("ash");
  StartWorker("birch");
  here.Run({"run", "-", "--timeout", "10", "--inputs", "cldrive"},
           kEndlessSource);
  EXPECT_THAT(here.Sql("SELECT outcome FROM attempts"),
              ElementsAre("DRIVER_TIMEOUT"));
  // A machine starts a checker for its first task, and keeps it.
  EXPECT_EQ(workers["ash"]->Children("clharvest-checker").size() +
                workers["birch"]->Children("clharvest-checker").size(),
            1);
}

TEST_F(Fleet, WorkForAnAbsentDeviceWaitsAndOtherDevicesGoOn) {
  StartBroker();
  StartServer();
  WriteKernels(2);
  here.Run({"add", "k"});
  EXPECT_THAT(here.Try({"drive"}).err, HasSubstr("no machine has joined"));
  StartWorker("ash");
  StartWorker("birch");
  EXPECT_THAT(DeviceOf("ash"), HasSubstr("\"last_contact\":\"20"));
  workers.erase("ash");
  here.StopServer();
  StartServer();
  EXPECT_THAT(DeviceOf("ash"), HasSubstr("\"absent\":1"));
  StartWorker("cedar", "oclgrind");
  here.Run({"drive", "--device", "pocl@ash", "--device", "oclgrind", "--size",
            "8", "--runs", "1", "--detach"});
  AwaitRows(2);
  EXPECT_TRUE(Eventually([&] {
    return here.Run({"jobs", "--format", "csv"}).out.find("waits for CPU|") !=
           std::string::npos;
  }));
  // The same work for that device elsewhere is not held up, and does not take
  // the place of what was asked of ash.
  here.Run({"drive", "--device", "pocl", "--device", "pocl@birch", "--size",
            "8", "--size", "16", "--runs", "1"});
  EXPECT_THAT(
      here.Try({"drive", "--device", "pocl@ash", "--device", "pocl@birch"}).err,
      HasSubstr("asked of both ash and birch"));
  StartWorker("ash");
  here.Run({"jobs", "follow", "2"});
  EXPECT_THAT(
      here.Sql("SELECT hostname, gsize, count(*) FROM results GROUP BY 1, 2"),
      ElementsAre("ash,8,2", "birch,16,2", "cedar,8,2"));
  EXPECT_THAT(here.Sql("SELECT hostname, gsize FROM attempts WHERE superseded"),
              ElementsAre("birch,8", "birch,8"));
  workers.erase("cedar");
  here.Run({"remove", "--fleet-host", "cedar"});
  EXPECT_EQ(DeviceOf("cedar"), "");
}

TEST_F(Fleet, MachineThatCannotDoATaskBlamesNoKernelAndStopsNoOther) {
  StartBroker();
  link_flags = {"--allow-build-option=-Wno-*"};
  StartServer();
  WriteKernels(4);
  here.Run({"add", "k", "--build-options=-Wno-unused"});
  const Arguments allowing = std::exchange(link_flags, {});
  StartWorker("ash", "oclgrind");
  const Arguments drive = {"drive", "--device", "oclgrind", "--size",
                           "8",     "--runs",   "1"};
  EXPECT_THAT(here.Try(drive).err, AllOf(HasSubstr("stays pending: ash: "),
                                         HasSubstr("-Wno-unused")));
  EXPECT_THAT(here.Sql("SELECT id FROM attempts"), IsEmpty());
  StartWorker("ash", "oclgrind");
  link_flags = allowing;
  StartWorker("birch", "oclgrind");
  here.Run(drive);
  EXPECT_THAT(
      here.Sql(
          "SELECT hostname, count(output_digest) FROM attempts GROUP BY 1"),
      ElementsAre("birch,4"));
}

TEST_F(Fleet, BrokerThatLosesItsFilesLosesNoWork) {
  StartBroker();
  StartServer();
  StartWorker("ash");
  workers.erase("ash");
  WriteKernels(2);
  here.Run({"add", "k"});
  here.Run({"drive", "--detach"});
  EXPECT_TRUE(Eventually([&] {
    return !here.Shell("grep -rl get_global_id broker || true").empty();
  }));
  broker = nullptr;
  std::filesystem::remove_all(here.Path("broker"));
  StartBroker();
  StartWorker("ash");
  here.Run({"jobs", "follow", "2"});
  EXPECT_THAT(here.Sql("SELECT outcome FROM attempts"),
              ElementsAre("PASS", "PASS"));
}

TEST_F(Fleet, ShippedConfigurationGivesLocalRowsAndKeepsStrangersOut) {
  here.MakeCertificate("nats");
  here.MakeCertificate("other");
  const std::string shipped =
      ReadFile(CLHARVEST_SOURCE_DIR "/deploy/nats.conf");
  here.Write("nats.conf", ReplaceAll(ReplaceAll(shipped, "/etc/clharvest/", ""),
                                     "/var/lib/", ""));
  for (const std::string account : {"SERVER", "WORKER", "ADMIN"})
    here.SetVariable("NATS_" + account + "_PASSWORD",
                     "password_of_" + Lowercase(account));
  StartBroker({"-c", "nats.conf"});
  const auto log_in = [&](const std::string& user,
                          const std::string& password) {
    here.SetVariable("CLHARVEST_NATS_USER", user);
    here.SetVariable("CLHARVEST_NATS_PASSWORD", password);
  };
  link_flags = {"--nats-ca", here.Path("nats.pem")};
  log_in("server", "password_of_server");
  StartServer();
  log_in("worker", "password_of_worker");
  StartWorker("ash");

  // With headers, a failure, data, and a source above the broker's usual
  // payload.
  here.Write("large.cl", kDoubleSource + ("//" + std::string(2 << 20, '.')));
  here.Write("data.bin", std::string(4096, '\2'));
  here.Write("launch.json", R"({"arguments": {"a": {"file": "data.bin"}}})");
  const auto drive = [&] {
    here.Run({"run", CLHARVEST_SOURCE_DIR "/data", "--runs", "2"});
    here.Run({"run", "large.cl", "--launch", "launch.json", "--runs", "2"});
    return here.Sql(kComparableRows);
  };
  const Lines remote = drive();
  here.Run({"repro", "7", "-o", "repro"});

  for (const auto& [user, password, authority] :
       {std::tuple{"", "", "nats.pem"},
        {"worker", "password_guessed", "nats.pem"},
        {"worker", "password_of_worker", "other.pem"}}) {
    log_in(user, password);
    link_flags = {"--nats-ca", authority};
    const auto stranger = here.StartProgram(
        Linked({CLHARVEST_PROGRAM, "worker", "--hostname", "stranger"}));
    EXPECT_TRUE(Eventually([&] {
      return stranger->Stderr().find("warning: the broker") !=
             std::string::npos;
    })) << user;
    EXPECT_THAT(stranger->Stderr(), Not(HasSubstr("password_")));
  }
  EXPECT_EQ(DeviceOf("stranger"), "");
  here.StopServer();
  EXPECT_THAT(drive(), AllOf(SizeIs(7), testing::ContainerEq(remote)));
}

TEST_F(Fleet, ThreeShardsMergedEqualOneRun) {
  WriteKernels(15);
  here.Run({"run", "k", "--runs", "2"});
  const Lines whole = here.Sql(kComparableRows);
  std::filesystem::remove(here.Path("clharvest.db"));
  here.Run({"add", "k", "--db", "corpus.db"});
  here.SetVariable("CLHARVEST_PROGRAM", CLHARVEST_PROGRAM);
  here.SetVariable("SLURM_ARRAY_TASK_COUNT", "3");
  for (const std::string shard : {"0", "1", "2"}) {
    here.SetVariable("SLURM_ARRAY_TASK_ID", shard);
    here.Shell("'" CLHARVEST_SOURCE_DIR
               "/deploy/slurm-array.sh' corpus.db shards --runs 2");
    EXPECT_THAT(std::stoi(here.Shell("sqlite3 shards/" + shard +
                                     ".db 'SELECT count(*) FROM results'")),
                AllOf(testing::Gt(0), testing::Lt(15)));
  }
  here.Run({"import", "shards"});
  EXPECT_THAT(here.Sql(kComparableRows),
              AllOf(SizeIs(15), testing::ContainerEq(whole)));
  EXPECT_THAT(here.Run({"drive", "--runs", "2"}).err,
              HasSubstr("Nothing to do"));
}

}  // namespace

}  // namespace clharvest
