// What the two halves of the faulty runtime share.
#pragma once

#include <CL/cl_icd.h>

#include <filesystem>
#include <string>

namespace faulty {

// A file in $FAULT_FOLDER.
std::filesystem::path File(const std::string& name);

// Whether $FAULT, a list with commas, names the fault. $FAULT is part of a
// result's key, so the file "mended" says when the faults are over.
bool Has(const std::string& fault);

[[noreturn]] void Hang();

// Adds a line to the file "calls".
void Log(const std::string& line);

std::string NameOf(cl_kernel kernel);

// Whether it is one of the worker's own kernels.
bool IsInstrument(const std::string& kernel);

// Puts the traits of faulty_gpu.cc in front of the table's functions.
void ModelGpus(cl_icd_dispatch& table);

}  // namespace faulty
