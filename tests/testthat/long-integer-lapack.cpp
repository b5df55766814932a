// A library with a LAPACK of its own, whose integers have 64 bits and whose names are the usual.
// Its dpotrf takes only a 1 x 1 matrix.

#include <cmath>
#include <cstddef>
#include <cstdint>

extern "C" double dasum_(const std::int64_t* n, const double* x, const std::int64_t* step) {
  double sum = 0;
  for (std::int64_t i = 0; i < *n; i++) sum += std::abs(x[i * *step]);
  return sum;
}

extern "C" void dpotrf_(const char* /*uplo*/, const std::int64_t* n, double* a,
                        const std::int64_t* /*lda*/, std::int64_t* info, std::size_t /*length*/) {
  *a = std::sqrt(*a);
  *info = *n == 1 ? 0 : -2;
}

// Gives the factor and the status.
extern "C" void factor_one(double* cell, double* status) {
  const std::int64_t one = 1;
  std::int64_t info = -1;
  void (*volatile factor)(const char*, const std::int64_t*, double*, const std::int64_t*,
                          std::int64_t*, std::size_t) = dpotrf_;
  factor("U", &one, cell, &one, &info, 1);
  *status = static_cast<double>(info);
}
