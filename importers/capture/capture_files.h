// Holds the files of captures until an import has them all. A journal names its
// data files, and files come in any order.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/io/scratch_folder.h"
#include "importers/reader.h"

namespace clharvest {

bool IsCaptureData(std::string_view start);

class CaptureFiles {
 public:
  struct HeldJournal {
    ImportFile file;
    std::filesystem::path copy;
  };

  Status AddData(ByteStream& bytes);
  Status AddJournal(ByteStream& text, const ImportFile& file);

  const std::vector<HeldJournal>& journals() const { return journals_; }

  // Returns a data file's content. It fails if that is missing, damaged, or
  // longer than `most` bytes.
  StatusOr<std::string> Read(const std::string& sha256, int64_t most) const;

  // Returns a data file as a launch names it. A large one goes to `sink` first.
  StatusOr<v1::Fill::Data> Admit(const std::string& sha256,
                                 const DataSink& sink) const;

 private:
  StatusOr<std::filesystem::path> Copy(ByteStream& bytes,
                                       const std::string& name);
  StatusOr<std::filesystem::path> PathOf(const std::string& sha256) const;

  std::optional<ScratchFolder> scratch_;
  // Each data file lies under the digest that its content has.
  std::set<std::string> data_;
  std::vector<HeldJournal> journals_;
};

}  // namespace clharvest
