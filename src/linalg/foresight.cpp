#include "linalg/foresight.h"

#include <map>

#include "blas/choice.h"
#include "index/selection.h"
#include "linalg/triangular.h"
#include "work/work.h"

namespace gpumat {
namespace {

using Program = ProgramSpec (*)(const Placement&);

ProgramSpec substitution(const Placement& where) { return substitution_program(where, false); }

// The small products of a factorisation may have another engine than its largest.
constexpr Index kSmallProductSide = 64;

struct Needs {
  std::vector<Program> programs;  // the slowest to build first
  Index halvings;                 // of its side, in its largest product
};

const Needs* needs_of(std::string_view op) {
  static const Needs cholesky{{band_program}, 1};
  static const Needs lu{{substitution, lu_program}, 1};
  static const Needs triangle{{substitution}, 1};
  static const Needs qr{{substitution, band_program, householder_program}, 1};
  static const Needs eigen{{substitution, tridiagonal_program, secular_program}, 1};
  static const Needs svd{
      {substitution, band_program, householder_program, tridiagonal_program, secular_program}, 0};
  static const std::map<std::string_view, const Needs*> by_op{{"backsolve", &triangle},
                                                              {"chol", &cholesky},
                                                              {"chol2inv", &triangle},
                                                              {"determinant", &lu},
                                                              {"eigen", &eigen},
                                                              {"forwardsolve", &triangle},
                                                              {"qr", &qr},
                                                              {"rcond", &lu},
                                                              {"solve", &lu},
                                                              {"svd", &svd}};
  const auto found = by_op.find(op);
  return found == by_op.end() ? nullptr : found->second;
}

}  // namespace

void foresee_factorisation(std::string_view op, const Placement& where, Index rows, Index cols) {
  Programs& programs = where.device.programs();
  const Needs* needs = needs_of(op);
  const Index side = std::min(rows, cols);
  if (needs == nullptr || is_complex(where.type) ||
      !programs.is_first_of(
          text(op, name(where.type), next_power_of_two(side), " ", next_power_of_two(rows)))) {
    return;
  }
  for (const Program program : needs->programs) programs.foresee(program(where));
  // A panel of QR is divided by a triangle from the right.
  if ((op == "qr" || op == "svd") &&
      are_many_sides(where.device, std::max(rows, cols) * (op == "svd" ? 2 : 1))) {
    programs.foresee(substitution_program(where, true));
  }
  foresee_products(where, kSmallProductSide, kSmallProductSide, kSmallProductSide);
  const Index largest = std::max(side >> needs->halvings, kSmallProductSide);
  foresee_products(where, largest, largest, std::max(side, largest));
  // These are quick to build, and so must not hold up a product's kernel.
  programs.foresee(selection_program(where.type));
  programs.foresee(copying_program(where));
}

}  // namespace gpumat
