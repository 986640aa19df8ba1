clharvest_library(clharvest_importers
  SOURCES device_policy.cc formats.cc importer.cc reader.cc record_writer.cc
          source_matching.cc cldrive/cldrive_csv.cc cldrive/cldrive_results.cc
          devmap/devmap_csv.cc libcecl/execution.cc libcecl/libcecl_log.cc
          libcecl/log_layout.cc protobuf/protobuf_records.cc tables/csv_table.cc
          tables/numbers.cc
  PUBLIC clharvest_db
  PRIVATE absl::strings ${CSV_LIBRARY})
