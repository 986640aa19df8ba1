#include "server/rpc/import_call.h"

#include <google/protobuf/util/message_differencer.h>

#include "base/threads/parallel_for.h"
#include "importers/importer.h"

namespace clharvest {
namespace {

// A call that could be meant in two ways fails as ABORTED, for which the
// importer takes back all that it has stored.
class Upload {
 public:
  explicit Upload(const ImportReader& read) : read_(read) {}

  StatusOr<v1::ImportOptions> ReadOptions() {
    ASSIGN_OR_RETURN(const bool any, read_(request_));
    if (!any) return InvalidArgument("the call holds no message");
    return options_ = request_.options();
  }

  // Passes over what is left of the last file. Null at the end of the call.
  StatusOr<const v1::FilePart*> NextFile() {
    while (true) {
      ASSIGN_OR_RETURN(const v1::FilePart* part, Peek());
      if (part == nullptr) return part;
      if (!RepeatsPath(*part)) {
        path_ = part->path();
        full_path_ = part->full_path();
        return part;
      }
      if (!std::exchange(promised_, part->more())) {
        return absl::AbortedError(
            part->path().empty() ? "a file's first part has no path"
                                 : "'" + path_ +
                                       "' comes twice in a row; set `more` in "
                                       "each of a file's parts but the last");
      }
      ++next_;
    }
  }

  // The content of the file that NextFile() gave.
  ByteStream Content() {
    return ByteStream(
        [this, first = true]() mutable -> StatusOr<std::string_view> {
          while (first || promised_) {
            ASSIGN_OR_RETURN(const v1::FilePart* part, Peek());
            if (part == nullptr || !RepeatsPath(*part)) {
              return Unavailable("its upload broke off");
            }
            first = false;
            promised_ = part->more();
            ++next_;
            if (!part->data().empty()) return std::string_view(part->data());
          }
          return std::string_view();
        });
  }

 private:
  // An empty path stands for the last one.
  bool RepeatsPath(const v1::FilePart& part) const {
    return part.path().empty() ||
           (part.path() == path_ &&
            (part.full_path().empty() || part.full_path() == full_path_));
  }

  StatusOr<const v1::FilePart*> Peek() {
    while (refusal_.ok() && next_ >= request_.parts_size()) {
      ASSIGN_OR_RETURN(const bool any, read_(request_));
      if (!any) return nullptr;
      next_ = 0;
      if (request_.has_options() &&
          !google::protobuf::util::MessageDifferencer::Equals(
              request_.options(), options_))
        refusal_ =
            absl::AbortedError("the options must come in the first message");
    }
    RETURN_IF_ERROR(refusal_);
    return &request_.parts(next_);
  }

  const ImportReader& read_;
  v1::ImportRequest request_;
  v1::ImportOptions options_;
  Status refusal_;
  // Of the file that is being read.
  std::string path_;
  std::string full_path_;
  int next_ = 0;
  bool promised_ = false;  // The last part said that more would follow.
};

Status ReadFiles(Upload& upload, Importer& importer) {
  while (true) {
    ASSIGN_OR_RETURN(const v1::FilePart* first, upload.NextFile());
    if (first == nullptr) return OkStatus();
    const ImportFile file{first->path(), first->full_path(),
                          first->in_folder()};
    ByteStream content = upload.Content();
    RETURN_IF_ERROR(importer.Read(content, file));
  }
}

}  // namespace

StatusOr<v1::ImportResponse> RunImport(Resources& resources,
                                       const ImportReader& read,
                                       const std::stop_token& stop) {
  Upload upload(read);
  ASSIGN_OR_RETURN(const v1::ImportOptions options, upload.ReadOptions());
  RETURN_IF_ERROR(CheckImportOptions(options, resources.limits()));
  const StatusOr<Store*> store = resources.OpenStore(!options.dry_run());
  if (!options.dry_run() || !absl::IsNotFound(store.status())) {
    RETURN_IF_ERROR(store.status());
  }
  const Analyzer analyze = [&](const std::vector<Source*>& sources) {
    if (stop.stop_requested()) return Cancelled("the import was cancelled");
    return ParallelFor(sources.size(), resources.workers(), [&](size_t i) {
      ASSIGN_OR_RETURN(const auto pass, resources.parsing().Enter(stop));
      ASSIGN_OR_RETURN(sources[i]->analysis, resources.front_end().Analyze(
                                                 sources[i]->program, stop));
      return OkStatus();
    });
  };
  Importer importer(store.value_or(nullptr), options, resources.limits(),
                    analyze);
  return importer.Finish(ReadFiles(upload, importer));
}

}  // namespace clharvest
