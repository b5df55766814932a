// Making objects, asking about them and reading them back.

#include "core/profiler.h"
#include "r_objects.h"
#include "r_session.h"
#include "r_vectors.h"

using namespace gpumat;

namespace {

Placement placement(const std::string& type, const std::string& family, int context) {
  Device& device = device_of_context(context);
  return {device, device.supported(parse_type(type)), family == "gpu" ? Home::host : Home::device};
}

// `extents` is a vector's length, or a matrix's dimensions.
Layout layout_from(const std::vector<double>& extents) {
  return Layout::dense(static_cast<Index>(extents.at(0)),
                       extents.size() == 2 ? static_cast<Index>(extents[1]) : 1);
}

Rank rank_from(const std::vector<double>& extents) {
  return extents.size() == 2 ? Rank::matrix : Rank::vector;
}

}  // namespace

// `data` has a value for each cell, or one for all of them.
// [[Rcpp::export(rng = false)]]
SEXP cpp_construct(SEXP data, const std::vector<double>& extents, const std::string& type,
                   const std::string& family, int context) {
  return guarded([&] {
    const OpScope scope("construct");
    const Placement where = placement(type, family, context);
    const Layout layout = layout_from(extents);
    const Array x = is_object(data)
                        ? reshaped(converted(array_of(data), where), layout.rows, layout.cols)
                    : Rf_xlength(data) == 1 && (layout.rows != 1 || layout.cols != 1)
                        ? filled(where, layout.rows, layout.cols, view_of(data))
                        : from_host(where, borrow(data), type_of(data), layout);
    return new_object(x, rank_from(extents));
  });
}

// The values alone, without attributes other than `attributes`.
// [[Rcpp::export(rng = false)]]
SEXP cpp_download(SEXP object, const Rcpp::List& attributes) {
  return guarded([&] {
    const OpScope scope("read");
    const Array x = array_of(object);
    Rcpp::RObject values = allocate_vector(x.type(), x.size());
    HostView target = view_of(values);
    target.layout = Layout::dense(x.rows(), x.cols());
    to_host(x, target);
    SEXP names = Rf_getAttrib(attributes, R_NamesSymbol);
    for (R_xlen_t i = 0; i < attributes.size(); i++) {
      values.attr(CHAR(STRING_ELT(names, i))) = attributes[i];
    }
    return values;
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_dim(SEXP object) {
  return guarded([&] {
    const Array x = array_of(object);
    return Rcpp::IntegerVector::create(x.rows(), x.cols());
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_length(SEXP object) {
  return guarded([&] {
    const Index size = array_of(object).size();
    return size <= INT_MAX ? Rcpp::wrap(static_cast<int>(size))
                           : Rcpp::wrap(static_cast<double>(size));
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_type(SEXP object) {
  return guarded([&] { return std::string(name(array_of(object).type())); });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_transpose(SEXP object) {
  return guarded([&] { return new_object(array_of(object).transposed(), Rank::matrix); });
}

// A view of the cells from `corner` on, counted from 0.
// [[Rcpp::export(rng = false)]]
SEXP cpp_block(SEXP object, const std::vector<double>& corner, const std::vector<double>& extents) {
  return guarded([&] {
    const Array x = array_of(object);
    const Layout block = layout_from(extents);
    const auto row = static_cast<Index>(corner.at(0));
    const auto col = static_cast<Index>(corner.size() == 2 ? corner[1] : 0);
    if (std::min(row, col) < 0 || row + block.rows > x.rows() || col + block.cols > x.cols()) {
      throw ShapeError(text("The block does not lie within ", x.rows(), " x ", x.cols(), "."));
    }
    return new_object(x.block(row, col, block.rows, block.cols), rank_from(extents));
  });
}
