// A set of kernel ids, held as a bitmap. Triggers in the database maintain the
// sets that say what work is left, so that finding the work reads one bit for
// each result and not a row. db/results/result_key.h explains scopes and
// series.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "clharvest/v1/result.pb.h"
#include "db/connection.h"

namespace clharvest {

class KernelSet {
 public:
  // Returns the kernels that have a source.
  static KernelSet Drivable(Connection& connection);
  static KernelSet DrivableOf(Connection& connection,
                              const std::string& origin);
  static KernelSet WithOwnLaunches(Connection& connection);
  // Returns the kernels that have an attempt in the series. Pass a scope for
  // the attempts that hold for every size.
  static KernelSet Attempted(Connection& connection, const std::string& series);
  // Returns the kernels that have an attempt at some size in the scope.
  static KernelSet SizedIn(Connection& connection, const std::string& scope);
  // Returns the kernels that have an attempt with this outcome in the scope.
  static KernelSet WithOutcome(Connection& connection, const std::string& scope,
                               v1::Outcome outcome);

  // Returns the kernels that have an attempt in the scope which the named limit
  // ended, at a value below `value`.
  static KernelSet EndedBelow(Connection& connection, const std::string& scope,
                              const std::string& limit_name, double value);

  // Returns the kernels that have broken the device in the scope.
  static KernelSet ThatBrokeDevice(Connection& connection,
                                   const std::string& scope);

  void Add(int64_t id);
  bool Has(int64_t id) const;
  int64_t size() const;
  // Returns the least id that is greater than `id`.
  std::optional<int64_t> After(int64_t id) const;
  std::vector<int64_t> Ids() const;

  KernelSet& operator|=(const KernelSet& other);
  KernelSet operator&(const KernelSet& other) const;
  KernelSet operator-(const KernelSet& other) const;

 private:
  static KernelSet Load(Connection& connection, const std::string& name);
  uint64_t& Chunk(size_t number);
  uint64_t ChunkOr0(size_t number) const;

  std::vector<uint64_t> chunks_;
};

}  // namespace clharvest
