#pragma once

// The element types, and the one rule by which they combine. R asks it through bind_types.cpp.

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace gpumat {

// A row of kDTypes. The order means nothing else.
enum class DType : std::uint8_t { logical, integer, float32, float64 };

// Each kind can hold the values of those before it.
enum class Kind : std::uint8_t { logical, integer, real };

struct DTypeInfo {
  std::string_view name;
  std::string_view cl_name;
  Kind kind;
  int bytes;
  DType real;  // the type of a real function of it, such as its square root
};

// Logicals are 32-bit, as in R, so that both integer types move without conversion.
inline constexpr std::array<DTypeInfo, 4> kDTypes{{
    {"logical", "int", Kind::logical, 4, DType::float64},
    {"integer", "int", Kind::integer, 4, DType::float64},
    {"float", "float", Kind::real, 4, DType::float32},
    {"double", "double", Kind::real, 8, DType::float64},
}};

constexpr const DTypeInfo& info(DType type) { return kDTypes[static_cast<std::size_t>(type)]; }
constexpr std::string_view name(DType type) { return info(type).name; }
constexpr std::string_view cl_name(DType type) { return info(type).cl_name; }
constexpr int size_of(DType type) { return info(type).bytes; }
constexpr DType real_type(DType type) { return info(type).real; }
constexpr bool is_floating(DType type) { return info(type).kind >= Kind::real; }

// The greater kind, and within a kind the wider type.
constexpr DType promote(DType a, DType b) {
  if (info(a).kind != info(b).kind) return info(a).kind > info(b).kind ? a : b;
  return size_of(a) >= size_of(b) ? a : b;
}

// Of device data with base R's. R has no floats, so its doubles do not widen one.
constexpr DType promote_with_base(DType device, DType base) {
  return info(base).kind > info(device).kind ? base : device;
}

}  // namespace gpumat
