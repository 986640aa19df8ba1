#include "db/kernels/kernel_sets.h"

#include <bit>

namespace clharvest {

KernelSet KernelSet::Drivable(Connection& connection) {
  return Load(connection, "drivable");
}

KernelSet KernelSet::DrivableOf(Connection& connection,
                                const std::string& origin) {
  return Load(connection, "origin " + origin);
}

KernelSet KernelSet::WithOwnLaunches(Connection& connection) {
  KernelSet set;
  Rows rows = connection.Select("SELECT kernel_id FROM own_launch");
  while (rows.Next()) set.Add(rows.Integer(0));
  return set;
}

KernelSet KernelSet::Attempted(Connection& connection,
                               const std::string& series) {
  return Load(connection, series);
}

KernelSet KernelSet::SizedIn(Connection& connection, const std::string& scope) {
  return Load(connection, "sized " + scope);
}

KernelSet KernelSet::WithOutcome(Connection& connection,
                                 const std::string& scope,
                                 v1::Outcome outcome) {
  KernelSet set;
  Rows rows = connection.Select(
      "SELECT static_features_id FROM result WHERE outcome = ? AND scope = ?",
      {v1::Outcome_Name(outcome), scope});
  while (rows.Next()) set.Add(rows.Integer(0));
  return set;
}

KernelSet KernelSet::EndedBelow(Connection& connection,
                                const std::string& scope,
                                const std::string& limit_name, double value) {
  KernelSet set;
  Rows rows = connection.Select(
      "SELECT static_features_id FROM result WHERE scope = ? AND limit_name = "
      "? AND limit_value < ?",
      {scope, limit_name, value});
  while (rows.Next()) set.Add(rows.Integer(0));
  return set;
}

KernelSet KernelSet::ThatBrokeDevice(Connection& connection,
                                     const std::string& scope) {
  KernelSet set;
  for (const int64_t id :
       connection.SelectIntegers("SELECT static_features_id FROM result WHERE "
                                 "scope = ? AND broke_device",
                                 {scope}))
    set.Add(id);
  return set;
}

void KernelSet::Add(int64_t id) {
  Chunk(static_cast<size_t>(id / 64)) |= uint64_t{1} << id % 64;
}

bool KernelSet::Has(int64_t id) const {
  return (ChunkOr0(static_cast<size_t>(id / 64)) >> id % 64 & 1) != 0;
}

int64_t KernelSet::size() const {
  int64_t count = 0;
  for (const uint64_t chunk : chunks_) count += std::popcount(chunk);
  return count;
}

std::optional<int64_t> KernelSet::After(int64_t id) const {
  auto from = static_cast<size_t>(id + 1);
  for (; from / 64 < chunks_.size(); from += 64 - from % 64) {
    const uint64_t rest = chunks_[from / 64] >> from % 64;
    if (rest != 0) return static_cast<int64_t>(from) + std::countr_zero(rest);
  }
  return std::nullopt;
}

std::vector<int64_t> KernelSet::Ids() const {
  std::vector<int64_t> ids;
  for (auto id = After(0); id; id = After(*id)) ids.push_back(*id);
  return ids;
}

KernelSet& KernelSet::operator|=(const KernelSet& other) {
  for (size_t i = other.chunks_.size(); i-- > 0;) Chunk(i) |= other.chunks_[i];
  return *this;
}

KernelSet KernelSet::operator&(const KernelSet& other) const {
  KernelSet set = *this;
  for (size_t i = 0; i < chunks_.size(); ++i)
    set.chunks_[i] &= other.ChunkOr0(i);
  return set;
}

KernelSet KernelSet::operator-(const KernelSet& other) const {
  KernelSet set = *this;
  for (size_t i = 0; i < chunks_.size(); ++i)
    set.chunks_[i] &= ~other.ChunkOr0(i);
  return set;
}

KernelSet KernelSet::Load(Connection& connection, const std::string& name) {
  KernelSet set;
  Rows rows = connection.Select(
      "SELECT chunk, bits FROM kernel_set WHERE name = ?", {name});
  while (rows.Next()) {
    set.Chunk(static_cast<size_t>(rows.Integer(0))) =
        static_cast<uint64_t>(rows.Integer(1));
  }
  return set;
}

uint64_t& KernelSet::Chunk(size_t number) {
  if (number >= chunks_.size()) chunks_.resize(number + 1);
  return chunks_[number];
}

uint64_t KernelSet::ChunkOr0(size_t number) const {
  return number < chunks_.size() ? chunks_[number] : 0;
}

}  // namespace clharvest
