#pragma once

#include "work/work.h"

namespace gpumat {

struct QrSummary {
  std::vector<double> leading;  // R's qraux
  std::vector<int> columns;     // R's pivot
  int rank;
};

// Overwrites a dense matrix with its QR factors, as base R's LINPACK routine stores and pivots
// them: a column that has shrunk below `tolerance` of its length moves to the end.
QrSummary factor_qr(const Work& a, double tolerance);

}  // namespace gpumat
