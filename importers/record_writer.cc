#include "importers/record_writer.h"

#include <algorithm>

#include "base/io/text_encoding.h"
#include "db/removal.h"
#include "db/results/data_files.h"
#include "importers/source_matching.h"
#include "model/program/program.h"

namespace clharvest {
namespace {

// Large enough that commits cost little, and small enough to hold.
constexpr int64_t kBatchBytes = int64_t{32} << 20;
constexpr size_t kMostAnalyses = 256;
// For each kind. Together they fit the 4 MiB that gRPC clients accept by
// default.
constexpr int kMostNotices = 1000;
constexpr size_t kMostNoticeBytes = size_t{512} << 10;

int64_t MemoryOf(const Record& record) {
  const size_t parts = 1 + record.kernels.size() + record.measurements.size() +
                       record.mappings.size() + record.problems.size();
  int64_t bytes = record.spool->bytes() + 1024 * static_cast<int64_t>(parts);
  std::set<const Source*> sources;
  for (const KernelRecord& kernel : record.kernels) {
    sources.insert(kernel.source.get());
    for (const auto& source : kernel.candidates) sources.insert(source.get());
  }
  sources.erase(nullptr);
  for (const Source* source : sources) {
    bytes += static_cast<int64_t>(source->program.ByteSizeLong());
  }
  for (const Measurement& measurement : record.measurements) {
    bytes += std::ssize(measurement.samples) * int64_t{sizeof(v1::Sample)} +
             std::ssize(measurement.result.detail());
  }
  return bytes;
}

// A log that is matched to one without a run must be matched again when its
// turn comes, since another may have taken that one.
bool IsFinal(const Standing& standing) {
  return standing.is_known && !standing.names_its_run;
}

// A known record can still bring the sources that its first import lacked.
bool MayFillSlots(const Record& record) {
  return std::ranges::any_of(record.kernels, [](const KernelRecord& kernel) {
    return !kernel.slot.empty() && !kernel.candidates.empty();
  });
}

}  // namespace

void RecordWriter::NoteFile(const std::string& path) {
  if (first_path_.empty()) first_path_ = path;
}

Status RecordWriter::Add(Record record) {
  for (const KernelRecord& kernel : record.kernels) {
    for (const auto& source : kernel.candidates) {
      if (source->digest.empty())
        source->digest = ProgramDigest(source->program);
    }
  }
  held_bytes_ += MemoryOf(record);
  held_.push_back(std::move(record));
  return held_bytes_ >= kBatchBytes ? Flush() : OkStatus();
}

Status RecordWriter::AddData(const std::string& sha256, ByteStream& content) {
  if (options_.dry_run()) return OkStatus();
  return store_->Write([&](Connection& connection) {
    return StoreDataFile(connection, sha256, content);
  });
}

void RecordWriter::Notify(v1::ImportNotice::Kind kind, const std::string& path,
                          int64_t line, const std::string& message,
                          int64_t count) {
  if (kind == v1::ImportNotice::PROBLEM) {
    summary_.set_problems(summary_.problems() + count);
  } else if (kind == v1::ImportNotice::REJECTED) {
    summary_.set_rejected_files(summary_.rejected_files() + count);
  } else if (kind == v1::ImportNotice::SKIPPED) {
    summary_.set_skipped_files(summary_.skipped_files() + count);
  }
  if (notices_[kind] == kMostNotices || notice_bytes_[kind] > kMostNoticeBytes)
    return;
  ++notices_[kind];
  v1::ImportNotice& notice = *summary_.add_notices();
  notice.set_kind(kind);
  notice.set_path(path);
  notice.set_line(line);
  notice.set_message(BoundedLog(message, 1000));
  notice_bytes_[kind] += notice.ByteSizeLong();
}

Status RecordWriter::Flush() {
  if (analyses_.size() > kMostAnalyses) analyses_.clear();
  // Looking a record up ahead of its turn spares parsing the sources of known
  // ones.
  std::vector<Standing> standings(held_.size());
  std::vector<size_t> early;
  for (size_t i = 0; i < held_.size(); ++i) {
    if (HasNewSource(held_[i]) || options_.dry_run()) early.push_back(i);
  }
  if (store_ != nullptr) {
    RETURN_IF_ERROR(store_->Read([&](Connection& connection) {
      for (const size_t i : early) {
        standings[i] = FindStanding(connection, held_[i]);
      }
      return OkStatus();
    }));
  }
  RETURN_IF_ERROR(Settle(standings));
  if (options_.dry_run()) {
    for (size_t i = 0; i < held_.size(); ++i) {
      Standing& standing = standings[i];
      if (standing.names_its_run) {
        standing.is_known =
            seen_.insert(std::to_string(standing.record_id.value_or(0))).second;
      }
      if (!seen_.insert(held_[i].digest).second) standing.is_known = true;
    }
  } else {
    std::optional<int64_t> import_id =
        import_id_;  // Kept only if this commits.
    RETURN_IF_ERROR(store_->Write([&](Connection& connection) {
      Commit(connection, standings, import_id);
      return OkStatus();
    }));
    import_id_ = import_id;
  }
  for (size_t i = 0; i < held_.size(); ++i) Tally(held_[i], standings[i]);
  held_.clear();
  held_bytes_ = 0;
  return OkStatus();
}

bool RecordWriter::HasNewSource(const Record& record) const {
  for (const KernelRecord& kernel : record.kernels) {
    for (const auto& source : kernel.candidates) {
      if (!analyses_.contains(source->digest)) return true;
    }
  }
  return false;
}

Status RecordWriter::Settle(const std::vector<Standing>& standings) {
  std::vector<Record*> records;
  std::set<Source*> sources;
  std::vector<Source*> unparsed;
  for (size_t i = 0; i < held_.size(); ++i) {
    if (IsFinal(standings[i]) && !MayFillSlots(held_[i])) continue;
    records.push_back(&held_[i]);
    for (const KernelRecord& kernel : held_[i].kernels) {
      for (const auto& source : kernel.candidates) {
        sources.insert(source.get());
        if (analyses_.try_emplace(source->digest).second) {
          unparsed.push_back(source.get());
        }
      }
    }
  }
  RETURN_IF_ERROR(analyze_(unparsed));
  for (const Source* source : unparsed)
    analyses_[source->digest] = source->analysis;
  for (Source* source : sources) source->analysis = analyses_[source->digest];
  for (Record* record : records) SettleKernels(*record);
  return OkStatus();
}

void RecordWriter::Commit(Connection& connection,
                          std::vector<Standing>& standings,
                          std::optional<int64_t>& import_id) {
  RecordBatch batch(connection);
  for (size_t i = 0; i < held_.size(); ++i) {
    Record& record = held_[i];
    Standing& standing = standings[i];
    // An earlier record of this batch, or another process, may have brought it.
    if (!IsFinal(standing)) standing = FindStanding(connection, record);
    if (standing.is_known) {
      if (standing.record_id) unclaimed_.push_back(*standing.record_id);
      summary_.set_attached_sources(summary_.attached_sources() +
                                    batch.Revisit(record, standing));
    } else if (standing.conflict.empty()) {
      if (!import_id)
        import_id = StartImport(connection, first_path_, options_);
      batch.Store(record, standing, *import_id);
    }
  }
  batch.Flush();
  if (!import_id) return;
  for (const int64_t id : std::exchange(unclaimed_, {})) {
    Claim(connection, id, *import_id);
  }
}

void RecordWriter::Tally(const Record& record, const Standing& standing) {
  if (!standing.conflict.empty()) {
    return Notify(v1::ImportNotice::REJECTED, record.path, 0,
                  standing.conflict);
  }
  for (const Problem& problem : record.problems) {
    if (problem.count == 0) return;  // It stands for a file that was rejected.
    Notify(v1::ImportNotice::PROBLEM, record.path, problem.line,
           problem.message, problem.count);
  }
  for (const std::string& warning : record.warnings)
    Notify(v1::ImportNotice::WARNING, record.path, 0, warning);
  if (!standing.is_known && standing.set_name != record.mapping_set) {
    Notify(
        v1::ImportNotice::WARNING, record.path, 0,
        fmt::format(
            "another mapping set is named '{}', so this one is stored as '{}'",
            record.mapping_set, standing.set_name));
  }
  v1::ImportCounts& counts = standing.is_known
                                 ? *summary_.mutable_already_known()
                                 : *summary_.mutable_added();
  counts.set_records(counts.records() + 1);
  summary_.set_replaced_records(summary_.replaced_records() +
                                std::ssize(standing.replaces));
  counts.set_mapping_rows(counts.mapping_rows() + std::ssize(record.mappings));
  for (const Measurement& measurement : record.measurements) {
    int64_t runs = 0;
    for (const LaunchSet& set : measurement.launches) runs += set.runs;
    counts.set_launches(counts.launches() + runs);
    if (runs == 0) counts.set_results(counts.results() + 1);
  }
}

StatusOr<v1::ImportResponse> RecordWriter::Finish(Status status) {
  if (status.ok()) status = Flush();
  if (absl::IsAborted(status)) {
    v1::RemoveRequest undo;
    undo.set_import_id(import_id_.value_or(0));
    if (import_id_) RETURN_IF_ERROR(Remove(*store_, undo).status());
    return InvalidArgument("nothing was imported: {}", MessageOf(status));
  }
  // Also if nothing was added: an import that was killed may have left some.
  if (!options_.dry_run()) status.Update(FinishPools(*store_));
  if (import_id_) {
    summary_.set_import_id(*import_id_);
    status.Update(store_->Write([&](Connection& connection) {
      FinishImport(connection, *import_id_, status);
      return OkStatus();
    }));
  }
  RETURN_IF_ERROR(status);
  return summary_;
}

}  // namespace clharvest
