# A buffer's content must come out the same on every machine.
add_compile_options(-ffp-contract=off)

clharvest_library(clharvest_model
  SOURCES device_name.cc expression.cc folds.cc message_fields.cc statistics.cc
          launch/argument_binding.cc launch/buffer_content.cc
          launch/files/hints_file.cc launch/files/json_reading.cc launch/hints.cc
          launch/files/launch_file_reader.cc launch/files/launch_file_writer.cc
          launch/files/npy.cc launch/image_format.cc launch/launch_data.cc
          launch/launch_plan.cc launch/launch_size.cc launch/launch_spec.cc
          launch/plan_digest.cc launch/scalar_type.cc launch/sequence_spec.cc
          launch/workload.cc program/build_options.cc program/dialect.cc
          program/include_scanner.cc program/labels.cc program/program.cc
          sources/header_search.cc sources/launch_files.cc sources/manifest.cc
          sources/reach.cc sources/source_reader.cc
          tuning/ranking.cc tuning/search_space.cc tuning/variants.cc
  PUBLIC clharvest_base clharvest_proto
  PRIVATE absl::strings nlohmann_json::nlohmann_json PkgConfig::Re2
          PkgConfig::Muparser)
