#include "linalg/merges.h"

#include <cmath>
#include <numeric>

#include "core/profiler.h"
#include "linalg/foresight.h"
#include "linalg/scaling.h"

namespace gpumat {
namespace {

using Values = std::vector<double>;

// The columns of the tables of secular.cl.
enum Given : std::uint8_t {
  kFirst,
  kSize,
  kKept,
  kTurns,
  kPole,
  kWeight,
  kTop,
  kBottom,
  kPlace,
  kOne,
  kOther,
  kCosine,
  kSine,
  kGivenColumns
};
enum Found : std::uint8_t { kRoot, kNewTop, kNewBottom, kReadColumns, kFoundColumns = 7 };

// There are only as many work-items as rows, so small groups spread them over more compute units.
constexpr Index kRowsPerGroup = 32;
constexpr double kOperationsPerPair = 200;

Index secular_threads(const Device& device) { return std::min(kRowsPerGroup, device.group_size()); }

struct Rotation {
  Index one, other;
  double cosine, sine;

  void apply_to(Values& row) const {
    const double first = row[one];
    row[one] = cosine * first + sine * row[other];
    row[other] = cosine * row[other] - sine * first;
  }
};

Values joined(Values a, const Values& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

// In the basis of its halves' vectors, a part is diag(d) + z z'.
class Merge {
 public:
  Merge(const Part& upper, const Part& lower, double coupling, DType type)
      : first_(upper.first),
        size_(upper.size + lower.size),
        d_(joined(upper.values, lower.values)),
        z_(joined(upper.bottom_row, lower.top_row)),
        top_(joined(upper.top_row, Values(lower.size))),
        bottom_(joined(Values(upper.size), lower.bottom_row)) {
    const auto [least, greatest] = std::minmax_element(d_.begin(), d_.end());
    const double largest = std::max({-*least, *greatest, std::abs(coupling)});
    factor_ = normalising_factor(largest, DType::float64);
    const double weight = std::sqrt(std::abs(coupling) * factor_);
    for (double& pole : d_) pole *= factor_;
    for (Index i = 0; i < size_; i++) z_[i] *= i >= upper.size && coupling < 0 ? -weight : weight;
    deflate(2 * epsilon_of(type) * largest * factor_, weight);
  }

  void write(Values& given, Index n) const {
    const auto put = [&](Given column, Index row, auto value) {
      given[column * n + first_ + row] = static_cast<double>(value);
    };
    const auto turns = static_cast<Index>(rotations_.size());
    for (Index row = 0; row < size_; row++) {
      const Index place = places_[row];
      put(kFirst, row, first_);
      put(kPole, row, d_[place]);
      put(kWeight, row, z_[place]);
      put(kTop, row, top_[place]);
      put(kBottom, row, bottom_[place]);
      put(kPlace, row, place);
    }
    for (Index row = 0; row < turns; row++) {
      put(kOne, row, rotations_[row].one);
      put(kOther, row, rotations_[row].other);
      put(kCosine, row, rotations_[row].cosine);
      put(kSine, row, rotations_[row].sine);
    }
    put(kSize, 0, size_);
    put(kKept, 0, kept_);
    put(kTurns, 0, turns);
  }

  Part read(const Values& found, Index n) const {
    Part part{first_, size_, {}, {}, {}};
    for (Index row = 0; row < size_; row++) {
      const auto get = [&](Found column, const Values& deflated) {
        return row < kept_ ? found[column * n + first_ + row] : deflated[places_[row]];
      };
      part.values.push_back(get(kRoot, d_) / factor_);
      part.top_row.push_back(get(kNewTop, top_));
      part.bottom_row.push_back(get(kNewBottom, bottom_));
    }
    return part;
  }

 private:
  // Takes out the coordinates that are eigenvectors already: those with a tiny z, and one of each
  // pair with nearly equal d, once a rotation has given its z to the other.
  void deflate(double tolerance, double weight) {
    std::vector<Index> rising(size_);
    std::vector<Index> solved;
    std::iota(rising.begin(), rising.end(), 0);
    std::stable_sort(rising.begin(), rising.end(), [&](Index i, Index j) { return d_[i] < d_[j]; });
    for (const Index i : rising) {
      if (weight * std::abs(z_[i]) <= tolerance) {
        solved.push_back(i);
        continue;
      }
      if (!places_.empty() && rotate_into(places_.back(), i, tolerance)) {
        solved.push_back(places_.back());
        places_.pop_back();
      }
      places_.push_back(i);
    }
    kept_ = static_cast<Index>(places_.size());
    places_.insert(places_.end(), solved.begin(), solved.end());
  }

  bool rotate_into(Index one, Index other, double tolerance) {
    const double length = std::sqrt(z_[one] * z_[one] + z_[other] * z_[other]);
    const Rotation turn{one, other, z_[other] / length, -z_[one] / length};
    const double gap = d_[other] - d_[one];
    if (std::abs(gap * turn.cosine * turn.sine) > tolerance) return false;
    d_[one] += gap * turn.sine * turn.sine;
    d_[other] -= gap * turn.sine * turn.sine;
    for (Values* row : {&z_, &top_, &bottom_}) turn.apply_to(*row);
    rotations_.push_back(turn);
    return true;
  }

  Index first_, size_, kept_ = 0;
  double factor_ = 1;  // that took the values near 1
  Values d_, z_, top_, bottom_;
  std::vector<Index> places_;  // the coordinates that are kept, by rising d, and then the others
  std::vector<Rotation> rotations_;
};

}  // namespace

ProgramSpec secular_program(const Placement& where) {
  return strided_program("secular.cl", where.type, secular_threads(where.device));
}

std::vector<Part> merge_pairs(const std::vector<Part>& parts, const Values& below,
                              const Placement& where, const Work* mixtures) {
  const auto n = static_cast<Index>(below.size());
  std::vector<Merge> merges;
  Values table(n * kGivenColumns);
  {
    const PhaseTimer timer(Phase::host);
    for (std::size_t i = 1; i < parts.size(); i += 2) {
      merges.emplace_back(parts[i - 1], parts[i], below[parts[i].first - 1], where.type);
      merges.back().write(table, n);
    }
  }
  const Work given = Work::uploaded(std::move(table), where, kGivenColumns);
  const Work found = Work::full(where, n, kFoundColumns, 0);
  const Index threads = secular_threads(where.device);
  const double operations = kOperationsPerPair * static_cast<double>(2 * n * parts[0].size);
  const Grid grid{threads, ceil_div(n, threads), 1,
                  where.device.seconds_at_worst(operations, where.type)};
  std::vector<Argument> arguments = {given.memory(), found.memory(), static_cast<cl_int>(n)};
  const auto launch = [&](const char* name) {
    where.device.launch(given.kernel(name, secular_program(where)), grid, arguments,
                        given.array().bytes());
  };
  for (const char* name : {"find_roots", "fit_weights", "measure_vectors"}) launch(name);
  const Values results = found.cols_from(0, kReadColumns).values();
  if (mixtures != nullptr) {
    arguments.emplace_back(mixtures->memory());
    launch("write_vectors");
  }
  if (!std::all_of(results.begin(), results.end(), [](double x) { return std::isfinite(x); })) {
    refuse_unconverged();
  }
  std::vector<Part> merged;
  merged.reserve(merges.size());
  for (const Merge& merge : merges) merged.push_back(merge.read(results, n));
  return merged;
}

void refuse_unconverged() {
  throw Error("numeric", "The eigenvalues did not converge. Try eigen(x[]) on the host.");
}

}  // namespace gpumat
