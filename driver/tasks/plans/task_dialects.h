// Making the front end and the checker see a task's programs as its device
// does.
#pragma once

#include "driver/tasks/task_builds.h"

namespace clharvest {

// Asks the device for the dialect of each program that tests predefined macros,
// and gives its kernels the signatures that they have in that dialect.
// `programs` are the context's.
Status AdoptDialects(const TaskContext& context, TaskBuilds& builds,
                     std::vector<ProgramTask>& programs);

// Gives the kernels of a program whose dialect is known the signatures that
// they have in it. Without the front end, it takes those of their stored plans.
Status AdoptSignatures(const SourceAnalyzer& analyze, ProgramTask& program,
                       const std::stop_token& stop);

// Does a task whose purpose is DIALECTS, after AdoptDialects.
TaskReport ReportDialects(const std::vector<ProgramTask>& programs);

// Gives programs what such a report says of them.
void TakeDialects(const TaskReport& report, std::vector<ProgramTask>& programs);

// Returns the program that the checker is to simulate. If the device cannot say
// how it defines the macros, that program does not build, so nothing is
// claimed.
v1::Program ProgramToSimulate(const ProgramTask& program);

}  // namespace clharvest
