#include "db/kernel_selection.h"

#include <algorithm>
#include <set>

#include "base/digest.h"

namespace clharvest {
namespace {

struct Candidate {
  int64_t id = 0;
  int64_t program_id = 0;
  // Its place in a random order that does not depend on ids.
  std::string rank;
};

// The ids of the kernels whose `column` has one of `values`.
template <typename Values>
Status AddMatches(Connection& connection, std::string_view column,
                  const Values& values, std::set<int64_t>& ids) {
  for (const auto& value : values) {
    const std::vector<int64_t> found = connection.SelectIntegers(
        fmt::format("SELECT id FROM kernel WHERE {} = ?", column), {value});
    if (found.empty()) {
      return NotFound("no stored kernel has the {} '{}'", column, value);
    }
    ids.insert(found.begin(), found.end());
  }
  return OkStatus();
}

StatusOr<std::vector<int64_t>> MatchingIds(
    Connection& connection, const v1::KernelSelection& selection) {
  std::set<int64_t> of_origins;
  std::set<int64_t> named;
  RETURN_IF_ERROR(
      AddMatches(connection, "origin", selection.origins(), of_origins));
  RETURN_IF_ERROR(AddMatches(connection, "id", selection.kernel_ids(), named));
  RETURN_IF_ERROR(
      AddMatches(connection, "kernel_name", selection.kernel_names(), named));
  if (of_origins.empty() && named.empty()) {
    return connection.SelectIntegers("SELECT id FROM kernel ORDER BY id");
  }
  if (named.empty()) return std::vector(of_origins.begin(), of_origins.end());
  if (!of_origins.empty()) {
    std::erase_if(named, [&](int64_t id) { return !of_origins.contains(id); });
  }
  return std::vector(named.begin(), named.end());
}

}  // namespace

StatusOr<std::vector<ProgramKernels>> SelectKernels(
    Connection& connection, const v1::KernelSelection& selection,
    int64_t seed) {
  if (selection.sample() < 0) {
    return InvalidArgument("the sample size must not be negative");
  }
  ASSIGN_OR_RETURN(const std::vector<int64_t> ids,
                   MatchingIds(connection, selection));
  std::vector<Candidate> candidates;
  for (const int64_t id : ids) {
    Rows row = connection.Select(
        "SELECT p.id, p.digest, k.origin, k.kernel_name FROM kernel k "
        "JOIN program p ON p.id = k.program_id WHERE k.id = ?",
        {id});
    if (!row.Next()) continue;
    candidates.push_back({id, row.Integer(0), ""});
    if (selection.has_sample()) {
      candidates.back().rank = Sha256(fmt::format(
          "{} {} {} {}", seed, row.Text(1), row.Text(2), row.Text(3)));
    }
  }
  if (selection.has_sample() && selection.sample() < std::ssize(candidates)) {
    std::ranges::sort(candidates, {}, &Candidate::rank);
    candidates.resize(static_cast<size_t>(selection.sample()));
    std::ranges::sort(candidates, {}, &Candidate::id);
  }
  std::ranges::stable_sort(candidates, {}, &Candidate::program_id);
  std::vector<ProgramKernels> programs;
  for (const Candidate& candidate : candidates) {
    if (programs.empty() ||
        programs.back().program_id != candidate.program_id) {
      programs.push_back({candidate.program_id, {}});
    }
    programs.back().kernel_ids.push_back(candidate.id);
  }
  return programs;
}

}  // namespace clharvest
