# A report works offline, so the program holds the page and the chart library.
file(READ report/page.html REPORT_START)
set(scripts ${CHART_JS} report/data.js report/charts.js report/kernels.js)
set(REPORT_END "")
foreach(path IN LISTS scripts)
  file(READ ${path} script)
  string(APPEND REPORT_END "<script>\n${script}\n</script>\n")
endforeach()
string(APPEND REPORT_END "</body>\n</html>\n")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
             report/page.html ${scripts})
configure_file(report/report_page.cc.in report_page.cc @ONLY)

clharvest_library(clharvest_cli
  SOURCES client.cc signal_watch.cc commands/add_command.cc
          commands/add_sources.cc commands/backup_command.cc
          commands/check_command.cc commands/cldrive_command.cc
          commands/compare_command.cc commands/dataset_commands.cc
          commands/drive_commands.cc commands/import_command.cc
          commands/read_commands.cc commands/remove_command.cc
          commands/report_command.cc commands/repro_command.cc
          commands/serve_command.cc commands/show_command.cc flags/data_flags.cc
          flags/drive_flags.cc flags/flag_set.cc flags/flag_values.cc
          flags/flags.cc flags/research_flags.cc flags/service_flags.cc
          output/cldrive_output.cc output/explanation.cc output/job_watcher.cc
          output/output_path.cc output/progress.cc output/result_rows.cc
          output/row_printer.cc output/terminal.cc output/verdict_watcher.cc
          ${CMAKE_CURRENT_BINARY_DIR}/report_page.cc
  PUBLIC clharvest_model
  PRIVATE clharvest_grpc clharvest_server absl::strings CLI11::CLI11
          nlohmann_json::nlohmann_json PkgConfig::Re2 ZLIB::ZLIB
          ${UNISTRING_LIBRARY})
target_compile_definitions(clharvest_cli PRIVATE ZLIB_CONST)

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
