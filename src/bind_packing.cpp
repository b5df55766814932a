// Symmetric matrices on their way from a cluster's workers. Only the upper triangle travels, and
// as raw bytes, which R sends without converting them.

#include <Rcpp/Lightest>
#include <algorithm>

// [[Rcpp::export(rng = false)]]
Rcpp::RawVector cpp_pack_symmetric(const Rcpp::NumericMatrix& x) {
  const R_xlen_t n = x.ncol();
  Rcpp::RawVector bytes(Rcpp::no_init(n * (n + 1) / 2 * R_xlen_t{sizeof(double)}));
  auto* to = reinterpret_cast<double*>(bytes.begin());
  for (R_xlen_t col = 0; col < n; col++) to = std::copy_n(x.begin() + col * n, col + 1, to);
  return bytes;
}

// The sum of packed n x n matrices.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_sum_packed(const Rcpp::List& packed, int n) {
  Rcpp::NumericMatrix sum(n, n);
  for (const Rcpp::RawVector bytes : packed) {
    if (bytes.size() != R_xlen_t{n} * (n + 1) / 2 * R_xlen_t{sizeof(double)}) {
      Rcpp::stop("A worker sent a matrix of another size.");
    }
    const auto* from = reinterpret_cast<const double*>(bytes.begin());
    for (int col = 0; col < n; col++) {
      for (int row = 0; row <= col; row++) sum(row, col) += *from++;
    }
  }
  for (int col = 0; col < n; col++) {
    for (int row = col + 1; row < n; row++) sum(row, col) = sum(col, row);
  }
  return sum;
}
