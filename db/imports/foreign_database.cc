#include "db/imports/foreign_database.h"

#include "db/imports/export.h"
#include "db/imports/older_database.h"
#include "db/schema/migrations.h"

namespace clharvest {

Status ReadDatabase(const std::filesystem::path& copy, const std::string& path,
                    const v1::ImportOptions& options, const Limits& limits,
                    const DataSink& data_sink, const RecordSink& sink) {
  return CatchDatabaseErrors("cannot read the database", [&]() -> Status {
    Connection connection(copy, Connection::Mode::kExisting);
    connection.ExecuteScript(
        "PRAGMA trusted_schema = OFF; PRAGMA synchronous = OFF");
    {
      Rows check = connection.Select("PRAGMA quick_check(1)");
      if (check.Next() && check.Text(0) != "ok") {
        return DataLoss("the database is damaged: {}", check.Text(0));
      }
    }
    if (connection.SelectInteger("PRAGMA application_id") != kApplicationId) {
      return ReadOlderDatabase(connection, path, options, limits, sink);
    }
    // Its views are only read, and use the JSON functions.
    connection.ExecuteScript("PRAGMA trusted_schema = ON");
    RETURN_IF_ERROR(Migrate(connection, SchemaScripts()));
    return ExportRecords(connection, path, data_sink, sink);
  });
}

}  // namespace clharvest
