#pragma once

#include <memory>
#include <optional>

#include "core/dtype.h"
#include "memory/allocator.h"

namespace gpumat {

// Where data belongs: the one difference between gpuMatrix (host) and vclMatrix (device).
// A result's home is the greater of its operands' homes.
enum class Home : std::uint8_t { host, device };

// How to make the values of a Buffer that does not hold them.
class Recipe {
 public:
  virtual ~Recipe() = default;
  virtual void produce(cl_mem into) const = 0;
};

// The writes that have led to a Buffer since its memory was last copied.
struct History {
  Index records = 0;
  Index cells = 0;
};

// The storage behind Arrays: `count` elements on a device, on the host, or both, or a recipe
// for them. Once an Array can see its values they never change.
// If its home is the host, the device's copy is a cache that the allocator may evict. A result
// starts in that cache, and is written to the host only then.
class Buffer final : public std::enable_shared_from_this<Buffer>, private Evictable {
 public:
  // Holds nothing until it is first pinned, and then undefined values.
  Buffer(Device& device, DType type, Index count, Home home);

  // Adopts data on the host, which it never changes.
  Buffer(Device& device, DType type, Index count, Home home, std::unique_ptr<HostMemory> data);

  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  Device& device() const { return device_; }
  DType type() const { return type_; }
  Home home() const { return home_; }
  Index count() const { return count_; }
  Index bytes() const { return count_ * size_of(type_); }

  bool is_on_device() const { return on_device_ != nullptr; }

  // Null unless the host has a copy.
  void* host_data() const { return on_host_ ? on_host_->data() : nullptr; }

  // Null once the values exist. A recipe is followed when the Buffer is first pinned.
  const Recipe* recipe() const { return recipe_.get(); }
  void set_recipe(std::unique_ptr<Recipe> recipe) { recipe_ = std::move(recipe); }

  // Takes over the values of `old` on the device. It keeps its host copy, or else needs a recipe.
  void take_block_of(Buffer& old, std::unique_ptr<Recipe> recipe_for_old);

  History history;

 private:
  friend class Pin;

  void pin();
  void unpin() noexcept;
  void evict() override;
  void withdraw_offer() noexcept;
  void keep_on_host(std::unique_ptr<HostMemory> data);

  Device& device_;
  Allocator& allocator_;
  DType type_;
  Index count_;
  Home home_;
  std::unique_ptr<Block> on_device_;
  std::unique_ptr<HostMemory> on_host_;
  std::unique_ptr<Recipe> recipe_;
  int pins_ = 0;
  std::optional<Allocator::Ticket> offer_;
};

// Gives a buffer's memory back to the driver, unless a live Array still shares it.
void release_now(std::shared_ptr<Buffer> buffer);

// Brings a Buffer onto its device and keeps it there for a scope. Nothing else yields a cl_mem.
class Pin {
 public:
  explicit Pin(std::shared_ptr<Buffer> buffer) : buffer_(std::move(buffer)) { buffer_->pin(); }
  Pin(Pin&&) noexcept = default;
  Pin& operator=(Pin&&) = delete;
  ~Pin() {
    if (buffer_) buffer_->unpin();
  }

  // Null for an empty buffer, which OpenCL cannot allocate.
  cl_mem memory() const { return buffer_->on_device_ ? buffer_->on_device_->memory() : nullptr; }

 private:
  std::shared_ptr<Buffer> buffer_;
};

}  // namespace gpumat
