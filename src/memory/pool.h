#pragma once

#include <list>
#include <map>
#include <memory>

#include "memory/block.h"

namespace gpumat {

// Blocks that wait to be used again. Sizes match exactly, so no matrix is ever padded.
class Pool {
 public:
  Index bytes() const { return bytes_; }
  std::size_t count() const { return by_age_.size(); }
  bool has(Index bytes) const { return by_size_.find(bytes) != by_size_.end(); }

  void put(std::unique_ptr<Block> block) {
    const Index size = block->bytes();
    bytes_ += size;
    parts_of_slabs_ += Index{block->is_in_slab()};
    by_size_.emplace(size, by_age_.insert(by_age_.end(), std::move(block)));
  }

  // The newest block of this size, or null.
  std::unique_ptr<Block> take(Index bytes) {
    auto after = by_size_.upper_bound(bytes);
    if (after == by_size_.begin() || (--after)->first != bytes) return nullptr;
    return remove(after);
  }

  // Equal keys keep their order, so the oldest block is also the first of its size.
  void drop_oldest() { remove(by_size_.lower_bound(by_age_.front()->bytes())); }

  // Their gaps can then join, and serve other sizes. False if there were none.
  bool drop_parts_of_slabs() {
    if (parts_of_slabs_ == 0) return false;
    for (auto entry = by_size_.begin(); parts_of_slabs_ > 0;) {
      const auto seen = entry++;
      if ((*seen->second)->is_in_slab()) remove(seen);
    }
    return true;
  }

 private:
  using ByAge = std::list<std::unique_ptr<Block>>;
  using BySize = std::multimap<Index, ByAge::iterator>;

  std::unique_ptr<Block> remove(BySize::iterator entry) {
    std::unique_ptr<Block> block = std::move(*entry->second);
    by_age_.erase(entry->second);
    by_size_.erase(entry);
    bytes_ -= block->bytes();
    parts_of_slabs_ -= Index{block->is_in_slab()};
    return block;
  }

  ByAge by_age_;
  BySize by_size_;
  Index bytes_ = 0, parts_of_slabs_ = 0;
};

}  // namespace gpumat
