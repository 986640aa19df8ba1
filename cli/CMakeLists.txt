clharvest_library(clharvest_cli
  SOURCES add_command.cc client.cc drive_commands.cc explanation.cc
          flag_values.cc flags.cc header_search.cc import_command.cc
          progress.cc read_commands.cc remove_command.cc repro_command.cc
          result_rows.cc row_printer.cc serve_command.cc show_command.cc signal_watch.cc
          source_reader.cc terminal.cc
  PUBLIC clharvest_base
  PRIVATE clharvest_grpc clharvest_server CLI11::CLI11
          nlohmann_json::nlohmann_json)

add_executable(clharvest main.cc)
target_link_libraries(clharvest PRIVATE clharvest_cli)
