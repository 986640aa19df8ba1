#include "db/results/data_files.h"

#include <algorithm>
#include <stdexcept>

#include "base/digest.h"

namespace clharvest {
namespace {

Status MissingData(const std::string& sha256) {
  return NotFound(
      "the database has no data file with the SHA-256 '{}'; send it with "
      "PutData",
      sha256);
}

void ThrowUnless(const Status& status) {
  if (!status.ok()) throw std::runtime_error(MessageOf(status));
}

bool IsApart(const v1::Fill::Data* data) {
  return data->content().empty()
             ? data->sha256() != Sha256("")
             : std::ssize(data->content()) > kLargestInlineBytes;
}

}  // namespace

std::optional<int64_t> FindData(Connection& connection,
                                const std::string& sha256) {
  return connection.SelectInteger(
      "SELECT bytes FROM launch_data WHERE sha256 = ?", {sha256});
}

Status StoreDataFile(Connection& connection, const std::string& sha256,
                     ByteStream& content) {
  if (FindData(connection, sha256)) return OkStatus();
  connection.Execute("INSERT INTO launch_data (sha256) VALUES (?)", {sha256});
  constexpr auto kPiece = static_cast<size_t>(kDataPieceBytes);
  Digest digest;
  std::string piece;
  int64_t bytes = 0;
  const auto flush = [&] {
    digest.Add(piece);
    connection.Execute("INSERT INTO data_piece VALUES (?, ?, CAST(? AS BLOB))",
                       {sha256, bytes / kDataPieceBytes, piece});
    bytes += std::ssize(piece);
    piece.clear();
  };
  while (true) {
    ASSIGN_OR_RETURN(std::string_view chunk, content.Next());
    if (chunk.empty()) break;
    while (!chunk.empty()) {
      if (piece.size() == kPiece) flush();
      const std::string_view part = chunk.substr(0, kPiece - piece.size());
      piece += part;
      chunk.remove_prefix(part.size());
    }
  }
  flush();
  connection.Execute("UPDATE launch_data SET bytes = ? WHERE sha256 = ?",
                     {bytes, sha256});
  return digest.Finish() == sha256
             ? OkStatus()
             : DataLoss("the data does not have the SHA-256 {}", sha256);
}

std::vector<std::string> StoreData(Connection& connection,
                                   const std::vector<v1::Fill::Data*>& files) {
  std::vector<std::string> digests;
  for (v1::Fill::Data* data : files) {
    if (data->bytes() > 0 && !FindData(connection, data->sha256()))
      ThrowUnless(MissingData(data->sha256()));
    ByteStream content = ByteStream::Of(data->content());
    ThrowUnless(StoreDataFile(connection, data->sha256(), content));
    // Unlike clear_content(), this frees the memory.
    std::string().swap(*data->mutable_content());
    data->clear_bytes();
    digests.push_back(data->sha256());
  }
  return digests;
}

void LoadData(Connection& connection,
              const std::vector<v1::Fill::Data*>& files) {
  for (v1::Fill::Data* data : files) {
    const int64_t bytes = FindData(connection, data->sha256()).value_or(0);
    data->set_bytes(bytes > kLargestInlineBytes ? bytes : 0);
    if (data->bytes() > 0) continue;
    StatusOr<std::string> content = LoadPiece(connection, data->sha256(), 0);
    ThrowUnless(content.status());
    data->set_content(*std::move(content));
  }
}

StatusOr<std::string> LoadPiece(Connection& connection,
                                const std::string& sha256, int64_t number) {
  Rows row = connection.Select(
      "SELECT content FROM data_piece WHERE sha256 = ? AND number = ?",
      {sha256, number});
  if (row.Next()) return row.Text(0);
  return MissingData(sha256);
}

PieceReader StoredPieces(Store& store) {
  return [&store](const std::string& sha256,
                  int64_t number) -> StatusOr<std::string> {
    StatusOr<std::string> piece;
    RETURN_IF_ERROR(store.Read([&](Connection& connection) {
      piece = LoadPiece(connection, sha256, number);
      return OkStatus();
    }));
    return piece;
  };
}

ByteStream OpenDataFile(Connection& connection, const std::string& sha256) {
  return ByteStream(
      [&connection, sha256, number = int64_t{0},
       piece = std::string()]() mutable -> StatusOr<std::string_view> {
        piece = LoadPiece(connection, sha256, number++).value_or("");
        return std::string_view(piece);
      });
}

Status AdmitData(Store& store, std::vector<v1::Fill::Data*> files) {
  std::erase_if(files, std::not_fn(IsApart));
  if (files.empty()) return OkStatus();
  return store.Write([&](Connection& connection) -> Status {
    for (const v1::Fill::Data* data : files) {
      if (data->content().empty() && !FindData(connection, data->sha256()))
        return MissingData(data->sha256());
    }
    StoreData(connection, files);
    LoadData(connection, files);
    return OkStatus();
  });
}

bool NeedsAdmitting(v1::LaunchSpec& launch) {
  return std::ranges::any_of(DataOf(launch), IsApart);
}

}  // namespace clharvest
