# schema/N.sql takes a database from version N - 1 to version N.
file(GLOB scripts CONFIGURE_DEPENDS schema/*.sql)
list(LENGTH scripts latest_version)
set(SCHEMA_SCRIPTS "")
foreach(version RANGE 1 ${latest_version})
  file(READ schema/${version}.sql script)
  string(APPEND SCHEMA_SCRIPTS "R\"sql(${script})sql\",\n")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts})
configure_file(schema_scripts.cc.in schema_scripts.cc @ONLY)

clharvest_library(clharvest_db
  SOURCES backup.cc connection.cc dataset_export.cc datasets.cc
          device_aliases.cc drive_jobs.cc export.cc feature_tables.cc
          file_watch.cc filter_values.cc fleet_devices.cc foreign_database.cc
          imported_kernels.cc imports.cc jobs.cc kernel_notes.cc kernel_rows.cc
          kernel_selection.cc kernel_sets.cc kernels.cc launch_plans.cc
          merged_results.cc message_rows.cc migrations.cc older_database.cc
          packed_times.cc pools.cc programs.cc query.cc record_standing.cc
          removal.cc result_key.cc result_pairs.cc results.cc row_stream.cc
          store.cc stored_devices.cc verdicts.cc
          ${CMAKE_CURRENT_BINARY_DIR}/schema_scripts.cc
  PUBLIC clharvest_model
  PRIVATE absl::time SQLiteCpp SQLite::SQLite3 nlohmann_json::nlohmann_json)
