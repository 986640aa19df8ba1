#include "tests/support/workspace.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <sstream>
#include <thread>

#include "base/io/unique_fd.h"
#include "base/strings.h"

namespace clharvest {

namespace fs = std::filesystem;

constexpr std::chrono::minutes kPatience(2);

std::string ReadFile(const fs::path& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

Lines LinesOf(const std::string& text) {
  Lines lines;
  for (const std::string_view line : Split(text, '\n'))
    lines.emplace_back(line);
  if (lines.back().empty()) lines.pop_back();
  return lines;
}

Lines Expectations(const fs::path& folder) {
  Lines expected;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    for (const std::string& line : LinesOf(ReadFile(file))) {
      if (line.starts_with("// expect:")) {
        expected.push_back(file.string() + line.substr(line.find(':') + 1));
      }
    }
  }
  return expected;
}

bool Eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

std::string Running::Stdout() const { return ReadFile(logs_ / "out"); }

std::string Running::Stderr() const { return ReadFile(logs_ / "err"); }

std::vector<int> Running::Children(const std::string& name) const {
  std::vector<int> children;
  for (const fs::path& process : fs::directory_iterator("/proc")) {
    const auto pid = ParseInteger(process.filename().string());
    std::error_code gone;
    if (pid && fs::read_symlink(process / "exe", gone).filename() == name &&
        ReadFile(process / "status")
                .find(fmt::format("PPid:\t{}\n", child_.pid())) !=
            std::string::npos) {
      children.push_back(static_cast<int>(*pid));
    }
  }
  return children;
}

void Running::Signal(int signal) const { kill(child_.pid(), signal); }

Output Running::Wait() {
  const int status = child_.Finish(2 * kPatience);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          Stdout(), Stderr()};
}

Workspace::Workspace() : root_(ScratchFolder::Create().value()) {
  // The space is there to catch paths that are not quoted.
  for (const char* folder : {"work", "server", "temporary files"}) {
    fs::create_directory(root_.path() / folder);
  }
  environment_ = {{"TMPDIR", root_.path() / "temporary files"},
                  {"OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd"},
                  {"OCL_ICD_FILENAMES", std::nullopt},
                  {"CLHARVEST_DB", std::nullopt},
                  {"CLHARVEST_TOKEN", std::nullopt},
                  {"CLHARVEST_LOCK_FILE", root_.path() / "lock"},
                  {"CLHARVEST_OCLGRIND", std::nullopt}};
}

Workspace::~Workspace() {
  if (server_ != nullptr) {
    const Output output = StopServer();
    EXPECT_EQ(output.exit_code, 0) << output.err;
  }
  EXPECT_TRUE(Eventually([&] {
    return fs::is_empty(root_.path() / "temporary files");
  })) << "temporary files were left behind";
}

fs::path Workspace::Path(const std::string& name) const {
  return root_.path() / "work" / name;
}

void Workspace::Write(const std::string& name,
                      const std::string& content) const {
  ASSERT_TRUE(WriteFile(Path(name), content).ok());
}

void Workspace::SetVariable(const std::string& name,
                            std::optional<std::string> value) {
  environment_[name] = std::move(value);
}

void Workspace::AllowWriting(const std::string& folder) {
  const char* others = std::getenv("CLHARVEST_ALLOW_WRITE");
  SetVariable("CLHARVEST_ALLOW_WRITE",
              folder + ":" + (others == nullptr ? "" : others));
}

void Workspace::UseFaultyRuntime(const std::string& fault) {
  SetVariable("OCL_ICD_VENDORS", CLHARVEST_FAULTY_RUNTIME);
  SetVariable("FAULT", fault);
  SetVariable("FAULT_FOLDER", Path(""));
  SetVariable("CLHARVEST_ALLOW_ENV", "FAULT:FAULT_FOLDER");
  AllowWriting(Path(""));
}

std::string Workspace::Serve(const Arguments& flags) {
  Arguments command = {CLHARVEST_PROGRAM, "serve", "--listen", "127.0.0.1:0"};
  command.insert(command.end(), flags.begin(), flags.end());
  server_ = Spawn(command, "", root_.path() / "server");
  EXPECT_TRUE(Eventually([&] {
    const std::string said = server_->Stderr();
    return said.ends_with('\n') && !LinesOf(said).back().starts_with("warning");
  }));
  const std::string banner = server_->Stderr();
  EXPECT_NE(banner.find("Serving"), std::string::npos) << banner;
  address_ = Trim(banner.substr(banner.rfind(' ')));
  return address_;
}

Output Workspace::StopServer() {
  address_.clear();
  server_->Signal(SIGTERM);
  return std::exchange(server_, nullptr)->Wait();
}

std::unique_ptr<Running> Workspace::StartProgram(const Arguments& command) {
  return Spawn(command, "", Path(""));
}

std::unique_ptr<Running> Workspace::StartBroker(std::string& port,
                                                const Arguments& flags) {
  Arguments command = {"/usr/sbin/nats-server", "-a", "127.0.0.1", "-p", port};
  command.insert(command.end(), flags.begin(), flags.end());
  std::unique_ptr<Running> broker = StartProgram(command);
  [&] {
    ASSERT_TRUE(Eventually([&] {
      return broker->Stderr().find("Server is ready") != std::string::npos;
    })) << broker->Stderr();
    const std::string log = broker->Stderr();
    port =
        std::to_string(std::stoi(log.substr(log.find("on 127.0.0.1:") + 13)));
  }();
  return broker;
}

void Workspace::MakeCertificate(const std::string& name) {
  Shell(fmt::format(
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
      "-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1,DNS:localhost "
      "-out {0}.pem -keyout {0}.key",
      name));
}

std::unique_ptr<Running> Workspace::Start(const Arguments& arguments,
                                          const std::string& input) {
  Arguments command = {CLHARVEST_PROGRAM};
  if (!address_.empty()) command.insert(command.end(), {"--server", address_});
  command.insert(command.end(), arguments.begin(), arguments.end());
  return Spawn(command, input, Path(""));
}

Output Workspace::Try(const Arguments& arguments, const std::string& input) {
  return Start(arguments, input)->Wait();
}

Output Workspace::Run(const Arguments& arguments, const std::string& input) {
  Output output = Try(arguments, input);
  EXPECT_EQ(output.exit_code, 0) << Join(arguments, " ") << "\n" << output.err;
  return output;
}

Lines Workspace::Sql(const std::string& statement) {
  Lines lines = LinesOf(Run({"sql", statement, "--format", "csv"}).out);
  if (!lines.empty()) lines.erase(lines.begin());
  return lines;
}

std::string Workspace::Shell(const std::string& command) {
  const Output output = StartProgram({"/bin/bash", "-ec", command})->Wait();
  EXPECT_EQ(output.exit_code, 0) << command << "\n" << output.err;
  return output.out;
}

std::unique_ptr<Running> Workspace::Spawn(const Arguments& command,
                                          const std::string& input,
                                          const fs::path& folder) {
  const fs::path logs = root_.path() / std::to_string(++commands_);
  EXPECT_TRUE(WriteFile(logs / "in", input).ok());
  const auto open_log = [&](const char* name) {
    return UniqueFd(
        open((logs / name).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  };
  const UniqueFd in = open_log("in");
  const UniqueFd out = open_log("out");
  const UniqueFd err = open_log("err");
  return std::make_unique<Running>(
      ChildProcess::Start(
          {command, environment_, folder, {in.get(), out.get(), err.get()}})
          .value(),
      logs);
}

}  // namespace clharvest
