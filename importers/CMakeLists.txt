clharvest_library(clharvest_importers
  SOURCES device_policy.cc formats.cc importer.cc reader.cc record_writer.cc
          source_matching.cc capture/capture_files.cc capture/capture_record.cc
          capture/captured_launch.cc capture/captured_program.cc
          capture/journal.cc cldrive/cldrive_csv.cc cldrive/cldrive_results.cc
          devmap/devmap_csv.cc libcecl/execution.cc libcecl/libcecl_log.cc
          libcecl/log_layout.cc protobuf/protobuf_records.cc tables/csv_table.cc
          tables/numbers.cc
  PUBLIC clharvest_db nlohmann_json::nlohmann_json
  PRIVATE absl::strings PkgConfig::Re2 ${CSV_LIBRARY})
