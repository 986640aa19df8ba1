clharvest_library(clharvest_cli
  SOURCES client.cc signal_watch.cc capture/application.cc
          capture/kernel_ranking.cc capture/layer_environment.cc
          commands/add_command.cc commands/add_sources.cc
          commands/alias_command.cc commands/backup_command.cc
          commands/capture_command.cc commands/check_command.cc
          commands/cldrive_command.cc commands/compare_command.cc
          commands/dataset_commands.cc commands/devices_command.cc
          commands/drive_commands.cc commands/import_command.cc
          commands/import_upload.cc commands/jobs_command.cc
          commands/query_commands.cc commands/remove_command.cc
          commands/report_command.cc commands/repro_command.cc
          commands/selftest_command.cc commands/serve_command.cc
          commands/show_command.cc commands/tune_command.cc
          flags/judging_flags.cc output/tuning_watcher.cc
          flags/drive_flags.cc flags/flag_set.cc
          flags/flag_values.cc flags/flags.cc flags/process_flags.cc
          output/cldrive_output.cc output/explanation.cc output/job_watcher.cc
          output/output_path.cc output/progress.cc output/result_rows.cc
          output/row_printer.cc output/terminal.cc output/timing_notes.cc
          output/verdict_watcher.cc
  PUBLIC clharvest_model
  PRIVATE clharvest_grpc clharvest_server absl::strings CLI11::CLI11
          nlohmann_json::nlohmann_json PkgConfig::Re2
          ${UNISTRING_LIBRARY})

set_source_files_properties(capture/layer_environment.cc PROPERTIES
  COMPILE_DEFINITIONS CLHARVEST_LOADER_FOLDER="${OpenCL_LIBDIR}")
add_dependencies(clharvest_cli clharvest-capture)

add_executable(clharvest main.cc)
target_link_libraries(clharvest PRIVATE clharvest_cli)

add_executable(clharvest-describe describe/main.cc)
target_link_libraries(clharvest-describe PRIVATE clharvest_cli)
set_target_properties(clharvest-describe PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(OUTPUT clharvest.1 clharvest.bash
                   COMMAND clharvest-describe ${CMAKE_CURRENT_BINARY_DIR}
                   DEPENDS clharvest-describe)
add_custom_target(descriptions ALL DEPENDS clharvest.1 clharvest.bash)
