#include "importers/capture/journal.h"

#include <re2/re2.h>

#include <stdexcept>

#include "base/digest.h"
#include "base/io/line_reader.h"
#include "base/strings.h"
#include "capture/format.h"
#include "db/results/packed_times.h"
#include "importers/reader.h"
#include "model/device_name.h"
#include "model/launch/launch_size.h"

namespace clharvest {
namespace {

// The runs in one row of sample_set.
constexpr int64_t kRunsInASet = 1 << 16;
// About what a group takes by the time that it is a Measurement, and what a
// byte of a line takes once it is parsed.
constexpr int64_t kBytesOfAGroup = 1536;
constexpr int64_t kBytesOfParsedByte = 16;
// Of cl_mem_flags.
constexpr uint64_t kReadOnlyFlag = 1 << 2;
constexpr uint64_t kCopyHostPointerFlag = 1 << 5;

constexpr const char* kNoEnd =
    "a process was killed, called exec or still runs, so its last launches may "
    "be missing";

int64_t AmountIn(const nlohmann::json& number) {
  if (!number.is_number_unsigned() || number > kLongestTimeNs)
    throw std::out_of_range("a time or size is out of range");
  return number;
}

google::protobuf::RepeatedField<int64_t> ShapeIn(const nlohmann::json& list) {
  google::protobuf::RepeatedField<int64_t> shape;
  for (const nlohmann::json& extent : list) shape.Add(AmountIn(extent));
  if (shape.empty() || shape.size() > 3 || !CheckedVolume(shape))
    throw std::out_of_range("a shape is out of range");
  return shape;
}

// Its functions throw if an entry is malformed.
class JournalReader {
 public:
  explicit JournalReader(CaptureJournal& journal) : journal_(journal) {}

  void Take(nlohmann::json entry, size_t bytes) {
    const std::string type = entry.at("type");
    if (type == "launch") return TakeLaunch(entry);
    if (type == "transfer") return TakeTransfer(entry);
    if (type == "buffer") return TakeBuffer(entry);
    held_bytes_ += kBytesOfParsedByte * static_cast<int64_t>(bytes);
    if (type == "device") {
      journal_.devices[entry.at("id")] = {NameOfDevice(entry)};
    } else if (type == "program") {
      const int id = entry.at("id");
      if (!entry.at("kind").is_string())
        throw std::out_of_range("a program has no kind");
      journal_.programs[id] = std::move(entry);
    } else if (type == "kernel") {
      journal_.kernels[entry.at("id")] = {
          Known(journal_.programs, entry.at("program"), "program"),
          entry.at("name")};
    } else if (type == "snapshot") {
      ++KernelOf(entry).snapshots;
      journal_.snapshots.push_back(std::move(entry));
    } else if (type == "skipped") {
      ++KernelOf(entry).skipped[entry.at("why")];
    } else if (type == "lost") {
      ++journal_.losses[entry.at("why")];
    } else if (type == "end") {
      has_ended_ = true;
      if (const int64_t left = AmountIn(entry.at("unfinished")); left > 0)
        journal_.losses["a command had not ended when the process did"] = left;
    } else {
      throw std::out_of_range("its type is unknown");
    }
  }

  void Finish() {
    for (size_t group = 0; group < tails_.size(); ++group) CloseSet(group);
    if (!has_ended_ && !journal_.kernels.empty()) ++journal_.losses[kNoEnd];
    journal_.record.complete = has_ended_ && journal_.losses.empty() &&
                               journal_.record.problems.empty();
  }

  int64_t held_bytes() const { return held_bytes_; }

 private:
  template <typename Table>
  static int Known(const Table& table, int id, std::string_view what) {
    if (!table.contains(id))
      throw std::out_of_range(
          fmt::format("no earlier line describes {} {}", what, id));
    return id;
  }

  CaptureJournal::Kernel& KernelOf(const nlohmann::json& entry) {
    return journal_
        .kernels[Known(journal_.kernels, entry.at("kernel"), "kernel")];
  }

  CaptureJournal::Device& DeviceOf(int id) {
    return journal_.devices[Known(journal_.devices, id, "device")];
  }

  static std::string NameOfDevice(const nlohmann::json& entry) {
    const auto text = [&](const char* key) {
      return std::string(Trim(entry.at(key).get<std::string>()));
    };
    v1::Device device;
    device.set_type(DeviceTypeName(entry.at("device_type")));
    device.set_platform_name(text("platform"));
    device.set_device_name(text("name"));
    device.set_board_name(text("board"));
    device.set_driver_version(text("driver_version"));
    device.set_opencl_version(VersionNumberIn(text("platform_version")));
    return DeviceName(device);
  }

  static void AddTo(int64_t& total, int64_t amount) {
    if (amount > INT64_MAX / 2 - total)
      throw std::out_of_range("a total is out of range");
    total += amount;
  }

  void TakeBuffer(const nlohmann::json& entry) {
    // libcecl takes such a buffer to go both ways.
    const bool counts_twice =
        (entry.at("flags").get<uint64_t>() &
         (kReadOnlyFlag | kCopyHostPointerFlag)) == kCopyHostPointerFlag;
    for (const int device : entry.at("devices"))
      AddTo(DeviceOf(device).buffer_bytes,
            (counts_twice ? 2 : 1) * AmountIn(entry.at("bytes")));
  }

  void TakeTransfer(const nlohmann::json& entry) {
    std::optional<int64_t>& total =
        DeviceOf(entry.at("device")).transfer_time_ns;
    if (entry.contains("failed")) return;
    if (!entry.contains("ns")) total.reset();
    if (total) AddTo(*total, AmountIn(entry["ns"]));
  }

  void TakeLaunch(const nlohmann::json& entry) {
    CaptureJournal::Group group{
        Known(journal_.kernels, entry.at("kernel"), "kernel"),
        Known(journal_.devices, entry.at("device"), "device")};
    v1::Result& result = group.result;
    const auto global = ShapeIn(entry.at("global"));
    result.set_gsize(ShapeVolume(global));
    result.set_requested_size(ShapeName(global));
    if (entry.contains("local")) {
      const auto local = ShapeIn(entry["local"]);
      result.set_wgsize(ShapeVolume(local));
      *result.mutable_requested_size() += "/" + ShapeName(local);
    }
    result.set_disturbed(entry.value("disturbed", false));
    result.set_outcome(entry.contains("failed") ? v1::CL_ERROR : v1::PASS);
    // A clock that saw none of it still counts one tick.
    const int64_t time =
        entry.contains("ns") ? std::max<int64_t>(AmountIn(entry["ns"]), 1) : 0;
    const auto [place, is_new] = places_.try_emplace(
        {group.kernel, group.device, result.SerializeAsString()},
        tails_.size());
    if (is_new) {
      held_bytes_ += kBytesOfAGroup;
      journal_.groups.push_back(std::move(group));
      tails_.emplace_back();
    }
    CaptureJournal::Group& known = journal_.groups[place->second];
    AddTo(known.total_ns, time);
    ++known.launches;
    ++KernelOf(entry).launches;
    if (time == 0) return;
    Tail& tail = tails_[place->second];
    held_bytes_ -= std::ssize(tail.times);
    AppendKernelTime(tail.times, time);
    if (++tail.set.runs == kRunsInASet) CloseSet(place->second);
    held_bytes_ += std::ssize(tail.times);
  }

  void CloseSet(size_t group) {
    auto& [set, times] = tails_[group];
    if (set.runs == 0) return;
    set.times = journal_.record.spool->Put(std::exchange(times, {}));
    const LaunchSet following{set.runs_before + set.runs};
    journal_.groups[group].sets.push_back(std::exchange(set, following));
  }

  // The launches of a group that are in no set yet.
  struct Tail {
    LaunchSet set;
    std::string times;
  };

  CaptureJournal& journal_;
  std::map<std::tuple<int, int, std::string>, size_t> places_;
  std::vector<Tail> tails_;
  int64_t held_bytes_ = 0;
  bool has_ended_ = false;
};

Status ReadFirstLine(const nlohmann::json& first, CaptureJournal& journal) {
  if (first.at(capture::kJournalKey) != capture::kFormatVersion) {
    return FailedPrecondition(
        "it is a capture of format {}, and this clharvest reads format {}",
        first[capture::kJournalKey].dump(), capture::kFormatVersion);
  }
  journal.id = first.at("id");
  journal.hostname = first.at("host");
  journal.application = first.at("program");
  journal.origin = first.at("origin");
  return OkStatus();
}

// No entry has more levels than this, and copying one takes a call for each.
nlohmann::json ParseEntry(std::string_view text) {
  constexpr int kDeepest = 8;
  return nlohmann::json::parse(
      text, [](int depth, auto /*event*/, const nlohmann::json& /*part*/) {
        if (depth > kDeepest)
          throw std::out_of_range("it is nested too deeply");
        return true;
      });
}

}  // namespace

std::vector<std::string> CaptureJournal::Omissions() const {
  std::vector<std::string> lines;
  const auto launches = [](int64_t count) {
    return Count(count, "launch", "launches");
  };
  for (const auto& [number, kernel] : kernels) {
    const nlohmann::json& program = programs.at(kernel.program);
    if (!program.contains("units") && kernel.launches > 0)
      lines.push_back(
          fmt::format("{} of {} cannot be replayed: its program is {}",
                      launches(kernel.launches), kernel.name,
                      program["kind"].get<std::string>()));
    for (const auto& [why, count] : kernel.skipped)
      lines.push_back(fmt::format("{} of {} cannot be replayed: {}",
                                  launches(count), kernel.name, why));
  }
  std::map<int, int64_t> untimed;
  for (const Group& group : groups) {
    int64_t count = group.result.outcome() == v1::PASS ? group.launches : 0;
    for (const LaunchSet& set : group.sets) count -= set.runs;
    if (count > 0) untimed[group.device] += count;
  }
  for (const auto& [device, count] : untimed)
    lines.push_back(fmt::format("{} gave no true time for {}",
                                devices.at(device).name, launches(count)));
  for (const auto& [why, count] : losses)
    lines.push_back(fmt::format("the capture is incomplete: {} ({})", why,
                                Count(count, "time")));
  return lines;
}

bool IsCaptureJournal(std::string_view start) {
  static const RE2 first_key(
      fmt::format(R"(^\s*\{{\s*"{}")", capture::kJournalKey));
  return RE2::PartialMatch(std::string(start.substr(0, 100)), first_key);
}

StatusOr<CaptureJournal> ReadCaptureJournal(ByteStream& text,
                                            const std::string& path,
                                            const Limits& limits) {
  CaptureJournal journal;
  Record& record = journal.record;
  record.path = path;
  JournalReader reader(journal);
  Digest content;
  LineReader lines(text, limits.line_bytes);
  for (Line line; lines.Next(line);) {
    if (Trim(line.text).empty()) continue;
    const bool is_first = record.likeness.fullness++ == 0;
    content.Add(Trim(line.text));
    try {
      if (line.too_long)
        throw std::out_of_range(
            MessageOf(OverLimit(limits, &Limits::line_bytes, "the line")));
      if (is_first)
        RETURN_IF_ERROR(ReadFirstLine(ParseEntry(line.text), journal));
      if (!is_first) reader.Take(ParseEntry(line.text), line.text.size());
    } catch (const nlohmann::json::exception& error) {
      if (is_first)
        return InvalidArgument("its first line is malformed: {}", error.what());
      AddProblem(record.problems, line.number,
                 InvalidArgument("{}", error.what()), line.text);
    } catch (const std::out_of_range& error) {
      if (is_first)
        return InvalidArgument("its first line is malformed: {}", error.what());
      AddProblem(record.problems, line.number,
                 InvalidArgument("{}", error.what()), line.text);
    }
    if (reader.held_bytes() > limits.record_bytes)
      return OverLimit(limits, &Limits::record_bytes,
                       "the memory for its programs and distinct launches");
  }
  RETURN_IF_ERROR(lines.status());
  reader.Finish();
  record.digest = content.FinishShort();
  return journal;
}

}  // namespace clharvest
