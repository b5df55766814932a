#pragma once

#include <memory>
#include <optional>

#include "core/dtype.h"
#include "memory/allocator.h"

namespace gpumat {

class Buffer;

// How to make the values of a Buffer that does not hold them.
class Recipe {
 public:
  virtual ~Recipe() = default;

  // A new Buffer that holds them, on the device or on the host.
  virtual std::shared_ptr<Buffer> make() const = 0;

  // Whether they come from a file, which the host may have no room for. Such a recipe can make them
  // a part at a time (array/streaming.h).
  virtual bool streams() const { return false; }

  // Whether it outlasts its use, so that the values need no copy on the host to leave the device.
  virtual bool lasts() const { return false; }

  // Throws if a lasting recipe would no longer give the same values.
  virtual void check() const {}
};

// The writes that have led to a Buffer since its memory was last copied.
struct History {
  Index records = 0;
  Index cells = 0;
};

// The storage behind Arrays: `count` elements on a device, on the host, or both, or a recipe
// for them. Once an Array can see its values they never change, so neither copy goes stale.
// The allocator may evict it whenever it is not pinned, those whose home is the host first.
class Buffer final : public std::enable_shared_from_this<Buffer>, private Evictable {
 public:
  // Without `data`, it holds nothing until it is first pinned or written, and then undefined
  // values.
  Buffer(Device& device, DType type, Index count, Home home, std::shared_ptr<HostMemory> data = {});
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  Device& device() const { return allocator_.device(); }
  DType type() const { return type_; }
  Home home() const { return home_; }
  Index count() const { return count_; }
  Index bytes() const { return count_ * size_of(type_); }

  bool is_on_device() const { return on_device_ != nullptr; }
  bool is_pinned() const { return pins_ > 0; }
  int pins() const { return pins_; }

  // Null unless the host has a copy.
  const std::shared_ptr<HostMemory>& host_copy() const { return on_host_; }

  // Whether to work from that copy: the device has none, or cannot be used.
  bool is_served_by_host() const { return on_host_ && !(on_device_ && device().works()); }

  // Null once the values exist.
  const Recipe* recipe() const { return recipe_.get(); }
  void set_recipe(std::shared_ptr<Recipe> recipe);
  void evaluate();

  // The lasting recipe that the values come from, or null.
  const Recipe* origin() const { return origin_.get(); }

  // Leaves the values on the host alone.
  void move_to_host();

  // The same, but values that have an origin are only forgotten.
  void evict() override;

  // Only before any Array can see the values: the copy to write to, which becomes the only one.
  // On the device, that is the one of a Pin.
  void* write_on_host();
  void write_on_device();

  // Takes the device's copy from `old`, which keeps the one on the host.
  void take_device_copy_of(Buffer& old);

  // Takes all that `old` holds, and leaves it a recipe.
  void take_values_of(Buffer& old, std::unique_ptr<Recipe> recipe_for_old);

  History history;
  bool is_known_finite = false;

 private:
  friend class Pin;
  class Change;

  std::unique_ptr<Block>& block() override { return on_device_; }
  void pin();
  void unpin() noexcept;
  void check_readable() const;
  void tally(Index sign) noexcept;

  Allocator& allocator_;
  DType type_;
  Index count_;
  Home home_;
  std::unique_ptr<Block> on_device_;
  std::shared_ptr<HostMemory> on_host_;
  std::shared_ptr<Recipe> recipe_, origin_;
  int pins_ = 0;
  Allocator::Ticket offer_;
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
