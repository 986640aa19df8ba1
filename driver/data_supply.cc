#include "driver/data_supply.h"

namespace clharvest {

Status DataSupply::Provide(const DataLengths& needed, const PieceReader& read,
                           const Sender& send) {
  if (needed == held_ && !has_failed_) return OkStatus();
  has_failed_ = true;
  std::erase_if(held_,
                [&](const auto& file) { return !needed.contains(file.first); });
  worker::DataPiece start;
  for (const auto& [sha256, bytes] : held_) start.add_keep(sha256);
  RETURN_IF_ERROR(send(start));
  for (const auto& file : needed) {
    if (held_.contains(file.first)) continue;
    RETURN_IF_ERROR(
        ReadPieces(file.first, file.second, read, [&](std::string content) {
          worker::DataPiece piece;
          piece.set_sha256(file.first);
          piece.set_bytes(file.second);
          piece.set_content(std::move(content));
          return send(std::move(piece));
        }));
    held_.insert(file);
  }
  has_failed_ = false;
  return OkStatus();
}

}  // namespace clharvest
