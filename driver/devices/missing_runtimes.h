#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "clharvest/v1/result.pb.h"

namespace clharvest {

// Returns a sentence for each vendor that has a GPU in the machine but none
// among `devices`. `pci_folder` is laid out as /sys/bus/pci/devices is.
std::vector<std::string> AdviseOnMissingRuntimes(
    const std::filesystem::path& pci_folder,
    const std::vector<v1::Device>& devices);

}  // namespace clharvest
