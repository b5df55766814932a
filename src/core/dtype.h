#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace gpumat {

// In promotion order.
enum class DType : std::uint8_t { logical, integer, float32, float64 };

struct DTypeInfo {
  std::string_view name;
  std::string_view cl_name;
  int bytes;
};

// Logicals are 32-bit, as in R, so that both integer types move without conversion.
inline constexpr std::array<DTypeInfo, 4> kDTypes{{
    {"logical", "int", 4},
    {"integer", "int", 4},
    {"float", "float", 4},
    {"double", "double", 8},
}};

constexpr const DTypeInfo& info(DType type) { return kDTypes[static_cast<std::size_t>(type)]; }
constexpr std::string_view name(DType type) { return info(type).name; }
constexpr std::string_view cl_name(DType type) { return info(type).cl_name; }
constexpr int size_of(DType type) { return info(type).bytes; }
constexpr bool is_floating(DType type) { return type >= DType::float32; }
constexpr DType promote(DType a, DType b) { return std::max(a, b); }

}  // namespace gpumat
