#pragma once

#include <cstdint>
#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace gpumat {

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  (out << ... << parts);
  return out.str();
}

// Such as "1.5 GiB".
std::string format_bytes(double bytes);

// Reaches R as a condition of class gpumat_<kind>_error, with `figures` as its fields.
class Error : public std::runtime_error {
 public:
  using Figures = std::vector<std::pair<std::string, double>>;

  Error(std::string kind, const std::string& message, Figures figures = {})
      : std::runtime_error(message), kind_(std::move(kind)), figures_(std::move(figures)) {}

  const std::string& kind() const { return kind_; }
  const Figures& figures() const { return figures_; }

 private:
  std::string kind_;
  Figures figures_;
};

struct ArgumentError : Error {
  explicit ArgumentError(const std::string& message) : Error("argument", message) {}
};

struct ShapeError : Error {
  explicit ShapeError(const std::string& message) : Error("shape", message) {}
};

struct TypeError : Error {
  explicit TypeError(const std::string& message) : Error("type", message) {}
};

struct DeviceError : Error {
  explicit DeviceError(const std::string& message) : Error("device", message) {}
};

// The device would not build or start a kernel. A smaller variant of it may still work.
struct KernelRefused : DeviceError {
  using DeviceError::DeviceError;
};

// It allows this kernel only work-groups of `limit`.
struct GroupTooLarge : KernelRefused {
  GroupTooLarge(const std::string& message, int device, std::int64_t limit)
      : KernelRefused(message), device(device), limit(limit) {}
  int device;
  std::int64_t limit;
};

struct MemoryError : Error {
  explicit MemoryError(const std::string& message, Figures figures = {})
      : Error("memory", message, std::move(figures)) {}
};

// The driver had less memory than the budget promised. A lower budget may still work.
struct DriverShortage : MemoryError {
  using MemoryError::MemoryError;
};

// A file cannot be read or written, or is no longer what it was.
struct FileError : Error {
  explicit FileError(const std::string& message) : Error("file", message) {}
};

// An object's values no longer exist anywhere.
struct LostError : Error {
  explicit LostError(const std::string& message) : Error("lost", message) {}
};

struct Warning {
  std::string message;
  bool is_late;  // it was caused by an earlier operation
};

// Warnings wait until the operation is over, because R's handlers may jump out of it.
void warn(std::string message, bool is_late = false);
std::vector<Warning> take_warnings();

}  // namespace gpumat
