set(generated ${CMAKE_CURRENT_BINARY_DIR})
file(GLOB_RECURSE all_protos CONFIGURE_DEPENDS *.proto)

# Messages only, so that workers do not load gRPC.
set(message_sources)
foreach(path IN LISTS all_protos)
  file(RELATIVE_PATH proto ${CMAKE_CURRENT_SOURCE_DIR} ${path})
  string(REGEX REPLACE "\\.proto$" "" stem ${proto})
  add_custom_command(
    OUTPUT ${generated}/${stem}.pb.cc ${generated}/${stem}.pb.h
    COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR}
            --cpp_out ${generated} ${proto}
    DEPENDS ${all_protos} VERBATIM)
  list(APPEND message_sources ${generated}/${stem}.pb.cc)
endforeach()
add_library(clharvest_proto STATIC ${message_sources})
target_include_directories(clharvest_proto SYSTEM PUBLIC ${generated})
target_link_libraries(clharvest_proto PUBLIC protobuf::libprotobuf)

set(service ${generated}/clharvest/v1/service)
add_custom_command(
  OUTPUT ${service}.grpc.pb.cc ${service}.grpc.pb.h
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR}
          --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>
          --grpc_out ${generated} clharvest/v1/service.proto
  DEPENDS ${all_protos} VERBATIM)
add_library(clharvest_grpc STATIC ${service}.grpc.pb.cc)
target_link_libraries(clharvest_grpc PUBLIC clharvest_proto gRPC::grpc++)

# gRPC serves the health service but does not describe it to reflection.
find_path(GRPC_PROTO_DIR grpc/health/v1/health.proto
          PATHS /usr/share/grpc-proto REQUIRED)
set(health ${generated}/grpc/health/v1/health)
add_custom_command(
  OUTPUT ${health}.pb.cc ${health}.pb.h
  COMMAND protobuf::protoc -I ${GRPC_PROTO_DIR} --cpp_out ${generated}
          grpc/health/v1/health.proto VERBATIM)
target_sources(clharvest_grpc PRIVATE ${health}.pb.cc)

# Generated files use the same names for their own tables.
set_target_properties(clharvest_proto PROPERTIES UNITY_BUILD OFF)
