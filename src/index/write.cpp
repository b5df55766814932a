#include "index/write.h"

#include "core/profiler.h"
#include "fuse/expression.h"

namespace gpumat {
namespace {

// A surviving old version keeps every later record alive. Starting afresh with a copy, once they
// are as large as the buffer or this many, bounds both their memory and the time to rebuild.
constexpr Index kMaxRecords = 1 << 14;

// Replaying a record takes about as long as downloading this much, and so many are always cheap.
constexpr Index kBytesPerReplay = Index{64} << 10;
constexpr std::size_t kShortChain = 16;

// For writing to. It may share the host's copy until then.
std::shared_ptr<Buffer> duplicate(const std::shared_ptr<Buffer>& buffer) {
  if (buffer->is_served_by_host()) {
    return std::make_shared<Buffer>(buffer->device(), buffer->type(), buffer->count(),
                                    buffer->home(), buffer->host_copy());
  }
  const Array all{buffer, Layout::dense(buffer->count(), 1)};
  const Array copy = recycled(all, all.placement(), all.rows(), 1);
  evaluate(copy);
  return copy.buffer;
}

// How to get an old version back from the next one.
class Undo final : public Recipe {
 public:
  Undo(std::shared_ptr<Buffer> newer, Selection cells, Array saved)
      : newer_(std::move(newer)), cells_(std::move(cells)), saved_(std::move(saved)) {}

  // Unlinks the chain of versions in a loop, where the default would recurse.
  ~Undo() override {
    while (newer_.use_count() == 1 && next() != nullptr) {
      std::shared_ptr<Buffer> after = std::move(next()->newer_);
      newer_ = std::move(after);
    }
  }

  std::shared_ptr<Buffer> make() const override {
    const OpScope scope("rebuild");
    std::vector<const Undo*> chain{this};
    while (const Undo* undo = chain.back()->next()) chain.push_back(undo);
    // Reading the states that a loop kept, oldest first, would replay the whole chain for each. So
    // the one halfway is rebuilt first, if anything else still holds it.
    const std::shared_ptr<Buffer>& halfway = chain[chain.size() / 2]->newer_;
    if (chain.size() > kShortChain && halfway.use_count() > 1 &&
        static_cast<Index>(chain.size()) * kBytesPerReplay > halfway->bytes()) {
      halfway->evaluate();
      return make();
    }
    std::shared_ptr<Buffer> rebuilt = duplicate(chain.back()->newer_);
    for (auto undo = chain.rbegin(); undo != chain.rend(); ++undo) {
      scatter(rebuilt, (*undo)->cells_, (*undo)->saved_);
    }
    return rebuilt;
  }

 private:
  const Undo* next() const { return dynamic_cast<const Undo*>(newer_->recipe()); }

  mutable std::shared_ptr<Buffer> newer_;
  Selection cells_;
  Array saved_;
};

bool covers(const Selection& cells, const Buffer& buffer) {
  const std::optional<Layout> layout = cells.as_layout();
  return layout && layout->is_dense() && layout->size() == buffer.count();
}

}  // namespace

std::shared_ptr<Buffer> written(const std::shared_ptr<Buffer>& old, const Selection& cells,
                                const Array& values) {
  if (cells.size() == 0) return old;
  const OpScope scope("write");
  const Placement where{old->device(), old->type(), old->home()};
  if (covers(cells, *old)) {
    const Array all = recycled(values, where, cells.rows.count, cells.cols.count);
    evaluate(all);
    return all.buffer;
  }
  // Values that come from the old version must leave it before it gives up its memory.
  const Array source = values.buffer == old ? recycled(values, where, values.rows(), values.cols())
                                            : dense_values(values, where.type);
  evaluate(source);
  old->evaluate();
  auto newer = std::make_shared<Buffer>(old->device(), old->type(), old->count(), old->home());

  const bool is_borrowed =
      old->origin() != nullptr || (old->host_copy() && old->host_copy()->is_borrowed());
  const History history{old->history.records + 1, old->history.cells + cells.size()};
  if (old->host_copy() && fits_on_device(*old, cells, source.buffer->bytes())) {
    const Pin on_device(old);
    newer->take_device_copy_of(*old);
  } else if (!is_borrowed && 2 * cells.size() < old->count() && history.cells <= old->count() &&
             history.records <= kMaxRecords) {
    Array saved = gather(old, cells, Home::device);
    newer->take_values_of(*old, std::make_unique<Undo>(newer, cells, std::move(saved)));
    newer->history = history;
  } else {
    newer = duplicate(old);
  }
  scatter(newer, cells, source);
  return newer;
}

Pin pinned_to_write(std::shared_ptr<Buffer>& buffer) {
  buffer->evaluate();
  if (buffer.use_count() > 1 + buffer->pins() || buffer->origin() != nullptr) {
    buffer = duplicate(buffer);
  }
  return Pin(buffer);
}

}  // namespace gpumat
