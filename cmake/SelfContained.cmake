# clharvest_self_contained(WORKER our_libraries...)
#
# Links all but the C library and the ICD loader into WORKER. The dynamic linker
# loads one library of each name, so a vendor's runtime would otherwise get our
# libstdc++ or libcrypto in place of the one that it was built for.
function(clharvest_self_contained worker)
  # The sanitizers' own libraries need the shared libstdc++.
  if(CLHARVEST_SANITIZE OR CLHARVEST_FUZZ)
    return()
  endif()
  set(archives)
  foreach(name absl_base protobuf crypto seccomp icuuc icudata re2 z)
    find_library(${name}_ARCHIVE lib${name}.a REQUIRED)
    list(APPEND archives ${${name}_ARCHIVE})
  endforeach()
  cmake_path(GET absl_base_ARCHIVE PARENT_PATH folder)
  file(GLOB abseil ${folder}/libabsl_*.a)
  list(APPEND archives ${abseil})
  foreach(library IN LISTS ARGN)
    list(PREPEND archives $<TARGET_FILE:${library}>)
  endforeach()
  list(REMOVE_DUPLICATES archives)
  # These come first, so the shared libraries that follow are left unused.
  get_target_property(shared ${worker} LINK_LIBRARIES)
  set_property(TARGET ${worker} PROPERTY LINK_LIBRARIES
               -Wl,--start-group ${archives} -Wl,--end-group ${shared})
  target_link_options(${worker} PRIVATE -static-libstdc++ -static-libgcc
                      LINKER:--exclude-libs,ALL)
  set(fmt ${PROJECT_SOURCE_DIR}/driver/worker/fmt_definitions.cc)
  target_sources(${worker} PRIVATE ${fmt})
  set_source_files_properties(${fmt} PROPERTIES
    COMPILE_OPTIONS -fkeep-inline-functions)
endfunction()
