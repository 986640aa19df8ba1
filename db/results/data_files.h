// Stores the data files of launches, each once and in pieces.
// model/launch/launch_data.h says what messages hold of them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/io/byte_stream.h"
#include "db/store.h"
#include "model/launch/launch_data.h"

namespace clharvest {

// Returns the file's length if it is stored.
std::optional<int64_t> FindData(Connection& connection,
                                const std::string& sha256);

// Stores a file unless it is there. It fails if `content` has another digest,
// and the transaction must then be undone.
Status StoreDataFile(Connection& connection, const std::string& sha256,
                     ByteStream& content);

// Stores the content that the messages hold, and leaves only their digests,
// which it returns. It throws if a large file is not in the database.
std::vector<std::string> StoreData(Connection& connection,
                                   const std::vector<v1::Fill::Data*>& files);

// Gives small files their content back, and large ones their length.
void LoadData(Connection& connection,
              const std::vector<v1::Fill::Data*>& files);

StatusOr<std::string> LoadPiece(Connection& connection,
                                const std::string& sha256, int64_t number);

// `store` must outlive the reader.
PieceReader StoredPieces(Store& store);

// `connection` must outlive the stream.
ByteStream OpenDataFile(Connection& connection, const std::string& sha256);

// Puts a client's files, which have their digests, in the form that is used: it
// stores the large ones that the messages hold, and looks up those that they
// only name.
Status AdmitData(Store& store, std::vector<v1::Fill::Data*> files);

// Whether AdmitData() has anything to do.
bool NeedsAdmitting(v1::LaunchSpec& launch);

}  // namespace clharvest
