#include "db/backup.h"

#include "base/io/byte_stream.h"
#include "base/io/scratch_folder.h"

namespace clharvest {

Status WriteSnapshot(const std::string& database, const std::string& copy) {
  return CatchDatabaseErrors("cannot copy the database", [&] {
    Connection(database, Connection::Mode::kReadOnly)
        .Execute("VACUUM INTO ?", {copy});
    return OkStatus();
  });
}

Status StreamBackup(Store& store,
                    const std::function<Status(std::string_view)>& send) {
  ASSIGN_OR_RETURN(const ScratchFolder folder, ScratchFolder::Create());
  const std::string copy = folder.path() / "backup.db";
  const Status copied = store.ReadApart([&](Connection& connection) {
    connection.Execute("VACUUM INTO ?", {copy});
    return OkStatus();
  });
  if (!copied.ok()) return Annotate(copied, "cannot make the copy " + copy);
  ASSIGN_OR_RETURN(ByteStream bytes, ByteStream::OpenFile(copy));
  while (true) {
    ASSIGN_OR_RETURN(const std::string_view chunk, bytes.Next());
    if (chunk.empty()) return OkStatus();
    RETURN_IF_ERROR(send(chunk));
  }
}

}  // namespace clharvest
