#include "blas/product.h"

#include <array>

#include "blas/engine.h"
#include "blas/out_of_core.h"
#include "core/error.h"
#include "core/profiler.h"
#include "fuse/convert.h"
#include "memory/footprint.h"

namespace gpumat {
namespace {

// Tuning times large products, and says little of those that are narrower or shallower than this.
constexpr Index kLeastTunedSide = 256;
constexpr Index kLeastTunedDepth = 1024;

std::array<const Engine*, 4> all_engines() {
  return {&tensor_engine(), &host_engine(), &clblast_engine(), &tiled_engine()};
}

std::string_view routine_name(const Array& a, const Array& b) {
  if (a.rows() == 1 && b.cols() == 1) return "dot";
  if (a.rows() == 1 || b.cols() == 1) return "gemv";
  return b.same_view_as(a.transposed()) ? "syrk" : "gemm";
}

void check_runs(std::string_view engine, const DeviceInfo& device) {
  std::string choices = "\"auto\"";
  for (const std::string_view name : engines_for(device)) {
    if (name == engine) return;
    choices += text(", \"", name, "\"");
  }
  throw ArgumentError(text(device.name, " has no engine \"", engine,
                           "\". Set options(gpumat.engine =) to one of ", choices, "."));
}

// A row times a matrix is the transposed matrix times a column.
Product as_gemv(const Product& p) {
  if (p.n() == 1) return p;
  return {p.b.transposed(),
          p.a.transposed(),
          p.c.transposed(),
          p.b_memory,
          p.a_memory,
          p.c_memory,
          false};
}

std::string_view tuned_engine(const Product& product) {
  if (std::min(product.m(), product.n()) < kLeastTunedSide || product.k() < kLeastTunedDepth) {
    return "";
  }
  return product.device().tuning().products(product.type()).engine;
}

void run(const Product& product, std::string_view routine, std::string_view forced) {
  const bool is_gemv = (product.m() == 1 || product.n() == 1) && !product.subtracts;
  const auto takes_it = [&](const Engine* engine) {
    const OpScope scope(routine, engine->name());
    return is_gemv ? engine->gemv(as_gemv(product)) : engine->gemm(product);
  };
  const std::string_view first = forced.empty() ? tuned_engine(product) : forced;
  for (const Engine* engine : all_engines()) {
    if (engine->name() == first && takes_it(engine)) return;
  }
  for (const Engine* engine : all_engines()) {
    const bool is_next = forced.empty() && engine->name() != first &&
                         engine->is_fastest_for(product) &&
                         engine->runs_on(product.device().info());
    if ((is_next || engine == &tiled_engine()) && takes_it(engine)) return;
  }
}

Array in_type(const Array& x, DType type) {
  return x.type() == type ? x : converted(x, {x.device(), type, Home::device});
}

Array multiply_on_device(const Array& a, const Array& b, const Placement& where,
                         std::string_view engine) {
  const bool symmetric = b.same_view_as(a.transposed());
  Array c = uninitialised(where, a.rows(), b.cols());
  const Array left = in_type(a, where.type);
  const Pin left_pin(left.buffer);
  const Array right = symmetric ? left.transposed() : in_type(b, where.type);
  const Pin right_pin(right.buffer);
  const Pin c_pin(c.buffer);
  run({left, right, c, left_pin.memory(), right_pin.memory(), c_pin.memory(), symmetric},
      routine_name(a, b), engine);
  return c;
}

bool fits(const Array& a, const Array& b, const Placement& where) {
  Footprint footprint(where.device);
  for (const Array* operand : {&a, &b}) {
    if (operand->type() == where.type) {
      footprint.add(*operand->buffer);
    } else if (operand == &a || !b.same_view_as(a.transposed())) {
      footprint.add(operand->size() * size_of(where.type));
    }
  }
  return footprint.add(a.rows() * b.cols() * size_of(where.type)).fits();
}

}  // namespace

std::vector<std::string_view> engines_for(const DeviceInfo& device) {
  std::vector<std::string_view> names;
  for (const Engine* engine : all_engines()) {
    if (engine->runs_on(device)) names.push_back(engine->name());
  }
  return names;
}

void run_on_device(const Product& product) {
  // The host engine cannot map one buffer to read and to write at once.
  const Engine& tensor = tensor_engine();
  const bool use_tensor = tensor.runs_on(product.device().info()) && tensor.is_fastest_for(product);
  run(product, routine_name(product.a, product.b), (use_tensor ? tensor : tiled_engine()).name());
}

Array multiply(const Array& a, const Array& b, const Placement& where, std::string_view engine) {
  if (!engine.empty()) check_runs(engine, where.device.info());
  const OpScope scope(routine_name(a, b));
  if (a.size() == 0 || b.size() == 0) {
    double zero = 0;
    return filled(where, a.rows(), b.cols(), {&zero, DType::float64, Layout::dense(1, 1)});
  }
  where.device.check_works();
  Allocator::of(where.device).check_possible(a.rows(), b.cols(), where.type);
  a.buffer->evaluate();
  b.buffer->evaluate();
  if (fits(a, b, where)) return multiply_on_device(a, b, where, engine);
  return multiply_in_tiles(a, b, where, [&](const Array& left, const Array& right) {
    return multiply_on_device(left, right, where, engine);
  });
}

}  // namespace gpumat
