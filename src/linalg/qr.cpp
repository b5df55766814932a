#include "linalg/qr.h"

#include <cmath>
#include <numeric>

#include "linalg/qr_panel.h"
#include "linalg/reflectors.h"
#include "linalg/scaling.h"

namespace gpumat {
namespace {

// Between these lengths, no column's squares leave the range of a float, nor does what is left of
// the column matter once they do.
constexpr double kLeastSafeLength = 0x1p-20, kGreatestSafeLength = 0x1p40;

std::vector<double> column_lengths(const Work& x) {
  std::vector<double> lengths = reduced("sum", "square", x, Along::cols);
  for (double& length : lengths) length = std::sqrt(length);
  return lengths;
}

class Factorisation {
 public:
  Factorisation(const Work& a, std::vector<double> lengths, double tolerance)
      : a_(a),
        steps_(std::min(a.rows(), a.cols())),
        leading_(a.placement(), steps_, 1),
        least_lengths_(std::move(lengths)),
        columns_(a.cols()),
        accepted_(tolerance > 0 ? a.cols() : 0) {
    std::iota(columns_.begin(), columns_.end(), 0);
    for (double& length : least_lengths_) length = tolerance * (length > 0 ? length : 1);
  }

  QrSummary run() {
    const Index untested = a_.cols() - accepted_;
    Progress progress("factoring", steps_);
    for (Index first = 0, careful_until = 0; first < steps_;) {
      // The last row has no reflector, which only the careful way knows.
      const Index wide = std::min(kGramPanelWidth, std::min(steps_, a_.rows() - 1) - first);
      Index done = 0;
      if (first < careful_until || wide == 0) {
        done = advance_carefully(first, std::min(kHouseholderPanelWidth, steps_ - first));
      } else if (advance_quickly(first, wide)) {
        done = wide;
      } else {
        careful_until = first + wide;
      }
      progress.step(done);
      first += done;
    }
    QrSummary summary{leading_.values(), columns_,
                      static_cast<int>(std::min(steps_, accepted_ + untested))};
    summary.leading.resize(a_.cols());
    for (int& column : summary.columns) column++;
    return summary;
  }

 private:
  // Does nothing, and says so, if the panel is ill conditioned or has a negligible column.
  bool advance_quickly(Index first, Index width) {
    const Work panel = a_.from(first, first).cols_from(0, width);
    const std::optional<GramPanel> factors = GramPanel::of(panel);
    if (!factors) return false;
    for (Index k = 0; k < std::min(width, accepted_ - first); k++) {
      if (is_negligible(first + k, factors->lengths()[k])) return false;
    }
    factors->store(panel, leading_.rows_from(first, width));
    reflect_rest(first, width);
    return true;
  }

  // Factors a panel in the hope that it has no negligible column, and otherwise only up to that
  // one. Gives how many columns it did.
  Index advance_carefully(Index first, Index width) {
    const Work panel = a_.from(first, first).cols_from(0, width);
    const Index tested = std::clamp<Index>(accepted_ - first, 0, width);
    const Work backup = tested > 0 ? Work::copy_of(panel.array(), panel.placement()) : panel;
    factor_by_householder(panel, leading_.rows_from(first, width));
    Index good = 0;
    if (tested > 0) {
      const std::vector<double> diagonal = panel.diagonal().values();
      while (good < tested && !is_negligible(first + good, diagonal[good])) good++;
    }
    const Index done = good < tested ? good : width;
    if (done < width) panel.from(0, done).assign(backup.from(0, done));
    reflect_rest(first, done);
    if (done < width) reject_from(first + done);
    return done;
  }

  void reflect_rest(Index first, Index count) const {
    Reflectors{a_.from(first, first).cols_from(0, count), leading_.rows_from(first, count)}
        .apply_to(a_.from(first, first + count), true);
  }

  bool is_negligible(Index position, double length) const {
    return std::abs(length) < least_lengths_[columns_[position]];
  }

  // Moves that column to the end. Lengths only shrink, so every later one that is negligible
  // already goes too, unless the rows would run out before its turn.
  void reject_from(Index first) {
    const std::vector<double> lengths = column_lengths(a_.from(first, first));
    std::vector<Index> order;
    std::vector<Index> rejected;
    for (Index position = first; position < a_.cols(); position++) {
      const bool is_reached = first + static_cast<Index>(order.size()) < steps_;
      const bool goes = position == first || position >= accepted_ ||
                        (is_reached && is_negligible(position, lengths[position - first]));
      (goes ? rejected : order).push_back(position);
    }
    accepted_ = first + static_cast<Index>(order.size());
    std::sort(rejected.begin(), rejected.end(),
              [&](Index i, Index j) { return columns_[i] < columns_[j]; });
    order.insert(order.end(), rejected.begin(), rejected.end());

    const std::vector<int> before = columns_;
    for (std::size_t i = 0; i < order.size(); i++) columns_[first + i] = before[order[i]];
    a_.from(0, first).assign(a_.columns_at(std::move(order)));
  }

  const Work a_;
  const Index steps_;
  const Work leading_;
  std::vector<double> least_lengths_;  // by original column
  std::vector<int> columns_;
  Index accepted_;  // the columns from here on are rejected, and are not tested again
};

}  // namespace

QrSummary factor_qr(const Work& a, double tolerance) {
  const OpScope scope("qr");
  std::vector<double> lengths = column_lengths(a);
  if (std::all_of(lengths.begin(), lengths.end(), [](double length) {
        return length >= kLeastSafeLength && length <= kGreatestSafeLength;
      })) {
    return Factorisation(a, std::move(lengths), tolerance).run();
  }
  // Scaling a column changes no reflector.
  std::vector<double> factors = reduced("max", "abs", a, Along::cols);
  for (double& factor : factors) factor = normalising_factor(factor, a.array().type());
  a.scale_columns(factors);
  QrSummary summary = Factorisation(a, column_lengths(a), tolerance).run();
  std::vector<double> inverses;
  for (const int column : summary.columns) inverses.push_back(1 / factors[column - 1]);
  a.scale_columns(inverses, true);
  return summary;
}

}  // namespace gpumat
