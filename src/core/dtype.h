#pragma once

// The element types, and the one rule by which they combine. R asks it through bind_types.cpp.

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace gpumat {

// A row of kDTypes. The order means nothing else.
enum class DType : std::uint8_t { logical, integer, float32, float64, complex64, complex128 };

// Each kind can hold the values of those before it.
enum class Kind : std::uint8_t { logical, integer, real, complex };

struct DTypeInfo {
  std::string_view name;
  std::string_view cl_name;
  Kind kind;
  int bytes;
  DType real;  // the type of a real function of it, such as its square root
  DType part;  // of its real part
  DType complex;
};

// Logicals are 32-bit, as in R, so that both integer types move without conversion.
inline constexpr std::array<DTypeInfo, 6> kDTypes{{
    {"logical", "int", Kind::logical, 4, DType::float64, DType::logical, DType::complex128},
    {"integer", "int", Kind::integer, 4, DType::float64, DType::integer, DType::complex128},
    {"float", "float", Kind::real, 4, DType::float32, DType::float32, DType::complex64},
    {"double", "double", Kind::real, 8, DType::float64, DType::float64, DType::complex128},
    {"fcomplex", "float2", Kind::complex, 8, DType::complex64, DType::float32, DType::complex64},
    {"dcomplex", "double2", Kind::complex, 16, DType::complex128, DType::float64,
     DType::complex128},
}};

// Room for a cell of any type.
using AnyCell = std::array<std::uint64_t, 2>;

constexpr const DTypeInfo& info(DType type) { return kDTypes[static_cast<std::size_t>(type)]; }
constexpr std::string_view name(DType type) { return info(type).name; }
constexpr std::string_view cl_name(DType type) { return info(type).cl_name; }
constexpr int size_of(DType type) { return info(type).bytes; }
constexpr DType real_type(DType type) { return info(type).real; }
constexpr bool is_floating(DType type) { return info(type).kind >= Kind::real; }
constexpr bool is_complex(DType type) { return info(type).kind == Kind::complex; }
constexpr DType part_type(DType type) { return info(type).part; }
constexpr DType complex_type(DType type) { return info(type).complex; }

// The greater kind, and within a kind the wider type. Complex numbers' parts promote as reals do.
constexpr DType promote(DType a, DType b) {
  if (is_complex(a) || is_complex(b)) return complex_type(promote(part_type(a), part_type(b)));
  if (info(a).kind != info(b).kind) return info(a).kind > info(b).kind ? a : b;
  return size_of(a) >= size_of(b) ? a : b;
}

// Of device data with base R's. R has no floats, so its doubles do not widen one.
constexpr DType promote_with_base(DType device, DType base) {
  if (is_complex(base)) return complex_type(device);
  return info(base).kind > info(device).kind ? base : device;
}

}  // namespace gpumat
