#pragma once

// Two ways to factor a panel of a QR decomposition. Both leave it in LINPACK's storage, with the
// first element of each reflector in the column `leading`.

#include <optional>

#include "work/work.h"

namespace gpumat {

inline constexpr Index kHouseholderPanelWidth = 32;
inline constexpr Index kGramPanelWidth = 256;

// For any panel, at a launch for each column.
void factor_by_householder(const Work& panel, const Work& leading);

// Q and R from two rounds of the Cholesky factor of the columns' products, in a few launches
// (Fukaya, Nakatsukasa, Yanagisawa and Yamamoto, 2014).
class GramPanel {
 public:
  // For more rows than columns. Nothing if they are too ill conditioned for Q to be orthogonal.
  static std::optional<GramPanel> of(const Work& panel);

  // The diagonal of R.
  const std::vector<double>& lengths() const { return lengths_; }

  // Uses Q up.
  void store(const Work& panel, const Work& leading) const;

 private:
  GramPanel(Work q, Work second, Work r, std::vector<double> lengths)
      : q_(std::move(q)),
        second_(std::move(second)),
        r_(std::move(r)),
        lengths_(std::move(lengths)) {}

  // Q is q_, of the first round, times the inverse of the second round's factor.
  Work q_, second_, r_;
  std::vector<double> lengths_;
};

}  // namespace gpumat
