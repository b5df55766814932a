#include <cmath>

#include "blas/gemm_engine.h"
#include "blas/split_k.h"
#include "core/error.h"

namespace gpumat {
namespace {

constexpr Index kWidestLoadBytes = 16;

constexpr Index kLeastSplitDepth = 128;

constexpr double kLeastLostMicroseconds = 10;

// An operand as the kernels see it: lines of length k.
struct Panel {
  bool along_k;
  Index offset, lead, contiguous;

  explicit Panel(const Layout& lines)
      : along_k(lines.is_row_major()),
        offset(lines.offset),
        lead(along_k ? lines.row_stride : lines.col_stride),
        contiguous(along_k ? lines.cols : lines.rows) {}

  // Whether loads of `width` elements are aligned, and each wholly inside or outside the matrix.
  bool allows(Index width) const {
    return offset % width == 0 && lead % width == 0 && contiguous % width == 0;
  }
};

Panel a_panel(const Product& product) { return Panel(product.a.layout); }
Panel b_panel(const Product& product) { return Panel(product.b.layout.transposed()); }

struct Plan {
  KernelShape shape;
  Index widest_load, load;  // in elements
  Index splits;
  double microseconds;
  bool is_stand_in = false;
};

Index all_zones(const Product& product, const KernelShape& shape) {
  return ceil_div(product.m(), shape.bm) * ceil_div(product.n(), shape.bn);
}

// A symmetric product skips the zones below its diagonal.
Index working_zones(const Product& product, const KernelShape& shape) {
  if (!product.symmetric) return all_zones(product, shape);
  Index zones = 0;
  for (Index col = 0; col < product.n(); col += shape.bn) {
    zones += ceil_div(std::min(col + shape.bn, product.m()), shape.bm);
  }
  return zones;
}

// The time is that of the busiest compute unit, which is never less than half a full load of it.
Plan plan_for(const Product& product, const KernelShape& shape, Index splits, bool may_widen) {
  const Index units = product.device().info().compute_units;
  const Index groups = working_zones(product, shape) * splits;
  const Index turns = std::max(ceil_div(groups, units), ceil_div(shape.resident, 2));
  const Index work = units * turns * shape.bm * shape.bn * (product.k() / splits + shape.overhead);
  const Index widest = std::min({kWidestLoadBytes / size_of(product.type()), shape.pm, shape.pn});
  const bool widens =
      may_widen && a_panel(product).allows(widest) && b_panel(product).allows(widest);
  const double speed = widens ? shape.speed : shape.unaligned_speed;
  return {shape, widest, widens ? widest : 1, splits, 2e-6 * static_cast<double>(work) / speed};
}

double cost_of(const GemmKernel& kernel, const Plan& plan) {
  return plan.microseconds + (plan.splits > 1 ? kernel.split_microseconds : 0);
}

Plan best_plan(const GemmKernel& kernel, const Product& product, const KernelShape& shape) {
  const auto filling = [&](Index groups) {
    const Index zones = working_zones(product, shape);
    return plan_for(product, shape, SplitK::count_for(product, zones, groups, kLeastSplitDepth),
                    true);
  };
  const Plan split = filling(product.device().info().compute_units * shape.resident);
  if (split.splits == 1 || kernel.split_microseconds == 0) return split;
  const Plan whole = filling(1);
  return cost_of(kernel, whole) < cost_of(kernel, split) ? whole : split;
}

std::vector<Plan> plans_for(const GemmKernel& kernel, const std::vector<KernelShape>& shapes,
                            const Product& product) {
  std::vector<Plan> plans;
  for (const KernelShape& shape : shapes) {
    if (kernel.threads(shape) <= product.device().info().max_group_size) {
      plans.push_back(best_plan(kernel, product, shape));
    }
  }
  std::sort(plans.begin(), plans.end(),
            [&](const Plan& a, const Plan& b) { return cost_of(kernel, a) < cost_of(kernel, b); });
  return plans;
}

// A kernel that suits any operands. It adds up each cell in the same order as the best does, so no
// result depends on which has run.
std::optional<Plan> stand_in_for(const GemmKernel& kernel, const Plan& best,
                                 const std::vector<KernelShape>& shapes, const Product& product) {
  Tuning& tuning = product.device().tuning();
  const auto general = std::find_if(shapes.begin(), shapes.end(), [&](const KernelShape& shape) {
    return shape.bm == kernel.stand_in_side && shape.bn == kernel.stand_in_side;
  });
  const bool is_being_timed = std::isinf(tuning.products(product.type()).gain);
  if (general == shapes.end() || is_being_timed || product.gathering != nullptr) return {};
  const KernelShape& s = best.shape;
  Plan plan = plan_for(product, *general, best.splits, false);
  plan.shape.bk = s.bk;
  plan.is_stand_in = true;
  // The shapes' speeds say nothing of a CPU.
  const double lost = product.device().info().kind == "gpu"
                          ? std::max(kLeastLostMicroseconds, plan.microseconds - best.microseconds)
                          : HUGE_VAL;
  const std::vector<Index> special{size_of(product.type()),
                                   s.bm,
                                   s.bn,
                                   s.bk,
                                   s.pm,
                                   best.load,
                                   Index{a_panel(product).along_k},
                                   Index{b_panel(product).along_k},
                                   Index{product.is_plain()}};
  if (!product.device().lets_stand_in(special, lost)) return {};
  return plan;
}

cl_kernel build(const GemmKernel& kernel, const Product& product, const Plan& plan, bool scales) {
  const KernelShape& shape = plan.shape;
  const Gathering* gathering = product.gathering;
  Defines defines = gathering != nullptr ? gathering->defines : Defines();
  defines.set("T", product.type()).set("THREADS", kernel.threads(shape));
  defines.set("BM", shape.bm).set("BN", shape.bn).set("BK", shape.bk);
  defines.set("PM", shape.pm).set("PN", shape.pn).set("VEC", plan.load);
  defines.set("A_ALONG_K", Index{a_panel(product).along_k});
  defines.set("B_ALONG_K", Index{b_panel(product).along_k});
  defines.set("RUN", plan.widest_load).set("STAGES", shape.stages);
  defines.set("T_BYTES", size_of(product.type())).set("SCALES", Index{scales});
  defines.set("CAPABILITY", product.device().info().nvidia_capability);
  std::vector<Source> sources{"gemm_skeleton.cl"};
  if (gathering != nullptr) {
    sources.insert(sources.end(), gathering->sources.begin(), gathering->sources.end());
  }
  sources.insert(sources.end(), kernel.sources.begin(), kernel.sources.end());
  return product.device().programs().kernel("gemm", sources, defines);
}

void launch(const GemmKernel& kernel, const Product& product, const Plan& plan) {
  const Panel a = a_panel(product);
  const Panel b = b_panel(product);
  const SplitK splits(product, plan.splits, plan.shape.bk);
  // The sum of the splits applies alpha and beta.
  const bool scales = !product.is_plain() && splits.count() == 1;
  cl_kernel built = build(kernel, product, plan, scales || plan.is_stand_in);
  const Layout c = splits.layout();
  std::vector<Argument> arguments{product.a_memory,
                                  a.offset,
                                  a.lead,
                                  product.b_memory,
                                  b.offset,
                                  b.lead,
                                  splits.memory(),
                                  c.offset,
                                  c.col_stride,
                                  product.m(),
                                  product.n(),
                                  product.k(),
                                  splits.depth(),
                                  cl_int{product.symmetric},
                                  product.scalar(scales ? product.alpha : 1),
                                  product.scalar(scales ? product.beta : 0)};
  if (const Gathering* gathering = product.gathering) {
    arguments.insert(arguments.end(), gathering->arguments.begin(), gathering->arguments.end());
  }
  product.device().launch(built,
                          {kernel.threads(plan.shape), all_zones(product, plan.shape),
                           splits.count(), product.seconds_at_worst()},
                          arguments, product.bytes());
  splits.sum_into_result();
}

}  // namespace

void launch_gemm(const GemmKernel& kernel, const std::vector<KernelShape>& shapes,
                 const Product& product) {
  std::string refusal = "The device allows no work-group that is large enough.";
  std::vector<Plan> plans = plans_for(kernel, shapes, product);
  const auto stand_in =
      plans.empty() ? std::nullopt : stand_in_for(kernel, plans[0], shapes, product);
  if (stand_in) plans.insert(plans.begin(), *stand_in);
  for (const Plan& plan : plans) {
    try {
      return launch(kernel, product, plan);
    } catch (const KernelRefused& error) {
      refusal = error.what();
    }
  }
  throw KernelRefused(refusal);
}

}  // namespace gpumat
