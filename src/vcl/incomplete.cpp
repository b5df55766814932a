#include "vcl/incomplete.h"

#include <cmath>

#include "core/error.h"
#include "memory/host_room.h"
#include "vcl/viennacl.h"

#include <viennacl/linalg/detail/ilu/ilu0.hpp>
#include <viennacl/linalg/ichol.hpp>

namespace gpumat {
namespace {

template <class T>
std::vector<T> host_values(const Array& x, DType type) {
  reserve_on_host(x.size() * size_of(type));
  std::vector<T> values(x.size());
  to_host(x, {values.data(), type, Layout::dense(x.size(), 1)});
  return values;
}

class Factors {
 public:
  Factors(const Csr& a, Incomplete kind)
      : kind_(kind),
        starts_(host_values<unsigned>(a.starts(), DType::integer)),
        columns_(host_values<unsigned>(a.columns(), DType::integer)),
        values_(host_values<double>(a.values, DType::float64)) {
    const PhaseTimer timer(Phase::host, a.values.bytes());
    check_pivots();
    // Only RViennaCL's version can wrap memory on the host, so this is a copy.
    reserve_on_host(static_cast<Index>(values_.size() * (sizeof(double) + sizeof(unsigned))));
    viennacl::compressed_matrix<double> copy{viennacl::context(viennacl::MAIN_MEMORY)};
    copy.set(starts_.data(), columns_.data(), values_.data(), rows(), rows(), values_.size());
    if (kind == Incomplete::lu) {
      viennacl::linalg::precondition(copy, viennacl::linalg::ilu0_tag());
    } else {
      viennacl::linalg::precondition(copy, viennacl::linalg::ichol0_tag());
    }
    viennacl::backend::memory_read(copy.handle(), 0, values_.size() * sizeof(double),
                                   values_.data());
    check_pivots();
  }

  void solve(std::vector<double>& x) const {
    namespace linalg = viennacl::linalg;
    using linalg::host_based::detail::csr_inplace_solve;
    using linalg::host_based::detail::csr_trans_inplace_solve;
    const PhaseTimer timer(Phase::host);
    if (kind_ == Incomplete::lu) {
      csr_inplace_solve<double>(starts_, columns_, values_, x, rows(), linalg::unit_lower_tag());
    } else {
      csr_trans_inplace_solve<double>(starts_, columns_, values_, x, rows(), linalg::lower_tag());
    }
    csr_inplace_solve<double>(starts_, columns_, values_, x, rows(), linalg::upper_tag());
  }

 private:
  std::size_t rows() const { return starts_.size() - 1; }

  void check_pivots() const {
    for (std::size_t row = 0; row < rows(); row++) {
      const auto end = columns_.begin() + starts_[row + 1];
      const auto found = std::find(columns_.begin() + starts_[row], end, row);
      const double pivot = found == end ? 0 : values_[found - columns_.begin()];
      if (pivot != 0 && std::isfinite(pivot)) continue;
      throw Error("numeric", text("The incomplete factorisation has no usable pivot in row ",
                                  row + 1, ". Try another preconditioner."));
    }
  }

  Incomplete kind_;
  std::vector<unsigned> starts_, columns_;
  std::vector<double> values_;
};

}  // namespace

Operator incomplete_inverse(const Csr& a, Incomplete kind) {
  const char* name = kind == Incomplete::lu ? "ilu0" : "ichol0";
  const OpScope scope(name, "ViennaCL");
  return [name, factors = std::make_shared<Factors>(a, kind)](const Work& y, const Work& x) {
    const OpScope solving(name, "ViennaCL");
    std::vector<double> values = x.values();
    factors->solve(values);
    y.device().transfers().upload({values.data(), DType::float64, Layout::dense(y.rows(), 1)},
                                  y.memory(), y.array().type());
  };
}

}  // namespace gpumat
