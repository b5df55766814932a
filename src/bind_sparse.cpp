// Sparse matrices, but for their products. Those that may give NULL do so if the budget is short.

#include "bridge/operands.h"
#include "bridge/primitives.h"
#include "bridge/sparse.h"
#include "bridge/vectors.h"
#include "fuse/convert.h"
#include "memory/host_room.h"
#include "sparse/column_sums.h"
#include "sparse/joining.h"
#include "sparse/structure.h"
#include "sparse/times_dense.h"

using namespace gpumat;

// From three device vectors. The first two are checked on the host, and so are best given there.
// [[Rcpp::export(rng = false)]]
SEXP cpp_new_sparse(SEXP starts, SEXP columns, SEXP values, SEXP extents) {
  return primitive("new_sparse", {starts, columns, values}, [&] {
    const Shape shape = Shape::from(extents);
    const Array firsts = array_of(starts);
    const Array places = array_of(columns);
    check_pattern(firsts, places, shape.rows, shape.cols);
    const Placement where{firsts.device(), DType::integer, Home::device};
    return new_sparse(
        make_csr(converted(firsts, where), converted(places, where), shape.cols, array_of(values)));
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_check_sparse(SEXP x) {
  return guarded([&] { check_sparse(x); });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_with_values(SEXP x, SEXP values) {
  return primitive("with_values", {x, values},
                   [&] { return new_sparse(with_values(csr_of(x).pattern, array_of(values))); });
}

// [[Rcpp::export(rng = false)]]
void cpp_forget_pattern(SEXP x) { forget_pattern(x); }

// [[Rcpp::export(rng = false)]]
SEXP cpp_forget_transpose(SEXP x) {
  return guarded([&] { csr_of(x).pattern->transpose.reset(); });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_to_dense(SEXP x) {
  return primitive("to_dense", {x}, [&] { return new_object(to_dense(csr_of(x)), Rank::matrix); });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_to_sparse(SEXP dense) {
  return primitive_if_it_fits("to_sparse", {dense},
                              [&] { return new_sparse(to_sparse(array_of(dense))); });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_sparse_transpose(SEXP x) {
  return primitive_if_it_fits("sparse_transpose", {x},
                              [&] { return new_sparse(transposed(csr_of(x))); });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_drop_zeros(SEXP x) {
  return primitive_if_it_fits("drop_zeros", {x},
                              [&] { return new_sparse(without_zeros(csr_of(x))); });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_on_one_pattern(SEXP x, SEXP y, bool only_shared) {
  return primitive_if_it_fits("on_one_pattern", {x, y}, [&] {
    common_placement({sparse_values(x), sparse_values(y)});
    const auto [first, second] =
        (only_shared ? on_shared_pattern : on_united_pattern)(csr_of(x), csr_of(y));
    const Rcpp::RObject left = new_sparse(first);
    const Rcpp::RObject right = new_sparse(second);
    return Rcpp::List::create(left, right);
  });
}

// `dense` is a matrix, or has a value for each row, or `by_column` for each column.
// [[Rcpp::export(rng = false)]]
SEXP cpp_cells_under(SEXP x, SEXP dense, bool by_column) {
  return primitive_if_it_fits("cells_under", {x, dense}, [&] {
    Array cells = operand_array(dense, common_placement({sparse_values(x), dense}));
    if (by_column)
      cells.layout = {1, cells.rows(), 0, cells.layout.row_stride, cells.layout.offset};
    return new_object(cells_under(csr_of(x), cells), Rank::vector);
  });
}

// `rows` and `columns` are base R's integers, from 0, which R has checked.
// [[Rcpp::export(rng = false)]]
SEXP cpp_sparse_cells(SEXP x, SEXP rows, SEXP columns) {
  return primitive_if_it_fits("sparse_cells", {x, rows, columns}, [&] {
    const Csr a = csr_of(x);
    const Placement where{a.device(), DType::integer, Home::device};
    return new_object(cells_at(a, operand_array(rows, where), operand_array(columns, where)),
                      Rank::vector);
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_sparse_rows(SEXP x, int skipped, int count) {
  return primitive("sparse_rows", {x}, [&] {
    const OpScope scope("rows", "sparse");
    return new_sparse(row_block(csr_of(x), skipped, count));
  });
}

// `parts` is a list of matrices of one type, whose extents R has checked.
// [[Rcpp::export(rng = false)]]
SEXP cpp_sparse_join(SEXP parts, bool are_side_by_side) {
  return primitive("sparse_join", {parts}, [&] {
    const OpScope scope("join", "sparse");
    std::vector<Csr> matrices;
    for (SEXP part : elements_of(parts)) {
      common_placement({sparse_values(VECTOR_ELT(parts, 0)), sparse_values(part)});
      matrices.push_back(csr_of(part));
    }
    return new_sparse((are_side_by_side ? side_by_side : stacked)(matrices));
  });
}

// From 0.
// [[Rcpp::export(rng = false)]]
SEXP cpp_rows_of_entries(SEXP x) {
  return primitive_if_it_fits("rows_of_entries", {x}, [&] {
    const OpScope scope("rows", "sparse");
    const Csr a = csr_of(x);
    return new_object(rows_of_entries(a.starts(), a.entries()), Rank::vector);
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_sparse_sums(SEXP x, int margin) {
  return primitive_if_it_fits("sparse_sums", {x}, [&] {
    const OpScope scope("sum", "sparse");
    const Csr a = csr_of(x);
    const DType type = floating_placement({sparse_values(x)}).type;
    return new_object(margin == 1 ? row_sums(in_type(a, type)) : column_sums(a, type),
                      Rank::vector);
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_reserve_on_host(double bytes) {
  return guarded([&] { reserve_on_host(static_cast<Index>(std::min(bytes, 0x1p62))); });
}
