// Runs the built program as a user would, in a folder of its own.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/io/scratch_folder.h"
#include "base/process/child_process.h"

namespace clharvest {

using Arguments = std::vector<std::string>;
using Lines = std::vector<std::string>;

inline constexpr const char* kDoubleSource =
    "kernel void A(global int* a) { a[get_global_id(0)] *= 2; }\n";
inline constexpr const char* kEndlessSource =
    "kernel void A(volatile global int* a) { for (;;) a[0] += 1; }\n";

struct Output {
  int exit_code = -1;  // 128 + the signal if it was killed.
  std::string out;
  std::string err;
};

std::string ReadFile(const std::filesystem::path& path);

Lines LinesOf(const std::string& text);

// For each "// expect:" line in a folder's files, the path and the rest of the
// line.
Lines Expectations(const std::filesystem::path& folder);

// Polls until `condition` holds. Returns false if it never does in two minutes.
bool Eventually(const std::function<bool()>& condition);

// A command that is still running. The destructor kills it.
class Running {
 public:
  Running(ChildProcess child, std::filesystem::path logs)
      : child_(std::move(child)), logs_(std::move(logs)) {}

  int pid() const { return child_.pid(); }
  std::string Stdout() const;
  std::string Stderr() const;
  // The pids of its children whose program is `name`.
  std::vector<int> Children(const std::string& name) const;
  void Signal(int signal) const;
  Output Wait();

 private:
  ChildProcess child_;
  std::filesystem::path logs_;
};

// Commands see only PoCL and Oclgrind, whatever else is installed. The
// destructor fails the test if they have left temporary files.
class Workspace {
 public:
  Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  std::filesystem::path Path(const std::string& name) const;
  void Write(const std::string& name, const std::string& content) const;
  void SetVariable(const std::string& name, std::optional<std::string> value);

  // Lets workers write there, beside what the environment allows them.
  void AllowWriting(const std::string& folder);

  // From now on commands see the runtime of faulty_runtime.cc in place of PoCL.
  void UseFaultyRuntime(const std::string& fault = "");

  // From now on commands go through a server, which has another working folder.
  // Returns its address.
  std::string Serve(const Arguments& flags = {});
  Running& server() { return *server_; }
  // Ends it as the destructor does. Commands then use --db again.
  Output StopServer();

  // These run clharvest.
  std::unique_ptr<Running> Start(const Arguments& arguments,
                                 const std::string& input = "");
  Output Try(const Arguments& arguments, const std::string& input = "");
  // Fails the test unless the exit code is 0.
  Output Run(const Arguments& arguments, const std::string& input = "");
  // The rows of a statement, as lines of CSV.
  Lines Sql(const std::string& statement);

  // Runs any program, given by its path.
  std::unique_ptr<Running> StartProgram(const Arguments& command);

  // Starts a NATS server on loopback and waits until it is ready. If `port` is
  // "-1", the server picks a free one, and `port` is set to that.
  std::unique_ptr<Running> StartBroker(std::string& port,
                                       const Arguments& flags = {});

  // Writes NAME.pem and NAME.key, for 127.0.0.1 and signed by itself.
  void MakeCertificate(const std::string& name);

  // Runs a shell command that must succeed, and returns its stdout.
  std::string Shell(const std::string& command);

 private:
  std::unique_ptr<Running> Spawn(const Arguments& command,
                                 const std::string& input,
                                 const std::filesystem::path& folder);

  ScratchFolder root_;
  EnvironmentChanges environment_;
  int commands_ = 0;
  std::unique_ptr<Running> server_;
  std::string address_;
};

}  // namespace clharvest
