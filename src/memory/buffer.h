#pragma once

#include <memory>
#include <optional>

#include "core/dtype.h"
#include "memory/allocator.h"

namespace gpumat {

// Where data belongs: the one difference between gpuMatrix (host) and vclMatrix (device).
// A result's home is the greater of its operands' homes.
enum class Home : std::uint8_t { host, device };

// The storage behind Arrays: `count` elements on a device, on the host, or both.
// If its home is the host, the device's copy is a cache that the allocator may evict. A result
// starts in that cache, and is written to the host only then.
class Buffer final : public std::enable_shared_from_this<Buffer>, private Evictable {
 public:
  // Holds nothing until it is first pinned, and then undefined values.
  Buffer(Device& device, DType type, Index count, Home home);

  // Adopts data on the host, which it never changes.
  Buffer(Device& device, DType type, Index count, std::unique_ptr<HostMemory> data);

  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  Device& device() const { return device_; }
  DType type() const { return type_; }
  Home home() const { return home_; }
  Index bytes() const { return count_ * size_of(type_); }

  // Null unless the host has a copy.
  void* host_data() const { return on_host_ ? on_host_->data() : nullptr; }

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
