#include "db/kernels/kernel_selection.h"

#include <algorithm>
#include <unordered_set>

#include "base/digest.h"
#include "model/program/build_options.h"

namespace clharvest {
namespace {

// Adds the kernels whose `column` has one of `values`.
template <typename Values>
Status AddMatches(Connection& connection, std::string_view column,
                  const Values& values, KernelSet& set) {
  for (const auto& value : values) {
    const std::vector<int64_t> found = connection.SelectIntegers(
        fmt::format("SELECT id FROM kernel WHERE {} = ?", column), {value});
    if (found.empty()) {
      return NotFound("no stored kernel has the {} '{}'", column, value);
    }
    for (const int64_t id : found) set.Add(id);
  }
  return OkStatus();
}

// Each of the rest has a copy among them that was stored before it.
KernelSet WithoutCopies(Connection& connection, const KernelSet& kernels) {
  KernelSet kept;
  std::unordered_set<std::string> seen;
  for (const int64_t id : kernels.Ids()) {
    Rows row = connection.Select(
        "SELECT coalesce(k.structure_hash, p.digest || ifnull(k.kernel_name, "
        "''), k.id), p.build_options, "
        "(SELECT group_concat(digest) FROM (SELECT digest FROM own_launch "
        "WHERE kernel_id = k.id ORDER BY 1)) "
        "FROM kernel k LEFT JOIN program p ON p.id = k.program_id WHERE k.id = "
        "?",
        {id});
    if (!row.Next()) continue;
    // What macros do is in the hash.
    std::vector<std::string> options = SplitBuildOptions(row.Text(1)).value();
    std::erase_if(options, [](const std::string& option) {
      return option.starts_with("-D") || option.starts_with("-U");
    });
    if (seen.insert(Digest()
                        .AddField("kernel", row.Text(0))
                        .AddField("options", JoinBuildOptions(options))
                        .AddField("launches", row.Text(2))
                        .FinishShort())
            .second) {
      kept.Add(id);
    }
  }
  return kept;
}

StatusOr<KernelSet> Matching(Connection& connection,
                             const v1::KernelSelection& selection,
                             Sources sources) {
  KernelSet set;
  if (sources == Sources::kOptional) {
    RETURN_IF_ERROR(AddMatches(connection, "origin", selection.origins(), set));
    Rows all = connection.Select("SELECT id FROM kernel");
    while (selection.origins().empty() && all.Next()) set.Add(all.Integer(0));
  } else if (selection.origins().empty()) {
    set = KernelSet::Drivable(connection);
  }
  for (const std::string& origin : selection.origins()) {
    if (!connection.SelectInteger("SELECT 1 FROM kernel WHERE origin = ?",
                                  {origin})) {
      return NotFound("no stored kernel has the origin '{}'", origin);
    }
    set |= KernelSet::DrivableOf(connection, origin);
  }
  KernelSet named;
  RETURN_IF_ERROR(AddMatches(connection, "id", selection.kernel_ids(), named));
  RETURN_IF_ERROR(
      AddMatches(connection, "kernel_name", selection.kernel_names(), named));
  return named.size() == 0 ? set : set & named;
}

}  // namespace

StatusOr<KernelSet> SelectKernels(Connection& connection,
                                  const v1::KernelSelection& selection,
                                  int64_t seed, Sources sources) {
  if (selection.sample() < 0) {
    return InvalidArgument("the sample size must not be negative");
  }
  const int64_t shards =
      selection.shard_count() == 0 ? 1 : selection.shard_count();
  if (selection.shard_index() < 0 || selection.shard_index() >= shards) {
    return InvalidArgument(
        "the shard must be from 0 to one less than their number");
  }
  ASSIGN_OR_RETURN(KernelSet matching,
                   Matching(connection, selection, sources));
  if (selection.unique()) matching = WithoutCopies(connection, matching);
  if (!selection.has_sample() && shards == 1) return matching;

  struct Candidate {
    // Its place in a random order that does not depend on ids.
    std::string rank;
    int64_t id;
    int64_t shard;
  };
  std::vector<Candidate> candidates;
  for (const int64_t id : matching.Ids()) {
    Rows row = connection.Select(
        "SELECT ifnull(p.digest, '0'), k.origin, k.kernel_name FROM kernel k "
        "LEFT JOIN program p ON p.id = k.program_id WHERE k.id = ?",
        {id});
    if (!row.Next()) continue;
    candidates.push_back(
        {selection.has_sample()
             ? Sha256(fmt::format("{} {} {} {}", seed, row.Text(0), row.Text(1),
                                  row.Text(2)))
             : "",
         id, std::stoll(row.Text(0).substr(0, 15), nullptr, 16) % shards});
  }
  if (selection.has_sample() && selection.sample() < std::ssize(candidates)) {
    std::ranges::sort(candidates, {}, &Candidate::rank);
    candidates.resize(static_cast<size_t>(selection.sample()));
  }
  KernelSet chosen;
  for (const Candidate& candidate : candidates) {
    if (candidate.shard == selection.shard_index()) chosen.Add(candidate.id);
  }
  return chosen;
}

std::optional<int64_t> ProgramOf(Connection& connection, int64_t kernel_id) {
  return connection.SelectInteger("SELECT program_id FROM kernel WHERE id = ?",
                                  {kernel_id});
}

}  // namespace clharvest
