#include "server/rpc/put_data_call.h"

#include "base/digest.h"
#include "base/io/spool.h"
#include "db/results/data_files.h"

namespace clharvest {

StatusOr<v1::Fill::Data> RunPutData(
    Resources& resources,
    const std::function<StatusOr<bool>(v1::PutDataRequest&)>& read) {
  v1::PutDataRequest request;
  ASSIGN_OR_RETURN(bool more, read(request));
  ASSIGN_OR_RETURN(Store * store, resources.OpenStore(true));
  v1::Fill::Data data;
  data.set_sha256(request.sha256());
  RETURN_IF_ERROR(store->Read([&](Connection& connection) {
    data.set_bytes(FindData(connection, data.sha256()).value_or(0));
    return OkStatus();
  }));
  if (data.bytes() > 0) return data;

  // A slow client must not hold up the database's one writer.
  Spool spool;
  std::vector<Spool::Piece> pieces;
  Digest digest;
  const Limits& limits = resources.limits();
  while (more) {
    digest.Add(request.content());
    if (!request.content().empty())
      pieces.push_back(spool.Put(std::move(*request.mutable_content())));
    if (spool.bytes() > limits.launch_bytes)
      return OverLimit(limits, &Limits::launch_bytes, "the data file");
    ASSIGN_OR_RETURN(more, read(request));
  }
  if (pieces.empty()) return InvalidArgument("the data file is empty");
  const std::string sha256 = digest.Finish();
  if (!data.sha256().empty() && data.sha256() != sha256)
    return InvalidArgument("the data has the SHA-256 {}, not {}", sha256,
                           data.sha256());
  ByteStream content(
      [&, next = pieces.begin(),
       text = std::string()]() mutable -> StatusOr<std::string_view> {
        text = next == pieces.end() ? "" : spool.Get(*next++);
        return std::string_view(text);
      });
  RETURN_IF_ERROR(store->Write([&](Connection& connection) {
    return StoreDataFile(connection, sha256, content);
  }));
  data.set_sha256(sha256);
  data.set_bytes(spool.bytes());
  return data;
}

}  // namespace clharvest
