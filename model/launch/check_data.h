// The data files within the messages of a check; see launch_data.h.
#pragma once

#include <vector>

#include "clharvest/v1/check.pb.h"
#include "model/launch/launch_data.h"

// These lie beside their messages, where the templates of launch_data.h find
// them.
namespace clharvest::v1 {

inline std::vector<Fill::Data*> DataOf(CandidateVerdict& verdict) {
  std::vector<Fill::Data*> found;
  if (verdict.has_plan()) found = clharvest::DataOf(*verdict.mutable_plan());
  if (!verdict.has_reference_plan()) return found;
  for (Fill::Data* data : clharvest::DataOf(*verdict.mutable_reference_plan()))
    found.push_back(data);
  return found;
}

inline std::vector<Fill::Data*> DataOf(Example& example) {
  std::vector<Fill::Data*> found;
  if (example.has_launch())
    found = clharvest::DataOf(*example.mutable_launch());
  for (Example::Array& array : *example.mutable_arrays())
    found.push_back(array.mutable_data());
  return found;
}

}  // namespace clharvest::v1
