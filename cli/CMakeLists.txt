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
configure_file(report_page.cc.in report_page.cc @ONLY)

clharvest_library(clharvest_cli
  SOURCES add_command.cc backup_command.cc check_command.cc cldrive_command.cc
          cldrive_output.cc client.cc compare_command.cc data_flags.cc
          dataset_commands.cc drive_commands.cc drive_flags.cc explanation.cc
          flag_set.cc flag_values.cc flags.cc header_search.cc import_command.cc
          job_watcher.cc launch_files.cc manifest.cc output_path.cc progress.cc
          reach.cc read_commands.cc remove_command.cc report_command.cc
          repro_command.cc research_flags.cc result_rows.cc row_printer.cc
          serve_command.cc service_flags.cc show_command.cc signal_watch.cc
          source_reader.cc terminal.cc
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
