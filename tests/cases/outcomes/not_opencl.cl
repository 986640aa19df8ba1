// expect: PROGRAM_COMPILATION_FAILURE
invalid kernel
