// The table of element types, for R.

#include "bridge/session.h"
#include "bridge/vectors.h"

using namespace gpumat;

namespace {

DType promoted(const std::vector<std::string>& names) {
  DType type = DType::logical;
  for (const std::string& name : names) type = promote(type, parse_type(name));
  return type;
}

}  // namespace

// Of device objects and base data that have these types. With `real`, of a real function of them.
// [[Rcpp::export(rng = false)]]
SEXP cpp_common_type(const std::vector<std::string>& device, const std::vector<std::string>& base,
                     bool real) {
  return guarded([&] {
    const DType type = promote_with_base(promoted(device), promoted(base));
    return std::string(name(real ? real_type(type) : type));
  });
}

// [[Rcpp::export(rng = false)]]
bool cpp_is_floating(const std::string& type) { return is_floating(parse_type(type)); }

// [[Rcpp::export(rng = false)]]
std::string cpp_part_type(const std::string& type) {
  return std::string(name(part_type(parse_type(type))));
}

// [[Rcpp::export(rng = false)]]
int cpp_type_bytes(const std::string& type) { return size_of(parse_type(type)); }
