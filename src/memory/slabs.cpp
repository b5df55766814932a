#include "memory/slabs.h"

namespace gpumat {
namespace {

constexpr Index kSlabsShareOfBudget = 32;
constexpr Index kLeastBudgetForSlabs = Index{1} << 30;

// A slab has room for at least so many Blocks of the size that it was made for.
constexpr Index kLeastCutsPerSlab = 16;

// NVIDIA's driver takes 40 ns longer to cut one for each that the slab has already.
constexpr Index kMostCutsPerSlab = 128;

// The first is this part of the share, and each later one as large as all before it, if so
// many Blocks would fill that.
constexpr Index kFirstSlabsPartOfShare = 64;

// More than any device asks of a sub-buffer's offset.
constexpr Index kCutAlignment = 4096;

Index aligned(Index bytes) { return ceil_div(bytes, kCutAlignment) * kCutAlignment; }

}  // namespace

std::optional<Index> Slab::gap_for(Index bytes) const {
  if (cuts_ == kMostCutsPerSlab) return {};
  for (const auto& [start, end] : gaps_) {
    if (end - start >= aligned(bytes)) return start;
  }
  return {};
}

void Slab::take(Index offset, Index bytes) {
  auto gap = gaps_.extract(offset);
  gap.key() += aligned(bytes);
  if (gap.key() < gap.mapped()) gaps_.insert(std::move(gap));
  taken_ += bytes;
  cuts_++;
}

void Slab::give_back(Index offset, Index bytes) {
  Index end = offset + aligned(bytes);
  if (const auto next = gaps_.extract(end)) end = next.mapped();
  const auto after = gaps_.lower_bound(offset);
  const bool joins_previous = after != gaps_.begin() && std::prev(after)->second == offset;
  (joins_previous ? std::prev(after)->second : gaps_[offset]) = end;
  taken_ -= bytes;
  cuts_--;
}

Index Slabs::share_of(Index budget) const {
  const bool pays = !device_.info().shares_host_memory && budget >= kLeastBudgetForSlabs;
  return pays || are_forced ? budget / kSlabsShareOfBudget : 0;
}

bool Slabs::suit(Index bytes, Index budget) const {
  return 2 * kLeastCutsPerSlab * aligned(bytes) <= share_of(budget);
}

std::unique_ptr<Block> Slabs::cut(Index bytes, Index budget) {
  if (!suit(bytes, budget)) return nullptr;
  const std::vector<std::shared_ptr<Slab>> all = alive();
  for (const std::shared_ptr<Slab>& slab : all) {
    if (const auto offset = slab->gap_for(bytes)) {
      return std::make_unique<Block>(slab, *offset, bytes);
    }
  }
  const Index share = share_of(budget);
  const Index least = kLeastCutsPerSlab * aligned(bytes);
  const Index held = this->bytes();
  const Index size = std::min({std::max({least, held, share / kFirstSlabsPartOfShare}),
                               kMostCutsPerSlab * aligned(bytes), share - held});
  if (size < least) return nullptr;
  const auto slab = std::make_shared<Slab>(device_, size);
  slabs_.assign(all.begin(), all.end());
  slabs_.push_back(slab);
  return std::make_unique<Block>(slab, 0, bytes);
}

Index Slabs::bytes() const {
  Index sum = 0;
  for (const auto& slab : alive()) sum += slab->whole().bytes();
  return sum;
}

Index Slabs::spare() const {
  Index sum = 0;
  for (const auto& slab : alive()) sum += slab->spare();
  return sum;
}

std::vector<std::shared_ptr<Slab>> Slabs::alive() const {
  std::vector<std::shared_ptr<Slab>> all;
  for (const std::weak_ptr<Slab>& slab : slabs_) {
    if (auto locked = slab.lock()) all.push_back(std::move(locked));
  }
  return all;
}

}  // namespace gpumat
