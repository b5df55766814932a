#include "blas/product.h"

#include <array>

#include "blas/engine.h"
#include "core/error.h"
#include "core/profiler.h"
#include "fuse/convert.h"

namespace gpumat {
namespace {

std::array<const Engine*, 3> all_engines() {
  return {&tensor_engine(), &host_engine(), &tiled_engine()};
}

std::string_view routine_name(Index m, Index n, bool symmetric) {
  if (m == 1 && n == 1) return "dot";
  if (m == 1 || n == 1) return "gemv";
  return symmetric ? "syrk" : "gemm";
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

void run(const Product& product, std::string_view routine, std::string_view forced) {
  const bool is_gemv = product.m() == 1 || product.n() == 1;
  for (const Engine* engine : all_engines()) {
    const bool wanted =
        forced.empty() ? engine->runs_on(product.device().info()) && engine->is_fastest_for(product)
                       : engine->name() == forced;
    if (!wanted && engine != &tiled_engine()) continue;
    const OpScope scope(routine, engine->name());
    if (is_gemv ? engine->gemv(as_gemv(product)) : engine->gemm(product)) return;
  }
}

Array in_type(const Array& x, DType type) {
  return x.type() == type ? x : converted(x, {x.device(), type, Home::device});
}

}  // namespace

std::vector<std::string_view> engines_for(const DeviceInfo& device) {
  std::vector<std::string_view> names;
  for (const Engine* engine : all_engines()) {
    if (engine->runs_on(device)) names.push_back(engine->name());
  }
  return names;
}

Array multiply(const Array& a, const Array& b, const Placement& where, std::string_view engine) {
  if (!engine.empty()) check_runs(engine, where.device.info());
  const bool symmetric = b.same_view_as(a.transposed());
  const std::string_view routine = routine_name(a.rows(), b.cols(), symmetric);
  const OpScope scope(routine);
  if (a.size() == 0 || b.size() == 0) {
    double zero = 0;
    return filled(where, a.rows(), b.cols(), {&zero, DType::float64, Layout::dense(1, 1)});
  }

  Array c = uninitialised(where, a.rows(), b.cols());
  const Array left = in_type(a, where.type);
  const Pin left_pin(left.buffer);
  const Array right = symmetric ? left.transposed() : in_type(b, where.type);
  const Pin right_pin(right.buffer);
  const Pin c_pin(c.buffer);
  run({left, right, c, left_pin.memory(), right_pin.memory(), c_pin.memory(), symmetric}, routine,
      engine);
  return c;
}

}  // namespace gpumat
