// A server that many share: who may call, how much, and how it stops.

#include <csignal>

#include "base/strings.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

constexpr const char* kReadToken = "reader-0123456789abcdef";
constexpr const char* kWriteToken = "writer-0123456789abcdef";
// This is loopback, but is not spelt as such.
constexpr const char* kOutsideAddress = "[::ffff:127.0.0.1]:0";

class Service : public testing::Test {
 protected:
  Service() {
    here.Write("a.cl", kDoubleSource);
    here.Write("endless.cl", kEndlessSource);
    here.Write("tokens",
               fmt::format("# The lab\r\nread-only {}\r\nread-write\t{}\r\n",
                           kReadToken, kWriteToken));
  }

  std::string Refusal(const Arguments& command) {
    const Output output = here.Try(command);
    EXPECT_NE(output.exit_code, 0) << Join(command, " ");
    return output.err;
  }

  Workspace here;
};

TEST_F(Service, TokensDecideWhoReadsAndWhoWrites) {
  here.Serve({"--tokens", here.Path("tokens"), "--log-rpc"});
  here.SetVariable("CLHARVEST_TOKEN", kWriteToken);
  here.Run({"run", "a.cl"});
  here.Run({"features", "InstCount"});
  const std::vector<Arguments> reads = {{"devices"},
                                        {"query", "results"},
                                        {"sql", "SELECT 1"},
                                        {"show", "1"},
                                        {"jobs"},
                                        {"jobs", "follow", "2"},
                                        {"features"},
                                        {"features", "InstCount"},
                                        {"drive", "--dry-run"},
                                        {"repro", "1", "-o", "repro"},
                                        {"report", "-o", "report.html"}};
  const std::vector<Arguments> writes = {
      {"add", "endless.cl"},
      {"drive", "--again"},
      {"import", CLHARVEST_SOURCE_DIR "/data/logs"},
      {"alias", "a", "b"},
      {"features", "Autophase"},
      {"remove", "--origin", "local"},
      {"jobs", "cancel", "2"},
      {"check", "--reference", "a.cl", "a.cl"},
      {"dataset", "create", "d", "--cpu", "0", "--gpu", "1"}};
  for (const auto& [token, reason] :
       {std::pair{"", "needs a token"},
        {"writer-0123456789abcdeX", "does not know that token"}}) {
    here.SetVariable("CLHARVEST_TOKEN", token);
    for (const auto& commands : {reads, writes}) {
      for (const Arguments& command : commands)
        EXPECT_THAT(Refusal(command), HasSubstr(reason)) << command[0];
    }
  }
  here.SetVariable("CLHARVEST_TOKEN", kReadToken);
  for (const Arguments& command : reads) here.Run(command);
  for (const Arguments& command : writes)
    EXPECT_THAT(Refusal(command), HasSubstr("may only read")) << command[0];
  EXPECT_THAT(here.Sql("SELECT count(*) FROM jobs"), ElementsAre("2"));
  EXPECT_THAT(here.server().Stderr(), AllOf(HasSubstr("PERMISSION_DENIED"),
                                            Not(HasSubstr("0123456789"))));
}

TEST_F(Service, OtherAddressesNeedTlsAndTokens) {
  here.MakeCertificate("server");
  const auto serve = [&](Arguments flags) {
    flags.insert(flags.begin(),
                 {"serve", "--until-stdin-closes", "--weak-confinement",
                  "--listen", kOutsideAddress});
    return here.Try(flags).err;
  };
  EXPECT_THAT(serve({}), HasSubstr("not a loopback address"));
  EXPECT_THAT(serve({"--tokens", "tokens"}),
              HasSubstr("not a loopback address"));
  EXPECT_THAT(serve({"--tls-cert", "server.pem", "--tls-key", "server.key"}),
              HasSubstr("not a loopback address"));
  EXPECT_THAT(serve({"--tls-cert", "server.pem", "--tls-key", "server.key",
                     "--tokens", "tokens"}),
              HasSubstr("Serving"));
  EXPECT_THAT(serve({"--insecure"}), HasSubstr("Serving"));

  here.Write("tokens", "read-write too-short\n");
  EXPECT_THAT(serve({"--tokens", "tokens"}),
              AllOf(HasSubstr("tokens: line 1"), Not(HasSubstr("too-short"))));
  here.SetVariable("CLHARVEST_WRITE_TOKEN", "");
  EXPECT_THAT(serve({"--insecure"}), HasSubstr("$CLHARVEST_WRITE_TOKEN"));
}

TEST_F(Service, ClientChecksTheServersCertificate) {
  here.MakeCertificate("server");
  here.MakeCertificate("other");
  here.Write("token", std::string(kWriteToken) + "\n");
  here.Serve({"--tls-cert", here.Path("server.pem"), "--tls-key",
              here.Path("server.key"), "--tokens", here.Path("tokens")});
  EXPECT_THAT(here.Run({"run", "a.cl", "--tls-ca", "server.pem", "--token-file",
                        "token"})
                  .out,
              HasSubstr("PASS"));
  Refusal({"devices", "--tls-ca", "other.pem", "--token-file", "token"});
  Refusal({"devices", "--token-file", "token"});
}

TEST_F(Service, TooMuchWorkIsRefusedAtOnce) {
  here.Serve({"--set-limit", "queued-launches=3", "--set-limit", "jobs=2",
              "--set-limit", "drain-seconds=1"});
  here.Run({"add", "endless.cl"});
  const auto drive = [](const char* sizes) {
    return Arguments{"drive", "--detach", "--timeout", "500", "--size", sizes};
  };
  here.Run(drive("1,2"));
  EXPECT_THAT(Refusal(drive("3,4")), HasSubstr("limit queued-launches"));
  here.Run(drive("3"));
  EXPECT_THAT(Refusal(drive("4")), HasSubstr("limit jobs"));
  here.Run({"jobs", "cancel", "2"});
  here.Run(drive("4"));
}

TEST_F(Service, ClientThatStopsReadingHoldsUpNobody) {
  here.Serve({"--set-limit", "calls=2"});
  const std::string endless =
      "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT "
      "i FROM n";
  const auto stall = [&] {
    auto client = here.Start({"sql", endless, "--format", "csv"});
    EXPECT_TRUE(Eventually([&] { return !client->Stdout().empty(); }));
    client->Signal(SIGSTOP);
    return client;
  };
  const auto first = stall();
  EXPECT_THAT(here.Run({"run", "a.cl"}).out, HasSubstr("PASS"));
  const auto second = stall();
  EXPECT_THAT(Refusal({"devices"}), HasSubstr("limit calls"));
  first->Signal(SIGKILL);
  EXPECT_TRUE(Eventually([&] { return here.Try({"devices"}).exit_code == 0; }));
}

TEST_F(Service, SigtermLetsWorkInFlightFinish) {
  here.UseFaultyRuntime("slows-down");  // So the launch spends its budget.
  here.Serve({"--set-limit", "drain-seconds=100"});
  here.Run({"add", "a.cl"});
  const auto client = here.Start(
      {"drive", "--runs", "auto", "--tolerance", "1e-9", "--time-budget", "2"});
  ASSERT_TRUE(Eventually(
      [&] { return !here.server().Children("clharvest-checker").empty(); }));
  EXPECT_EQ(here.StopServer().exit_code, 0);
  const Output output = client->Wait();
  EXPECT_EQ(output.exit_code, 0) << output.err;
  EXPECT_EQ(here.Shell(
                "sqlite3 ../server/clharvest.db 'SELECT outcome FROM results'"),
            "PASS\n");
}

TEST(OtherUser, IsRefusedByAServerWithoutTokens) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can act as another user";
  for (const char* host : {"127.0.0.1", "localhost"}) {
    Workspace here;
    const std::string address = ReplaceAll(here.Serve({}), "127.0.0.1", host);
    const Arguments query = {CLHARVEST_PROGRAM, "--server", address, "query",
                             "results"};
    // The capability only lets that user reach the program in the build's
    // folder.
    Arguments as_nobody = {"/usr/bin/setpriv", "--reuid=65534",
                           "--inh-caps=+dac_override",
                           "--ambient-caps=+dac_override"};
    as_nobody.insert(as_nobody.end(), query.begin(), query.end());
    EXPECT_THAT(here.StartProgram(as_nobody)->Wait().err,
                AllOf(HasSubstr("only the user who started it"),
                      HasSubstr("--tokens")));
    EXPECT_EQ(here.StartProgram(query)->Wait().exit_code, 0);
  }
}

}  // namespace

}  // namespace clharvest
