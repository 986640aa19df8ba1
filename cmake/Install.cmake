# What `cmake --install` and `cpack` put in place.

# The program finds its workers from its own path, so these two are fixed.
install(TARGETS clharvest DESTINATION bin)
install(TARGETS clharvest-front-end clharvest-driver clharvest-checker clharvest-capture
        DESTINATION libexec/clharvest)

install(PROGRAMS driver/worker/quick_link.sh RENAME ld
        DESTINATION libexec/clharvest/linker)
install(DIRECTORY proto/clharvest/v1
        DESTINATION share/clharvest/proto/clharvest)
install(DIRECTORY data deploy DESTINATION share/clharvest USE_SOURCE_PERMISSIONS)
install(FILES ${PROJECT_BINARY_DIR}/cli/clharvest.1 DESTINATION share/man/man1)
install(FILES ${PROJECT_BINARY_DIR}/cli/clharvest.bash RENAME clharvest
        DESTINATION share/bash-completion/completions)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE NOTICE
        DESTINATION share/doc/clharvest)
install(DIRECTORY docs DESTINATION share/doc/clharvest)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The clharvest project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "turns OpenCL kernels into data")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "It extracts static features, finds a valid launch for each kernel, runs it
in a confined process, and stores outcomes and timings in SQLite.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Adding, importing and querying need no OpenCL runtime.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd, oclgrind")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "nats-server, sqlite3, bash-completion")
include(CPack)
