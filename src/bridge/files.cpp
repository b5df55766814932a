#include "bridge/files.h"

#include "bridge/fields.h"
#include "bridge/vectors.h"
#include "file/reading.h"

namespace gpumat {
namespace {

std::optional<Array> table_in(SEXP location, const Stored& stored, Device& device) {
  SEXP table = field(location, "table");
  if (Rf_isNull(table)) return std::nullopt;
  if (!Rf_isNumeric(table) || XLENGTH(table) != Index{1} << stored.code_bits) {
    refuse_damaged("table");
  }
  return adopted({device, device.supported(stored.type), Home::host}, borrow(table), type_of(table),
                 Layout::dense(XLENGTH(table), 1));
}

}  // namespace

Array file_matrix(SEXP location, Device& device) {
  if (TYPEOF(location) != VECSXP || text_field(location, "path").empty()) refuse_damaged("file");
  const std::vector<Index> extents = counts_field(location, "extents", 2, 2);
  const std::vector<Index> stamp = counts_field(location, "stamp", 3, 3);
  const Index bits = counts_field(location, "bits", 1, 1)[0];
  if (bits != 0 && bits != 2 && bits != 8 && bits != 16) refuse_damaged("bits");
  // No cell takes less than two bits of the file.
  if (std::max(extents[0], extents[1]) > INT_MAX || extents[0] * extents[1] > 4 * stamp[0]) {
    refuse_damaged("extents");
  }
  Stored stored{bytes_of_file(path_of(field(location, "path")), {stamp[0], stamp[1], stamp[2]}),
                counts_field(location, "offset", 1, 1)[0],
                extents[0],
                extents[1],
                type_field(location),
                static_cast<int>(bits)};
  stored.table = table_in(location, stored, device);
  stored.description = Rcpp::RObject(location);
  return stored_matrix(stored, device);
}

SEXP location_of(const Buffer& buffer) {
  const std::any* description = description_of(buffer);
  return description != nullptr ? SEXP{std::any_cast<Rcpp::RObject>(*description)} : R_NilValue;
}

}  // namespace gpumat
