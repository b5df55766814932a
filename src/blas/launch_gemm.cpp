#include <cmath>

#include "blas/gemm_engine.h"
#include "blas/split_k.h"
#include "core/error.h"

namespace gpumat {
namespace {

constexpr Index kWidestLoadBytes = 16, kSectorBytes = 32;

constexpr Index kLeastSplitDepth = 128;

// A multiple of every shape's step, so that all cut k alike.
constexpr Index kSplitGranule = 32;

// Up to this k, storing the result takes much of the time.
constexpr Index kMostShallowDepth = 64;

// For the card that the shapes' speeds are from, and its host.
constexpr Index kMeasuredUnits = 132;
constexpr double kSplitMicroseconds = 14;
constexpr double kBytesPerMicrosecond = 4e6;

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
  Index widest_load, a_load, b_load;  // in elements
  Index splits;
  double microseconds;
  bool is_stand_in = false;
};

bool is_faster(const Plan& a, const Plan& b) { return a.microseconds < b.microseconds; }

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
Plan plan_for(const GemmKernel& kernel, const Product& product, const KernelShape& shape,
              Index splits, bool may_widen) {
  const Index units = product.device().info().compute_units;
  const Index groups = working_zones(product, shape) * splits;
  const Index turns = std::max(ceil_div(groups, units), ceil_div(shape.resident, 2));
  const Index work =
      kMeasuredUnits * turns * shape.bm * shape.bn * (product.k() / splits + shape.overhead);
  const Index widest = std::min({kWidestLoadBytes / size_of(product.type()), shape.pm, shape.pn});
  bool widens_a = may_widen && a_panel(product).allows(widest);
  bool widens_b = may_widen && b_panel(product).allows(widest);
  if (!kernel.widens_apart) widens_a = widens_b = widens_a && widens_b;
  const double speed = widens_a && widens_b ? shape.speed : shape.unaligned_speed;
  return {shape,
          widest,
          widens_a ? widest : 1,
          widens_b ? widest : 1,
          splits,
          2e-6 * static_cast<double>(work) / speed};
}

// Splits cost a launch, and their partial results are written and read.
double with_splits(const Product& product, const Plan& plan) {
  if (plan.splits == 1) return plan.microseconds;
  const auto bytes = static_cast<double>(2 * plan.splits * product.c.bytes());
  return plan.microseconds + kSplitMicroseconds + bytes / kBytesPerMicrosecond;
}

// It tries k whole, and cut so as to fill the device once and twice.
Plan best_plan(const GemmKernel& kernel, const Product& product, const KernelShape& shape) {
  const Index zones = working_zones(product, shape);
  const Index full = product.device().info().compute_units * shape.resident;
  const auto filling = [&](Index groups) {
    Plan plan = plan_for(kernel, product, shape,
                         SplitK::count_for(product, zones, groups, kLeastSplitDepth), true);
    plan.microseconds = with_splits(product, plan);
    return plan;
  };
  const Plan finest = filling(2 * full);
  return finest.splits == 1 ? finest : std::min({filling(1), filling(full), finest}, is_faster);
}

std::vector<Plan> plans_for(const GemmKernel& kernel, const std::vector<KernelShape>& shapes,
                            const Product& product) {
  std::vector<Plan> plans;
  plans.reserve(shapes.size());
  for (const KernelShape& shape : shapes) {
    if (kernel.threads(shape) <= product.device().info().max_group_size) {
      plans.push_back(best_plan(kernel, product, shape));
    }
  }
  std::sort(plans.begin(), plans.end(), is_faster);
  return plans;
}

// A kernel that suits any operands of these layouts.
std::optional<Plan> stand_in_for(const GemmKernel& kernel, const KernelShape& best, Index splits,
                                 const std::vector<KernelShape>& shapes, const Product& product) {
  const auto general = std::find_if(shapes.begin(), shapes.end(), [&](const KernelShape& shape) {
    return shape.bm * shape.bn <= kernel.stand_in_cells;
  });
  if (general == shapes.end() || product.gathering != nullptr) return {};
  Plan plan = plan_for(kernel, product, *general, splits, false);
  if (kernel.sums_floats_by_step && product.type() == DType::float32) plan.shape.bk = best.bk;
  plan.is_stand_in = true;
  return plan;
}

// The sum of the splits applies alpha and beta.
bool scales(const Product& product, Index splits) { return !product.is_plain() && splits == 1; }

// Stored straight from a warp's registers, columns that begin within a sector would fill few.
bool stores_by_columns(const Product& product) {
  const bool is_ragged = product.c.layout.col_stride * size_of(product.type()) % kSectorBytes != 0;
  return is_ragged && product.k() <= 3 * kMostShallowDepth && product.is_plain() &&
         !product.symmetric;
}

ProgramSpec program_for(const GemmKernel& kernel, const Product& product, const Plan& plan,
                        Index splits) {
  const KernelShape& shape = plan.shape;
  const Gathering* gathering = product.gathering;
  ProgramSpec program{{"gemm_skeleton.cl"}, gathering != nullptr ? gathering->defines : Defines()};
  auto& [sources, defines] = program;
  defines.set("T", product.type()).set("THREADS", kernel.threads(shape));
  defines.set("BM", shape.bm).set("BN", shape.bn).set("BK", shape.bk);
  defines.set("PM", shape.pm).set("PN", shape.pn).set("STAGES", shape.stages);
  defines.set("A_ALONG_K", Index{a_panel(product).along_k}).set("A_VEC", plan.a_load);
  defines.set("B_ALONG_K", Index{b_panel(product).along_k}).set("B_VEC", plan.b_load);
  if (kernel.items_per_patch == 1) {
    const bool is_shallow = !plan.is_stand_in && product.k() <= kMostShallowDepth;
    defines.set("RUN", plan.widest_load).set("A_RUN", is_shallow ? 1 : plan.widest_load);
  } else {
    defines.set("BY_COLUMNS", Index{!plan.is_stand_in && stores_by_columns(product)});
  }
  defines.set("T_BYTES", size_of(product.type()));
  defines.set("SCALES", Index{plan.is_stand_in || scales(product, splits)});
  defines.set("CAPABILITY", product.device().info().nvidia_capability);
  if (gathering != nullptr) {
    sources.insert(sources.end(), gathering->sources.begin(), gathering->sources.end());
  }
  sources.insert(sources.end(), kernel.sources.begin(), kernel.sources.end());
  return program;
}

void launch(const Product& product, const Plan& plan, Index threads, const ProgramSpec& program,
            const SplitK& splits) {
  const Panel a = a_panel(product);
  const Panel b = b_panel(product);
  cl_kernel built = product.device().programs().kernel("gemm", program);
  const bool is_scaled = scales(product, splits.count());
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
                                  product.scalar(is_scaled ? product.alpha : 1),
                                  product.scalar(is_scaled ? product.beta : kNoBeta)};
  if (const Gathering* gathering = product.gathering) {
    arguments.insert(arguments.end(), gathering->arguments.begin(), gathering->arguments.end());
  }
  product.device().launch(
      built, {threads, all_zones(product, plan.shape), splits.count(), product.seconds_at_worst()},
      arguments, product.bytes());
}

// With the first of the plans that the device takes, or the stand-in while that one is not ready.
void launch_first_of(const std::vector<Plan>& plans, std::optional<Plan> stand_in,
                     const GemmKernel& kernel, const Product& product, const SplitK& splits) {
  std::string refusal;
  const auto has_run = [&](const Plan& plan, const ProgramSpec& program) {
    try {
      launch(product, plan, kernel.threads(plan.shape), program, splits);
      return true;
    } catch (const KernelRefused& error) {
      refusal = error.what();
      return false;
    }
  };
  for (const Plan& plan : plans) {
    const ProgramSpec program = program_for(kernel, product, plan, splits.count());
    const double lost = stand_in ? with_splits(product, *stand_in) - plan.microseconds : 0;
    if (stand_in && product.lets_stand_in(program, std::max(lost, kLeastLostMicroseconds))) {
      if (has_run(*stand_in, program_for(kernel, product, *stand_in, splits.count()))) return;
      stand_in.reset();
    }
    if (has_run(plan, program)) return;
  }
  throw KernelRefused(refusal);
}

}  // namespace

void launch_gemm(const GemmKernel& kernel, const std::vector<KernelShape>& shapes,
                 const Product& product) {
  const std::vector<Plan> plans = plans_for(kernel, shapes, product);
  if (plans.empty()) throw KernelRefused("The device allows no work-group that is large enough.");
  // Whichever shape runs, k is cut as for the best, so no result depends on which was ready.
  const SplitK splits(product, plans[0].splits, kSplitGranule);
  launch_first_of(plans, stand_in_for(kernel, plans[0].shape, splits.count(), shapes, product),
                  kernel, product, splits);
  splits.sum_into_result();
}

void foresee_gemm(const GemmKernel& kernel, const std::vector<KernelShape>& shapes,
                  const Product& product) {
  Programs& programs = product.device().programs();
  if (const auto stand_in = stand_in_for(kernel, shapes.front(), 1, shapes, product)) {
    programs.foresee(program_for(kernel, product, *stand_in, 1));
  }
  programs.foresee(SplitK::program(product.device(), product.type()));
}

}  // namespace gpumat
