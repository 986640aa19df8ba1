# A plan must come out the same on every machine.
add_compile_options(-ffp-contract=off)

# Decisions, shared by the supervisor and the workers. No processes, no OpenCL.
clharvest_library(clharvest_driver_rules
  SOURCES devices/device_selection.cc devices/runtime_profile.cc
          devices/runtime_variables.cc judging/borrowed_launch.cc
          judging/buffer_growth.cc judging/clock_rules.cc
          judging/outcome_rules.cc judging/output_comparison.cc
          judging/own_launch.cc judging/simulator_comparison.cc
          judging/size_search.cc judging/soundness.cc
          judging/trials/buffer_roles.cc judging/trials/fresh_inputs.cc
          judging/trials/input_families.cc
          judging/trials/kernel_inputs.cc judging/trials/other_shapes.cc
          sources/build_input.cc
          sources/include_confinement.cc sources/merged_program.cc
          sources/optional_features.cc
  PUBLIC clharvest_model
  PRIVATE PkgConfig::Re2)

clharvest_library(clharvest_planner
  SOURCES planner/arguments/data_ranges.cc planner/arguments/meanings.cc
          planner/arguments/strides.cc
          planner/assessment.cc planner/choices.cc planner/formula.cc
          planner/guards.cc planner/kernel_facts.cc planner/output/isolation.cc
          planner/output/second_opinion.cc planner/output/written_bytes.cc
          planner/plan_check.cc planner/planner.cc planner/recipe.cc
          planner/sampling.cc
          planner/search.cc planner/shape.cc planner/warnings.cc
          planner/trials/single_trial.cc planner/trials/traits.cc
  PUBLIC clharvest_driver_rules
  PRIVATE PkgConfig::Re2)

clharvest_library(clharvest_driver
  SOURCES checker_client.cc data_supply.cc driver.cc repro.cc
          devices/card_pool.cc devices/device_catalog.cc
          devices/device_worker.cc devices/missing_runtimes.cc
          devices/runtime.cc devices/runtime_search.cc tasks/card_launcher.cc
          tasks/checks/candidate_judge.cc tasks/checks/candidate_launches.cc
          tasks/checks/examples.cc tasks/checks/judge_task.cc
          tasks/checks/oracle.cc tasks/checks/reference.cc
          tasks/checks/trial_runner.cc tasks/checks/trial_search.cc
          tasks/checks/trial_simulator.cc tasks/checks/tuning_final.cc
          tasks/launch_queue.cc tasks/launch_runner.cc
          tasks/missing_features.cc tasks/plans/sequence_plans.cc
          tasks/plans/sequence_state.cc tasks/plans/task_dialects.cc
          tasks/plans/task_plans.cc tasks/program_run.cc tasks/replay.cc
          tasks/step_kernels.cc tasks/task_builds.cc tasks/task_run.cc
  PUBLIC clharvest_planner
  PRIVATE PkgConfig::Re2)

clharvest_library(clharvest_opencl
  SOURCES worker/device_info.cc worker/device_memory.cc worker/launch.cc
          worker/opencl_error.cc worker/output_check.cc worker/probe.cc
          worker/program_build.cc worker/session.cc worker/timing/instruments.cc
          worker/timing/paired_runs.cc worker/timing/resident_timer.cc
          worker/timing/stopwatch.cc worker/timing/timed_runs.cc
          worker/timing/timer.cc worker/timing/transfers_timer.cc
  PUBLIC clharvest_driver_rules PkgConfig::OpenCL
  PRIVATE PkgConfig::Re2)
target_compile_definitions(clharvest_opencl PUBLIC
  CL_TARGET_OPENCL_VERSION=120 CL_HPP_TARGET_OPENCL_VERSION=120
  CL_HPP_MINIMUM_OPENCL_VERSION=120 CL_HPP_ENABLE_EXCEPTIONS)

clharvest_worker(clharvest-driver
  SOURCES worker/main.cc
  LIBRARIES clharvest_opencl)
configure_file(worker/quick_link.sh
               ${PROJECT_BINARY_DIR}/libexec/clharvest/linker/ld COPYONLY)
clharvest_self_contained(clharvest-driver clharvest_proto clharvest_base
  clharvest_model clharvest_driver_rules clharvest_opencl)

clharvest_library(clharvest_shadow SOURCES checker/memory/shadow.cc)

clharvest_library(clharvest_analysis
  SOURCES analysis/analysis.cc analysis/blocks.cc analysis/data_flow.cc
          analysis/data_traits.cc analysis/ir.cc
          analysis/loops.cc analysis/swap_loops.cc analysis/terms.cc
  PUBLIC clharvest_planner oclgrind)
# LLVM's classes may have no type information.
target_compile_options(clharvest_analysis PUBLIC -fno-sanitize=vptr)

file(READ checker/program/newer_builtins.cl NEWER_BUILTINS)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
             checker/program/newer_builtins.cl)
configure_file(checker/program/newer_builtins.cc.in newer_builtins.cc @ONLY)

clharvest_library(clharvest_checker
  SOURCES checker/builtins.cc checker/counter.cc checker/memory/lazy_buffer.cc
          checker/memory/pending_copies.cc
          checker/memory/trial_memory.cc checker/memory/unset_memory.cc
          checker/observer.cc checker/oclgrind_simulator.cc
          checker/output_summary.cc checker/program/bitcode.cc
          checker/program/compilation.cc checker/program/generic_pointers.cc
          checker/program/half_floats.cc
          checker/program/program_variables.cc checker/program/source_lines.cc
          checker/rounding_errors.cc checker/session.cc checker/sub_groups.cc
          ${CMAKE_CURRENT_BINARY_DIR}/newer_builtins.cc
  PUBLIC clharvest_analysis clharvest_shadow)

clharvest_worker(clharvest-checker
  SOURCES checker/main.cc
  LIBRARIES clharvest_checker)
# Oclgrind's classes have no type information.
set_source_files_properties(checker/counter.cc checker/observer.cc PROPERTIES
  COMPILE_OPTIONS -fno-rtti)

add_dependencies(clharvest_driver clharvest-driver clharvest-checker)
