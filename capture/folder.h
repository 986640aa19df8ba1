// Writes this process's journal, and the data files that all processes share.
// Thread-safe.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace clharvest::capture {

using Json = nlohmann::ordered_json;

// Appends whole lines. They are in the file at once, even if the process is
// then killed. If the file cannot grow, its last line says so.
void Journal(std::string_view lines);

void JournalEntry(const Json& entry);

std::string DigestOf(std::string_view content);

bool HasData(const std::string& sha256);

// Stores a data file unless it is there. It throws if that fails.
void StoreData(const std::string& sha256, std::string_view content);

// Does the same, and returns the digest.
std::string StoreText(std::string_view content);

// Returns the size of all data files.
int64_t StoredBytes();

std::string InHex(std::string_view bytes);

}  // namespace clharvest::capture
