#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "memory/block.h"

namespace gpumat {

// A large Block that small ones are cut from. Each of those keeps it alive.
class Slab {
 public:
  Slab(Device& device, Index bytes) : whole_(device, bytes), gaps_{{0, bytes}} {}

  const Block& whole() const { return whole_; }
  Index spare() const { return whole_.bytes() - taken_; }

  // The offset of the first gap that will do.
  std::optional<Index> gap_for(Index bytes) const;
  void take(Index offset, Index bytes);
  void give_back(Index offset, Index bytes);

 private:
  Block whole_;
  std::map<Index, Index> gaps_;  // from start to end, none touching another
  Index taken_ = 0, cuts_ = 0;
};

// Until R has collected, each result of a loop needs new memory, and the driver takes longer to
// allocate than a small kernel to run. So a share of the budget is set aside for slabs.
class Slabs {
 public:
  // Tests set this, to have slabs on any device and under small budgets.
  static inline bool are_forced = false;

  explicit Slabs(Device& device) : device_(device) {}

  // The most that they may hold under that budget.
  Index share_of(Index budget) const;

  // Whether a Block of that size is small enough for one.
  bool suit(Index bytes, Index budget) const;

  // Null if it is too large, or if no slab has a gap for it and there may be no more.
  std::unique_ptr<Block> cut(Index bytes, Index budget);

  Index bytes() const;
  Index spare() const;

 private:
  std::vector<std::shared_ptr<Slab>> alive() const;

  Device& device_;
  std::vector<std::weak_ptr<Slab>> slabs_;  // oldest first
};

}  // namespace gpumat
