#include "importers/libcecl/libcecl_log.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "base/io/line_reader.h"
#include "base/io/text_encoding.h"
#include "base/strings.h"
#include "importers/tables/numbers.h"

namespace clharvest {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kMark = "[CECL]";
constexpr std::string_view kBeginSource = "BEGIN PROGRAM SOURCE";
constexpr std::string_view kEndSource = "END PROGRAM SOURCE";

// How libcecl's unmarked line after a failed build starts.
constexpr std::array kBuildFailures = {
    "there is a failure to build the program"sv,
    "the build options specified"sv};

enum class Call {
  kLaunch,
  kTask,
  kTransfer,
  kBuffer,
  kQueue,
  kBuild,
  kOther,
  kUnknown
};

Call CallNamed(std::string_view name) {
  constexpr std::array kCalls = {
      std::pair{"clEnqueueNDRangeKernel"sv, Call::kLaunch},
      std::pair{"clSetKernelArg"sv, Call::kOther},
      std::pair{"clEnqueueWriteBuffer"sv, Call::kTransfer},
      std::pair{"clEnqueueReadBuffer"sv, Call::kTransfer},
      std::pair{"clEnqueueMapBuffer"sv, Call::kTransfer},
      std::pair{"clEnqueueTask"sv, Call::kTask},
      std::pair{"clCreateBuffer"sv, Call::kBuffer},
      std::pair{"clCreateCommandQueue"sv, Call::kQueue},
      std::pair{"clCreateProgramWithSource"sv, Call::kOther},
      std::pair{"clBuildProgram"sv, Call::kBuild},
      std::pair{"clCreateKernel"sv, Call::kOther},
      std::pair{"clCreateKernelsInProgram"sv, Call::kOther}};
  for (const auto& [spelling, call] : kCalls) {
    if (name == spelling) return call;
  }
  return Call::kUnknown;
}

// Each takes a field off one end of `text`.
std::string_view TakeFirst(std::string_view& text) {
  const size_t end = std::min(text.find(';'), text.size());
  const std::string_view field = Trim(text.substr(0, end));
  text.remove_prefix(std::min(end + 1, text.size()));
  return field;
}

std::string_view TakeLast(std::string_view& text) {
  const size_t separator = text.rfind(';');
  const std::string_view field = Trim(text.substr(separator + 1));
  text = text.substr(0, separator == std::string_view::npos ? 0 : separator);
  return field;
}

bool StartsWithCall(std::string_view text) {
  return Trim(text) == kBeginSource ||
         CallNamed(TakeFirst(text)) != Call::kUnknown;
}

StatusOr<int64_t> ParseSize(std::string_view text) {
  const std::optional<int64_t> size = ParseInteger(text);
  if (!size || *size < 0)
    return InvalidArgument("a size is not a whole number");
  return *size;
}

// Whether a line of source ends inside a block comment.
bool EndsInComment(std::string_view line, bool in_comment) {
  char quote = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    const std::string_view pair = line.substr(i, 2);
    if (quote != 0) {
      if (line[i] == quote) quote = 0;
      if (line[i] == '\\') ++i;
    } else if (pair == (in_comment ? "*/" : "/*")) {
      in_comment = !in_comment;
      ++i;
    } else if (!in_comment && pair == "//") {
      break;
    } else if (!in_comment && (line[i] == '"' || line[i] == '\'')) {
      quote = line[i];
    }
  }
  return in_comment;
}

struct ViewHash {
  using is_transparent = void;
  size_t operator()(std::string_view text) const {
    return std::hash<std::string_view>()(text);
  }
};

class LogParser {
 public:
  LogParser(const Limits& limits, bool raw, Execution& execution)
      : limits_(limits),
        execution_(execution),
        form_(raw ? Form::kRaw : Form::kUnknown) {}

  // Fails if the whole log must be rejected.
  Status Read(const Line& line) {
    std::string_view text = line.text;
    if (form_ == Form::kUnknown && !LearnForm(line)) return OkStatus();
    if (form_ == Form::kRaw && !TakeMark(text)) {
      if (!line.terminated && kMark.starts_with(text)) NoteCutOff(line);
      if (build_line_ != 0 &&
          std::ranges::any_of(kBuildFailures, [&](auto start) {
            return text.starts_with(start);
          }))
        execution_.AddFailure(std::exchange(build_line_, 0), "a build failed");
      return OkStatus();
    }
    if (source_line_ != 0) return ReadSource(text, line);
    text = Trim(text);
    if (text.empty() && (line.terminated || form_ != Form::kRaw))
      return OkStatus();
    build_line_ = text.starts_with("clBuildProgram") ? line.number : 0;
    if (line.too_long) {
      execution_.AddProblem(line.number,
                            OverLimit(limits_, &Limits::line_bytes, "the line"),
                            text);
    } else if (text.starts_with("ERROR:")) {
      execution_.AddFailure(line.number, Trim(text.substr(6)));
    } else if (!line.terminated && !EndsInSixDecimals(text)) {
      NoteCutOff(line);
    } else if (text == kBeginSource) {
      source_line_ = line.number;
    } else if (Status read = ReadCall(text); !read.ok()) {
      if (!absl::IsInvalidArgument(read) && !absl::IsOutOfRange(read))
        return read;
      execution_.AddProblem(line.number, read, text);
    }
    return OkStatus();
  }

  Status Finish() {
    if (form_ == Form::kUnknown)
      return UnknownFormat("it is in no known format");
    if (build_line_ != 0)
      execution_.AddFailure(
          build_line_, "its log ends with a build, as it does when that fails");
    if (source_line_ != 0) {
      execution_.AddProblem(source_line_,
                            DataLoss("the log is cut off inside this source"));
    }
    return OkStatus();
  }

 private:
  enum class Form { kUnknown, kRaw, kStripped };

  // libcecl ends every line. Without the end, only the old dialect's fixed
  // number of decimals shows that no digits are missing.
  static bool EndsInSixDecimals(std::string_view text) {
    const size_t point = text.find_last_not_of("0123456789");
    return point != std::string_view::npos && text[point] == '.' &&
           text.size() - point == 7;
  }

  void NoteCutOff(const Line& line) {
    execution_.AddProblem(
        line.number,
        DataLoss(
            "the last line has no line end, so it may be cut off and is left "
            "out; end it if it is whole"),
        line.text);
  }

  bool LearnForm(const Line& line) {
    if (line.text.starts_with(kMark)) {
      form_ = Form::kRaw;
    } else if (StartsWithCall(line.text)) {
      form_ = Form::kStripped;
      for (const auto& [number, text] : strays_) {
        execution_.AddProblem(number, InvalidArgument("it is no libcecl line"),
                              text);
      }
    } else if (!Trim(line.text).empty() && strays_.size() < 100) {
      strays_.emplace_back(line.number, line.text.substr(0, 200));
    }
    return form_ != Form::kUnknown;
  }

  // Returns false for a line of the application's own.
  static bool TakeMark(std::string_view& text) {
    const size_t mark = text.find(kMark);
    if (mark == std::string_view::npos) return false;
    std::string_view rest = text.substr(mark + kMark.size());
    // The application may have left its own line unfinished.
    if (mark > 0 && !StartsWithCall(rest) && !rest.starts_with(" ERROR:")) {
      return false;
    }
    if (rest.starts_with(' ')) rest.remove_prefix(1);
    text = rest;
    return true;
  }

  Status ReadSource(std::string_view text, const Line& line) {
    if (in_comment_ || Trim(text) != kEndSource) {
      in_comment_ = EndsInComment(text, in_comment_);
      source_is_whole_ = source_is_whole_ && !line.too_long;
      if (std::ssize(source_) <= limits_.program_bytes)
        source_.append(text) += '\n';
      return OkStatus();
    }
    if (!line.terminated) NoteCutOff(line);
    const int64_t first_line = std::exchange(source_line_, 0);
    const std::string source = std::exchange(source_, {});
    if (!std::exchange(source_is_whole_, true)) {
      execution_.AddProblem(first_line, OverLimit(limits_, &Limits::line_bytes,
                                                  "a line of this source"));
      return OkStatus();
    }
    // The same words may now name a kernel of the new program.
    groups_.clear();
    return execution_.AddSource(source, "", first_line);
  }

  Status ReadCall(std::string_view fields) {
    const Call call = CallNamed(TakeFirst(fields));
    switch (call) {
      case Call::kLaunch:
      case Call::kTask:
        return ReadLaunch(fields, call == Call::kTask);
      case Call::kTransfer: {
        const std::string_view time = TakeLast(fields);
        RETURN_IF_ERROR(ParseSize(TakeLast(fields)).status());
        ASSIGN_OR_RETURN(const int64_t time_ns, ParseTime(time));
        return execution_.AddTransfer(time_ns);
      }
      case Call::kBuffer:
        return ReadBuffer(fields);
      case Call::kQueue:
        return ReadQueue(fields);
      case Call::kBuild:
        execution_.AddBuild();
        return OkStatus();
      case Call::kOther:
        return OkStatus();
      case Call::kUnknown:
        break;
    }
    return InvalidArgument("it is no libcecl line");
  }

  Status ReadLaunch(std::string_view fields, bool is_task) {
    const std::string_view time = TakeLast(fields);
    const auto known = is_task ? groups_.end() : groups_.find(fields);
    if (known != groups_.end()) {
      ASSIGN_OR_RETURN(const int64_t time_ns, ParseTime(time));
      execution_.AddLaunch(known->second, time_ns);
      return OkStatus();
    }
    const std::string_view key = fields;
    if (std::ranges::count(key, ';') != (is_task ? 0 : 2)) {
      return InvalidArgument("the launch has the wrong number of fields");
    }
    const std::string_view kernel = TakeFirst(fields);
    if (kernel.empty()) return InvalidArgument("the launch names no kernel");
    ASSIGN_OR_RETURN(const int64_t global,
                     ParseSize(is_task ? "1" : TakeFirst(fields)));
    ASSIGN_OR_RETURN(const int64_t local,
                     ParseSize(is_task ? "1" : TakeFirst(fields)));
    ASSIGN_OR_RETURN(const int64_t time_ns, ParseTime(time));
    ASSIGN_OR_RETURN(const size_t group,
                     execution_.Group(kernel, global, local));
    if (!is_task && groups_.size() < 65536 && key.size() < 256) {
      groups_.emplace(key, group);
    }
    execution_.AddLaunch(group, time_ns);
    return OkStatus();
  }

  Status ReadBuffer(std::string_view fields) {
    if (std::ranges::count(fields, ';') < 2) {
      return InvalidArgument("the buffer has too few fields");
    }
    // The flags are not trimmed, since the published tables were made that way.
    const std::vector<std::string_view> flags = Split(TakeLast(fields), '|');
    const bool twice = std::ranges::count(flags, "CL_MEM_COPY_HOST_PTR") > 0 &&
                       std::ranges::count(flags, "CL_MEM_READ_ONLY") == 0;
    ASSIGN_OR_RETURN(const int64_t bytes, ParseSize(TakeFirst(fields)));
    if (bytes > INT64_MAX / 2)
      return InvalidArgument("the size is out of range");
    return execution_.AddBuffer(twice ? 2 * bytes : bytes);
  }

  Status ReadQueue(std::string_view fields) {
    const std::string type = ToValidUtf8(TakeFirst(fields));
    const std::string name = BoundedLog(Trim(fields), 1000);
    if (name.empty()) return InvalidArgument("the queue names no device");
    LoggedDevice& device = execution_.device();
    if (!device.name.empty() && device.name != name) {
      return FailedPrecondition(
          "it has queues on both '{}' and '{}', and its launches do not say "
          "which they used",
          device.name, name);
    }
    device = {type, name};
    execution_.AddQueue();
    groups_.clear();
    return OkStatus();
  }

  StatusOr<int64_t> ParseTime(std::string_view text) {
    const bool old =
        std::ranges::any_of(text, [](char c) { return c == '.' || c == ','; });
    StatusOr<int64_t> time = ParseLoggedTime(text);
    if (!time.ok()) return time;
    if (old_dialect_.value_or(old) != old) {
      return InvalidArgument(
          "the log's earlier times are in {}, and this is not",
          old ? "nanoseconds" : "milliseconds");
    }
    old_dialect_ = old;
    return time;
  }

  const Limits& limits_;
  Execution& execution_;
  Form form_;
  std::optional<bool> old_dialect_;
  // Lines before the first of libcecl's, which are only a fault if it is
  // stripped.
  std::vector<std::pair<int64_t, std::string>> strays_;
  // By the text of their kernel and sizes, which saves reading that again.
  std::unordered_map<std::string, size_t, ViewHash, std::equal_to<>> groups_;
  int64_t build_line_ = 0;   // Set while libcecl's last line is a build.
  int64_t source_line_ = 0;  // Where the source that is being read began.
  std::string source_;
  bool source_is_whole_ = true;
  bool in_comment_ = false;
};

}  // namespace

bool IsRawLibceclLog(std::string_view start) {
  for (size_t at = start.find("[CECL] cl"); at != std::string_view::npos;
       at = start.find("[CECL] cl", at + 1)) {
    if (at == 0 || start[at - 1] == '\n' || start[at - 1] == '\r') return true;
  }
  return false;
}

bool IsStrippedLibceclLog(std::string_view start) {
  start = Trim(start);
  return StartsWithCall(start.substr(0, start.find('\n')));
}

Status ParseLibceclLog(ByteStream& text, const Limits& limits,
                       Execution& execution) {
  ASSIGN_OR_RETURN(const std::string_view start, text.Peek(65536));
  LogParser parser(limits, IsRawLibceclLog(start), execution);
  LineReader lines(text, limits.line_bytes);
  for (Line line; lines.Next(line);) RETURN_IF_ERROR(parser.Read(line));
  RETURN_IF_ERROR(lines.status());
  return parser.Finish();
}

Status ReadLibceclLog(ByteStream& text, const ImportFile& file,
                      ImportContext& context) {
  Execution execution(context.limits, Execution::Extent::kPerhapsSeveral);
  RETURN_IF_ERROR(ParseLibceclLog(text, context.limits, execution));
  const LogPlace place =
      PlaceOfLog(file.full_path.empty() ? file.path : file.full_path);
  if (execution.device().name.empty()) execution.device().name = place.device;
  if (!place.device.empty())
    context.devices.NoteFolder(execution.device().name, place.device);
  return execution.Emit(
      {place.benchmark, "",
       place.run.empty() ? "" : place.run + "/" + place.device},
      file, context);
}

}  // namespace clharvest
