clharvest_library(clharvest_server
  SOURCES access.cc batch_run.cc broker.cc call_gate.cc candidate_judge.cc
          check_job.cc comparison.cc drive_job.cc event_queue.cc
          feature_spaces.cc findings.cc fleet.cc fleet_member.cc
          fleet_messages.cc fleet_roster.cc follow_job.cc import_call.cc
          intake.cc job_settings.cc job_tally.cc local_peer.cc pending_work.cc
          programs_in_flight.cc resources.cc rpc_handlers.cc rpc_log.cc
          server.cc single_launch.cc stored_device_choice.cc work_survey.cc
  PUBLIC clharvest_model
  PRIVATE clharvest_db clharvest_driver clharvest_features clharvest_grpc
          clharvest_importers PkgConfig::Nats spdlog::spdlog
          gRPC::grpc++_reflection)
