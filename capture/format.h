// The names that the capture layer, the `capture` command and the importer
// share. docs/capture.md describes the folder's format.
#pragma once

#include <string_view>

namespace clharvest::capture {

// It rises when an older reader would misread a folder.
inline constexpr int kFormatVersion = 1;

// The first key of a journal's first line. Its value is the version.
inline constexpr const char* kJournalKey = "clharvest_capture";

// A data file starts with this, its content's SHA-256 in hex, and a line end.
inline constexpr std::string_view kDataMark = "clharvest-data ";
inline constexpr size_t kDataHeaderBytes = kDataMark.size() + 65;

// Below the capture's folder.
inline constexpr const char* kDataFolder = "data";

// These environment variables give the layer its folder, and a JSON object that
// says which launches' data to keep.
inline constexpr const char* kFolderVariable = "CLHARVEST_CAPTURE_FOLDER";
inline constexpr const char* kChoiceVariable = "CLHARVEST_CAPTURE_CHOICE";

}  // namespace clharvest::capture
