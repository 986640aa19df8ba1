# A report works offline, so the program holds the page and the chart library.
file(READ report/page.html REPORT_START)
set(scripts ${CHART_JS} report/data.js report/charts.js report/corpus.js
            report/applications.js report/judged.js report/kernels.js)
set(REPORT_END "")
foreach(path IN LISTS scripts)
  file(READ ${path} script)
  string(APPEND REPORT_END "<script>\n${script}\n</script>\n")
endforeach()
string(APPEND REPORT_END "</body>\n</html>\n")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
             report/page.html ${scripts})
configure_file(report/report_page.cc.in report_page.cc @ONLY)

clharvest_library(clharvest_server
  SOURCES feature_spaces.cc intake.cc macro_values.cc resources.cc server.cc stored_kernel.cc
          datasets/create_call.cc
          driving/batch_run.cc driving/drive_job.cc driving/pending_work.cc
          driving/programs_in_flight.cc driving/work_survey.cc fleet/broker.cc
          fleet/fleet.cc fleet/fleet_answers.cc fleet/fleet_data.cc
          fleet/fleet_member.cc fleet/fleet_messages.cc fleet/fleet_roster.cc
          fleet/fleet_version.cc jobs/automatic_sizes.cc jobs/event_queue.cc
          jobs/executor.cc jobs/job.cc jobs/job_settings.cc jobs/job_setup.cc
          jobs/job_tally.cc jobs/stored_jobs.cc jobs/task_steps.cc
          jobs/unfinished_task.cc judging/check_call.cc judging/check_job.cc
          judging/check_reference.cc judging/check_round.cc
          judging/comparison.cc judging/stored_device_choice.cc
          judging/stored_outputs.cc report/report.cc rpc/access.cc
          rpc/call_gate.cc rpc/import_call.cc rpc/local_peer.cc
          rpc/put_data_call.cc
          rpc/repro_calls.cc rpc/rpc_handlers.cc rpc/rpc_log.cc
          rpc/sent_files.cc self_test/known_kernels.cc self_test/self_test.cc
          tuning/t4_file.cc tuning/tune_call.cc tuning/tune_job.cc
          ${CMAKE_CURRENT_BINARY_DIR}/report_page.cc
  PUBLIC clharvest_model
  PRIVATE clharvest_db clharvest_driver clharvest_features clharvest_grpc
          clharvest_importers PkgConfig::Nats spdlog::spdlog
          gRPC::grpc++_reflection absl::strings ZLIB::ZLIB
          nlohmann_json::nlohmann_json)
target_compile_definitions(clharvest_server PRIVATE ZLIB_CONST)
