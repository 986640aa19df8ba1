clharvest_library(clharvest_server
  SOURCES drive_job.cc event_queue.cc import_call.cc intake.cc
          job_settings.cc pending_work.cc
          resources.cc rpc_handlers.cc rpc_log.cc server.cc
  PUBLIC clharvest_base
  PRIVATE clharvest_db clharvest_driver clharvest_features clharvest_grpc
          clharvest_importers
          spdlog::spdlog
          gRPC::grpc++_reflection)
