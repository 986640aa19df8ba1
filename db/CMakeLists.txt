# schema/N.sql takes a database from version N - 1 to version N.
file(GLOB scripts CONFIGURE_DEPENDS schema/*.sql)
list(LENGTH scripts latest_version)
set(SCHEMA_SCRIPTS "")
foreach(version RANGE 1 ${latest_version})
  file(READ schema/${version}.sql script)
  string(APPEND SCHEMA_SCRIPTS "R\"sql(${script})sql\",\n")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts})
configure_file(schema/schema_scripts.cc.in schema_scripts.cc @ONLY)

clharvest_library(clharvest_db
  SOURCES backup.cc connection.cc file_watch.cc message_rows.cc removal.cc
          store.cc datasets/dataset_export.cc datasets/mapping_rows.cc
          datasets/set_rows.cc datasets/stored_sets.cc
          imports/export.cc imports/foreign_database.cc
          imports/imported_kernels.cc imports/imports.cc
          imports/merged_results.cc imports/older_database.cc imports/pools.cc
          imports/record_standing.cc jobs/fleet_devices.cc jobs/jobs.cc
          jobs/resumable_jobs.cc kernels/feature_tables.cc
          kernels/kernel_notes.cc kernels/kernel_rows.cc
          kernels/kernel_selection.cc kernels/kernel_sets.cc kernels/kernels.cc
          kernels/programs.cc kernels/sequence_kernels.cc
          queries/filter_values.cc queries/query.cc queries/row_stream.cc
          results/attempts.cc results/data_files.cc results/device_aliases.cc
          results/launch_plans.cc results/packed_times.cc results/result_key.cc
          results/result_pairs.cc results/results.cc results/stored_devices.cc
          results/stored_plans.cc results/verdicts.cc schema/migrations.cc
          ${CMAKE_CURRENT_BINARY_DIR}/schema_scripts.cc
  PUBLIC clharvest_model
  PRIVATE absl::time SQLiteCpp SQLite::SQLite3 nlohmann_json::nlohmann_json)
