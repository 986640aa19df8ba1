clharvest_library(clharvest_importers
  SOURCES cldrive_csv.cc cldrive_results.cc csv_table.cc device_policy.cc
          devmap_csv.cc execution.cc formats.cc importer.cc libcecl_log.cc
          log_layout.cc numbers.cc protobuf_records.cc reader.cc
          record_writer.cc source_matching.cc
  PUBLIC clharvest_db
  PRIVATE absl::strings ${CSV_LIBRARY})
