#include "linalg/qr.h"

#include <cmath>
#include <numeric>

#include "fuse/expression.h"
#include "fuse/reduce.h"
#include "index/selection.h"
#include "linalg/reflectors.h"

namespace gpumat {
namespace {

constexpr Index kQrPanelWidth = 32;

// Every work-group reads a note from every other, so there should not be many.
constexpr Index kLeastRowsPerGroup = 64;
constexpr Index kMostGroupsPerUnit = 4;

std::vector<double> column_lengths(const Work& x) {
  const Array& cells = x.array();
  const Array squares = map(find_op("square", 1), {cells}, cells.placement(), x.rows(), x.cols());
  std::vector<double> lengths =
      Work::reading(reduce("sum", squares, Along::cols, false), cells.type()).values();
  for (double& length : lengths) length = std::sqrt(length);
  return lengths;
}

class Factorisation {
 public:
  Factorisation(const Work& a, double tolerance)
      : a_(a),
        steps_(std::min(a.rows(), a.cols())),
        leading_(a.placement(), steps_, 1),
        backup_(a.placement(), a.rows(), std::min(kQrPanelWidth, steps_)),
        least_lengths_(column_lengths(a)),
        columns_(a.cols()),
        accepted_(tolerance > 0 ? a.cols() : 0) {
    std::iota(columns_.begin(), columns_.end(), 0);
    for (double& length : least_lengths_) length = tolerance * (length > 0 ? length : 1);
  }

  QrSummary run() {
    const Index untested = a_.cols() - accepted_;
    Progress progress(steps_);
    for (Index first = 0; first < steps_;) {
      const Index done = advance(first, std::min(kQrPanelWidth, steps_ - first));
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
  // Factors a panel in the hope that it has no negligible column, and otherwise only up to that
  // one. Gives how many columns it did.
  Index advance(Index first, Index width) {
    const Work panel = a_.from(first, first).cols_from(0, width);
    const Work backup = backup_.block({0, 0, panel.rows(), width});
    const Index tested = std::clamp<Index>(accepted_ - first, 0, width);
    if (tested > 0) backup.assign(panel);
    factor_panel(panel, first);
    Index good = 0;
    if (tested > 0) {
      const std::vector<double> diagonal = panel.diagonal().values();
      while (good < tested && !is_negligible(first + good, diagonal[good])) good++;
    }
    const Index done = good < tested ? good : width;
    if (done < width) panel.from(0, done).assign(backup.from(0, done));
    Reflectors{panel.cols_from(0, done), leading_.rows_from(first, done)}.apply_to(
        a_.from(first, first + done), true);
    if (done < width) reject_from(first + done);
    return done;
  }

  void factor_panel(const Work& panel, Index first) {
    Device& device = a_.device();
    const Index threads = device.group_size();
    const Index groups = std::min(ceil_div(panel.rows(), kLeastRowsPerGroup),
                                  kMostGroupsPerUnit * device.info().compute_units);
    const Work notes(a_.placement(), kQrPanelWidth, 2 * (groups + 1));
    cl_kernel kernel =
        a_.kernel("householder", "householder.cl", threads, Defines().set("SIDE", kQrPanelWidth));
    for (cl_int k = -1; k < panel.cols(); k++) {
      device.launch(
          kernel, {threads, groups},
          {a_.memory(), panel.layout().offset, a_.rows(), panel.rows(),
           static_cast<cl_int>(panel.cols()), k, notes.memory(), leading_.memory(), first},
          panel.array().bytes());
    }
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
    for (std::size_t i = 0; i < order.size(); i++) {
      columns_[first + i] = before[order[i]];
      order[i] *= a_.rows();
    }
    const Work moved = a_.from(0, first);
    const Selection cells{{a_.rows(), 0, 1}, Offsets::from(std::move(order))};
    moved.assign(Work::reading(gather(a_.array().buffer, cells, Home::device), a_.array().type()));
  }

  const Work a_;
  const Index steps_;
  const Work leading_, backup_;
  std::vector<double> least_lengths_;  // by original column
  std::vector<int> columns_;
  Index accepted_;  // the columns from here on are rejected, and are not tested again
};

}  // namespace

QrSummary factor_qr(const Work& a, double tolerance) {
  const OpScope scope("qr");
  return Factorisation(a, tolerance).run();
}

}  // namespace gpumat
