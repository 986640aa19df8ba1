#include "server/report/report.h"

#include <absl/strings/escaping.h>
#include <zlib.h>

#include <algorithm>
#include <regex>

#include "base/digest.h"
#include "base/io/text_encoding.h"
#include "base/strings.h"
#include "db/queries/query.h"
#include "model/message_fields.h"
#include "server/report/report_page.h"

namespace clharvest {
namespace {

// The page unpacks one block to show one source or plan.
constexpr size_t kBlockRows = 1000;

std::string Gzip(const std::string& text) {
  z_stream stream{};
  // 16 more window bits ask for gzip's header.
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + 16,
                   8, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  const int code = deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  if (code != Z_STREAM_END)
    throw std::runtime_error("a part of the report cannot be compressed");
  return packed;
}

// Writes rows as server/report/data.js reads them. In base64, no text of a
// kernel can mean anything to the HTML parser.
class BlockWriter {
 public:
  BlockWriter(std::string& out, std::string table,
              const std::vector<std::string>& columns)
      : out_(out), table_(std::move(table)), columns_(Join(columns, "\",\"")) {}

  void Add(const std::vector<v1::Value>& cells) {
    std::vector<std::string> texts(cells.size());
    std::ranges::transform(cells, texts.begin(), JsonValue);
    rows_.push_back("[" + Join(texts, ",") + "]");
    if (rows_.size() == kBlockRows) Flush();
  }

  void Flush() {
    if (rows_.empty()) return;
    const std::string json =
        fmt::format(R"({{"columns":["{}"],"rows":[{}]}})", columns_,
                    Join(std::exchange(rows_, {}), ","));
    out_ += fmt::format(
        "<script type=\"text/plain\" data-table=\"{}\">{}</script>\n", table_,
        absl::Base64Escape(Gzip(json)));
  }

 private:
  std::string& out_;
  std::string table_;
  std::string columns_;
  std::vector<std::string> rows_;
};

// What an error says, without where it is.
v1::Value ErrorOf(const v1::Value& outcome, const v1::Value& detail) {
  v1::Value error;
  if (outcome.text() != "PROGRAM_COMPILATION_FAILURE") return error;
  std::string_view line = FirstErrorLine(detail.text());
  if (const size_t start = line.find("error:"); start != std::string_view::npos)
    line = Trim(line.substr(start + 6));
  // PoCL puts the place after that word.
  static const std::regex place(R"(^\S+:\d+:\d+( <[^>]*>)?: )");
  error.set_text(
      line.empty()
          ? "no message"
          : std::regex_replace(ToValidUtf8(line.substr(0, 400)), place, ""));
  return error;
}

struct ReportTable {
  std::string name;
  std::vector<std::string> columns;
  // Those that stay packed until they are shown.
  std::vector<std::string> texts;
};

std::vector<ReportTable> ReportTables() {
  const auto words = [](std::string_view text) {
    const std::vector<std::string_view> parts = Split(text, ' ');
    return std::vector<std::string>(parts.begin(), parts.end());
  };
  return {
      {"kernels",
       words(
           "id origin path kernel_name build_options "
           "grewe_compute_operation_count grewe_rational_operation_count "
           "grewe_global_memory_access_count grewe_local_memory_access_count "
           "grewe_coalesced_memory_access_count grewe_atomic_operation_count"),
       {"src"}},
      {"results",
       words("outcome id static_features_id driver opencl_env dataset gsize "
             "wgsize transferred_bytes transfer_time_ns kernel_time_ns "
             "kernel_time_median_ns kernel_time_min_ns kernel_time_stddev_ns "
             "run_count clock timing pinned launch_floor_ns near_floor "
             "has_race has_unset_read memory_check plan_warnings inputs "
             "requested_size "
             "disturbed capture_match step"),
       {"plan", "detail"}},
      {"verdicts",
       words("id static_features_id job_id reference_id path opencl_env "
             "requested_size verdict outcome "
             "speedup speedup_low speedup_high reference_time_ns "
             "candidate_time_ns near_floor"),
       {"plan", "detail"}},
      {"tunings",
       words("id static_features_id job_id tuning variant opencl_env "
             "runtime_digest requested_size parameters "
             "group_shape verdict outcome standing speedup speedup_low "
             "speedup_high "
             "candidate_time_ns near_floor"),
       {"plan", "detail"}},
      {"cpu_gpu_mapping_set",
       words("cpu_gpu_mapping_set_name cpu_runtime_ns gpu_runtime_ns"),
       {}}};
}

Status SendText(std::string_view text, const ReportSink& send) {
  constexpr size_t kPieceBytes = size_t{1} << 20;
  for (size_t start = 0; start < text.size(); start += kPieceBytes) {
    v1::ReportPiece piece;
    piece.set_content(std::string(text.substr(start, kPieceBytes)));
    RETURN_IF_ERROR(send(piece));
  }
  return OkStatus();
}

// Returns the number of rows.
StatusOr<int64_t> WriteTable(Connection& connection,
                             const v1::GetReportRequest& asked,
                             const ReportTable& table, const ReportSink& send,
                             const std::stop_token& stop) {
  v1::QueryRequest request;
  request.set_table(table.name);
  request.mutable_columns()->Add(table.columns.begin(), table.columns.end());
  request.mutable_columns()->Add(table.texts.begin(), table.texts.end());
  if (const auto& origins = asked.origins(); !origins.empty()) {
    v1::Filter& filter = *request.add_filters();
    filter.set_column("origin");
    *filter.mutable_values() = origins;
  }
  const bool of_results = table.name == "results";
  std::vector<std::string> columns = table.columns;
  const bool of_verdicts = table.name == "verdicts" || table.name == "tunings";
  if (of_results) columns.insert(columns.end(), {"error", "launch"});
  if (of_verdicts) columns.emplace_back("reason");
  std::string out;
  BlockWriter brief(out, table.name, columns);
  BlockWriter texts(out, table.name + " texts", table.texts);
  int64_t count = 0;
  const auto add = [&](const v1::RowBatch& batch) {
    for (const v1::Row& row : batch.rows()) {
      const auto rest = row.values().begin() + std::ssize(table.columns);
      std::vector<v1::Value> cells(row.values().begin(), rest);
      if (of_results) {
        cells.push_back(ErrorOf(cells.front(), rest[1]));
        cells.emplace_back().set_text(Sha256(rest[0].text()).substr(0, 10));
      }
      if (of_verdicts)
        cells.emplace_back().set_text(
            ToValidUtf8(FirstErrorLine(rest[1].text()).substr(0, 400)));
      brief.Add(cells);
      if (!table.texts.empty()) texts.Add({rest, row.values().end()});
      ++count;
    }
    return SendText(std::exchange(out, {}), send);
  };
  RETURN_IF_ERROR(StreamQuery(connection, request,
                              {add, [&] { return stop.stop_requested(); }}));
  brief.Flush();
  texts.Flush();
  RETURN_IF_ERROR(SendText(out, send));
  return count;
}

}  // namespace

Status WriteReport(Connection& connection, const v1::GetReportRequest& request,
                   const ReportSink& send, const std::stop_token& stop) {
  RETURN_IF_ERROR(SendText(ReportStart(), send));
  std::vector<int64_t> counts;
  for (const ReportTable& table : ReportTables()) {
    ASSIGN_OR_RETURN(counts.emplace_back(),
                     WriteTable(connection, request, table, send, stop));
  }
  RETURN_IF_ERROR(SendText(ReportEnd(), send));
  v1::ReportPiece last;
  last.set_kernels(counts.at(0));
  last.set_results(counts.at(1));
  return send(last);
}

}  // namespace clharvest
