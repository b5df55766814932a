#include "blas/product.h"

#include "array/streaming.h"
#include "blas/choice.h"
#include "blas/out_of_core.h"
#include "blas/pinned_product.h"
#include "core/profiler.h"
#include "memory/footprint.h"

namespace gpumat {
namespace {

// Before anything is pinned.
Product outline(const Array& a, const Array& b, const Placement& where) {
  return {a, b, uninitialised(where, a.rows(), b.cols())};
}

Product in_tiles(Product product) {
  product.is_in_tiles = true;
  return product;
}

bool fits(const Product& product, Operands operands, Index scratch = 0) {
  Footprint footprint(product.device());
  for (const Array* operand : {&product.a, &product.b}) {
    if (operand->type() == product.type() || operand->buffer->recipe() != nullptr ||
        operands == Operands::as_stored) {
      footprint.add(*operand->buffer);
    } else if (operand == &product.a || !product.symmetric) {
      footprint.add(operand->size() * size_of(product.type()));
    }
  }
  return footprint.add(product.c.bytes()).add(scratch).fits();
}

bool runs_as_stored(const Product& product, std::string_view engine) {
  if (!product.is_mixed()) return false;
  const Engine& first = first_choice(product, engine);
  return !first.is_native() && fits(product, Operands::as_stored, first.scratch(product));
}

Array run_in_core(const Product& outline, Operands operands, std::string_view engine) {
  run_product(PinnedProduct(outline, operands).get(), engine);
  return outline.c;
}

}  // namespace

Array multiply(const Array& a, const Array& b, const Placement& where, std::string_view engine) {
  if (!engine.empty()) engine_named(engine, where.device.info());
  const OpScope scope(routine_name(a, b));
  if (a.size() == 0 || b.size() == 0) {
    double zero = 0;
    return filled(where, a.rows(), b.cols(), {&zero, DType::float64, Layout::dense(1, 1)});
  }
  if (is_complex(where.type)) return multiply_complex(a, b, where, engine);
  const Product stored = outline(a, b, where);
  evaluate_unless_streamed(a);
  evaluate_unless_streamed(b);
  if (runs_as_stored(stored, engine)) return run_in_core(stored, Operands::as_stored, engine);
  if (fits(stored, Operands::converted)) return run_in_core(stored, Operands::converted, engine);
  const Index scratch = first_choice(stored, engine).scratch(in_tiles(stored));
  return multiply_in_tiles(a, b, where, scratch, [&](const Array& left, const Array& right) {
    return run_in_core(in_tiles(outline(left, right, where)), Operands::as_stored, engine);
  });
}

}  // namespace gpumat
