#include "blas/choice.h"

#include "blas/pinned_product.h"
#include "blas/trial.h"
#include "core/error.h"
#include "core/profiler.h"

namespace gpumat {
namespace {

// Tuning times large products, and says little of those that are narrower or shallower than this.
constexpr Index kLeastTunedSide = 256;
constexpr Index kLeastTunedDepth = 1024;

struct Request {
  const Product& product;
  std::string_view forced;
  bool only_native;
};

bool is_tuned_for(const Engine& engine, const Product& product) {
  return std::min(product.m(), product.n()) >= kLeastTunedSide && product.k() >= kLeastTunedDepth &&
         product.device().tuning().products(product.type()).engine == engine.name();
}

// Offers the product to engines in turn, and gives the one that takes it. An engine that is not
// native has measured itself against the tuned one, and so comes before it.
template <class Takes>
const Engine& offer(const Request& request, const Takes& takes) {
  const Product& product = request.product;
  const Engine* taker = nullptr;
  std::vector<const Engine*> declined;
  const auto offer_if = [&](const auto& is_due) {
    for (const Engine* engine : all_engines()) {
      if (taker != nullptr || (request.only_native && !engine->is_native()) ||
          std::count(declined.begin(), declined.end(), engine) > 0 || !is_due(*engine) ||
          !engine->runs_on(product.device().info()) || !engine->accepts(product)) {
        continue;
      }
      if (takes(*engine)) {
        taker = engine;
      } else {
        declined.push_back(engine);
      }
    }
  };
  if (request.forced.empty()) {
    offer_if([&](const Engine& one) { return !one.is_native() && one.is_fastest_for(product); });
    offer_if([&](const Engine& one) { return is_tuned_for(one, product); });
    offer_if([&](const Engine& one) { return one.is_native() && one.is_fastest_for(product); });
  } else {
    offer_if([&](const Engine& one) { return one.name() == request.forced; });
  }
  offer_if([](const Engine& one) { return &one == &tiled_engine(); });
  return taker != nullptr ? *taker : tiled_engine();
}

void run_request(const Request& request) {
  const Product& product = request.product;
  offer(request, [&](const Engine& engine) {
    const OpScope scope(routine_name(product.a, product.b), engine.name());
    if (!product.is_mixed() || !engine.is_native()) return engine.multiply(product);
    return engine.multiply(PinnedProduct(product, Operands::converted).get());
  });
}

bool takes_anything(const Engine& /*engine*/) { return true; }

}  // namespace

const std::vector<const Engine*>& all_engines() {
  static const std::vector<const Engine*> engines{
      &residue_engine(), &tensor_engine(), &host_engine(), &clblast_engine(), &tiled_engine()};
  return engines;
}

const Engine& engine_named(std::string_view name, const DeviceInfo& device) {
  for (const Engine* engine : all_engines()) {
    if (engine->name() == name && engine->runs_on(device)) return *engine;
  }
  std::string choices = "\"auto\"";
  for (const Engine* engine : all_engines()) {
    if (engine->runs_on(device)) choices += text(", \"", engine->name(), "\"");
  }
  throw ArgumentError(text(device.name, " has no engine \"", name,
                           "\". Set options(gpumat.engine =) to one of ", choices, "."));
}

const Engine& first_choice(const Product& product, std::string_view forced) {
  return offer({product, forced, false}, takes_anything);
}

const Engine& first_native_choice(const Product& product) {
  return offer({product, "", true}, takes_anything);
}

void run_product(const Product& product, std::string_view forced) {
  run_request({product, forced, false});
}

void run_natively(const Product& product) { run_request({product, "", true}); }

void foresee_products(const Placement& where, Index m, Index k, Index n) {
  const auto stored = [&](Index rows, Index cols, bool is_transposed) {
    return is_transposed ? uninitialised(where, cols, rows).transposed()
                         : uninitialised(where, rows, cols);
  };
  for (const bool a_is_transposed : {false, true}) {
    for (const bool b_is_transposed : {false, true}) {
      Product product{stored(m, k, a_is_transposed), stored(k, n, b_is_transposed),
                      uninitialised(where, m, n)};
      product.beta = 1;
      first_native_choice(product).foresee(product);
      if (!is_on_trial(product)) first_choice(product, "").foresee(product);
    }
  }
}

std::string_view routine_name(const Array& a, const Array& b) {
  if (a.rows() == 1 && b.cols() == 1) return "dot";
  if (a.rows() == 1 || b.cols() == 1) return "gemv";
  return b.same_view_as(a.transposed()) ? "syrk" : "gemm";
}

}  // namespace gpumat
