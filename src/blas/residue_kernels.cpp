#include "blas/residue_kernels.h"

#include <array>
#include <climits>
#include <cmath>

#include "blas/residue_moduli.h"
#include "core/error.h"

namespace gpumat {
namespace {

constexpr Index kBlockBytes = kResidueSide * kResidueSide;
constexpr Index kInt = sizeof(cl_int);

// As in the kernels.
constexpr Index kChunkBytes = 16;
constexpr Index kLinesPerSurvey = 8;
constexpr Index kPlanesOfSums = 4;
constexpr Index kMirrorSquare = 32;
constexpr Index kIntsPerBlock = sizeof(BlockFindings) / kInt;
enum class Output : std::uint8_t { residues, sums, least };

// The guard looks at this many values times sqrt(k). Normal noise then passes with a margin of 7.
constexpr double kGuardSample = 8;

struct PlaneKernel {
  std::string_view name;
  bool (*runs_on)(const DeviceInfo&);
  std::vector<Source> sources;
  Index threads;       // 0 for the device's usual number
  bool is_persistent;  // with one work-group for each compute unit
};

const std::array<PlaneKernel, 3>& plane_kernels() {
  static const std::array<PlaneKernel, 3> kernels{{
      {"wgmma",
       [](const DeviceInfo& device) { return device.is_hopper(); },
       {"residue_wgmma.cl"},
       288,
       true},
      {"mma",
       [](const DeviceInfo& device) { return device.nvidia_capability >= 80; },
       {"ptx_copies.cl", "residue_mma.cl"},
       256,
       false},
      {"portable",
       [](const DeviceInfo& /*device*/) { return true; },
       {"residue_dot.cl", "residue_portable.cl"},
       0,
       false},
  }};
  return kernels;
}

Defines dot_defines(const DeviceInfo& device) {
  return Defines()
      .set("CAPABILITY", device.nvidia_capability)
      .set("HAS_INTEGER_DOT_PRODUCT", Index{device.has_extension("cl_khr_integer_dot_product")});
}

cl_int as_int(Index count) { return static_cast<cl_int>(count); }

Pin scratch_of(Device& device, Index bytes) {
  return Pin(uninitialised({device, DType::integer, Home::device}, bytes / kInt, 1).buffer);
}

Index guard_steps(Index k) {
  const auto sample = static_cast<Index>(kGuardSample * std::sqrt(static_cast<double>(k)));
  return std::min(blocks_of(k), blocks_of(sample));
}

// A list of slots on the device.
struct SlotList {
  Index count;
  Pin pin;

  SlotList(Device& device, std::vector<Slot> slots)
      : count(static_cast<Index>(slots.size())), pin(scratch_of(device, 2 * kInt * count)) {
    device.transfers().upload({slots.data(), DType::integer, Layout::dense(2 * count, 1)},
                              pin.memory(), DType::integer);
  }
};

// The rows of `a` or the columns of `b`, and their scales once they are surveyed.
class Lines {
 public:
  Lines(Array lines, cl_mem memory, DType type)
      : lines_(std::move(lines)),
        memory_(memory),
        type_(type),
        scales_(scratch_of(device(), 2 * kInt * lines_.rows())) {}

  cl_mem scales() const { return scales_.memory(); }

  void survey(cl_mem findings, Index offset) const {
    const Index threads = device().group_size();
    launch("residue_survey", {"residue_common.cl", "residue_survey.cl"},
           {threads, ceil_div(lines_.rows(), std::min(threads, kLinesPerSurvey))},
           {findings, offset}, lines_.bytes());
  }

  Pin magnitudes() const {
    const Index k = lines_.cols();
    return make_planes(
        "residue_magnitudes", 1, guard_steps(k),
        {as_int(blocks_of(k) / guard_steps(k)), static_cast<float>(units_to_norm(k))});
  }

  Pin planes(int ticks, int count) const {
    return make_planes("residue_planes", count, blocks_of(lines_.cols()), {ticks, count});
  }

 private:
  Device& device() const { return lines_.device(); }

  Pin make_planes(const char* kernel, Index count, Index steps, std::vector<Argument> more) const {
    const Index step_bytes = blocks_of(lines_.rows()) * kBlockBytes;
    const Index threads = device().group_size();
    Pin planes = scratch_of(device(), count * steps * step_bytes);
    more.insert(more.begin(), planes.memory());
    launch(kernel,
           {Source::literal(reducing_tables()), "residue_common.cl", "residue_dot.cl",
            "residue_planes.cl"},
           {threads, step_bytes / kChunkBytes / threads, steps}, more,
           (size_of(lines_.type()) + count) * steps * step_bytes);
    return planes;
  }

  void launch(const char* name, const std::vector<Source>& sources, const Grid& grid,
              const std::vector<Argument>& more, Index bytes) const {
    Defines defines = dot_defines(device().info());
    defines.set("S", lines_.type()).set("T", type_).set("T_BYTES", size_of(type_));
    defines.set("THREADS", grid.threads);
    const Layout& x = lines_.layout;
    std::vector<Argument> arguments{memory_,        x.offset,       x.row_stride, x.col_stride,
                                    as_int(x.rows), as_int(x.cols), scales()};
    arguments.insert(arguments.end(), more.begin(), more.end());
    device().launch(device().programs().kernel(name, sources, defines), grid, arguments, bytes);
  }

  Array lines_;
  cl_mem memory_;
  DType type_;
  Pin scales_;
};

// What the kernels that multiply planes are to do.
struct PlaneProduct {
  const Pin& a;
  const std::optional<Pin>& b;  // none if it is the same as `a`
  Index planes, steps;
  const SlotList& slots;
  Output output;
  cl_mem to;
};

class ResiduePanel {
 public:
  explicit ResiduePanel(const Product& product)
      : product_(product),
        device_(product.device()),
        a_(product.a, product.a_memory, product.type()) {
    if (!product.symmetric) b_.emplace(product.b.transposed(), product.b_memory, product.type());
  }

  std::vector<Region> run() const {
    const std::vector<Slot> slots = all_slots(product_);
    const SlotList all(device_, slots);
    const ResiduePlan plan = plan_residues(product_, slots, examine(all));
    if (plan.native.empty()) {
      compute(plan, all);
    } else if (!plan.slots.empty()) {
      compute(plan, SlotList(device_, plan.slots));
    }
    return plan.native;
  }

 private:
  // The survey and the guard's product, with one wait for both.
  Findings examine(const SlotList& slots) const {
    const Index a_first = slots.count;
    const Index b_first = a_first + kIntsPerBlock * blocks_of(product_.m());
    const Index size = b_first + kIntsPerBlock * blocks_of(product_.n());
    std::vector<cl_int> ints(size);
    const Array found = filled({device_, DType::integer, Home::device}, size, 1,
                               {ints.data(), DType::integer, Layout::dense(1, 1)});
    const Pin pin(found.buffer);
    a_.survey(pin.memory(), a_first);
    if (b_) b_->survey(pin.memory(), b_first);
    multiply_planes({a_.magnitudes(), b_ ? std::optional(b_->magnitudes()) : std::nullopt, 1,
                     guard_steps(product_.k()), slots, Output::least, pin.memory()});
    to_host(found, {ints.data(), DType::integer, found.layout});

    const auto blocks = [&](Index first, Index lines) {
      std::vector<BlockFindings> all(blocks_of(lines));
      std::memcpy(all.data(), &ints[first], all.size() * sizeof(BlockFindings));
      return all;
    };
    Findings findings{
        blocks(a_first, product_.m()), blocks(b_ ? b_first : a_first, product_.n()), {}};
    for (Index slot = 0; slot < slots.count; slot++) findings.least.push_back(INT_MAX - ints[slot]);
    return findings;
  }

  void compute(const ResiduePlan& plan, const SlotList& slots) const {
    const bool is_direct = plan.moduli == 0;
    const Index bytes = (is_direct ? kPlanesOfSums : plan.moduli) * slots.count * kBlockBytes;
    const Pin results = scratch_of(device_, bytes);
    multiply_planes({a_.planes(plan.a_ticks, plan.planes()),
                     b_ ? std::optional(b_->planes(plan.b_ticks, plan.planes())) : std::nullopt,
                     plan.planes(), blocks_of(product_.k()), slots,
                     is_direct ? Output::sums : Output::residues, results.memory()});

    Defines defines;
    defines.set("T", product_.type()).set("T_BYTES", size_of(product_.type()));
    defines.set("COUNT", plan.moduli).set("SCALES", Index{!product_.is_plain()});
    cl_kernel rebuild = device_.programs().kernel("residue_rebuild",
                                                  {Source::literal(rebuilding_tables(plan.moduli)),
                                                   "residue_common.cl", "residue_rebuild.cl"},
                                                  defines);
    const Layout& c = product_.c.layout;
    device_.launch_per_item(
        rebuild, slots.count * kBlockBytes / kInt,
        {results.memory(), slots.pin.memory(), as_int(slots.count), a_.scales(), plan.a_ticks,
         (b_ ? *b_ : a_).scales(), plan.b_ticks, product_.c_memory, c.offset, c.col_stride,
         as_int(c.rows), as_int(c.cols), product_.scalar(product_.alpha),
         product_.scalar(product_.beta)},
        bytes + slots.count * kBlockBytes * size_of(product_.type()));
  }

  // With the kernel that tuning chose, or else the fastest that the device does not refuse.
  void multiply_planes(const PlaneProduct& work) const {
    const std::string& tuned = device_.tuning().products(product_.type()).variant;
    for (const PlaneKernel& kernel : plane_kernels()) {
      if (!kernel.runs_on(device_.info()) || !(tuned.empty() || tuned == kernel.name)) continue;
      try {
        return launch(kernel, work);
      } catch (const KernelRefused&) {
        if (!tuned.empty() || &kernel == &plane_kernels().back()) throw;
      }
    }
    throw KernelRefused(text(device_.info().name, " has no kernel \"", tuned, "\"."));
  }

  void launch(const PlaneKernel& kernel, const PlaneProduct& work) const {
    const Index blocks = work.planes * work.steps;
    const Index threads = kernel.threads > 0 ? kernel.threads : device_.group_size();
    const auto operations =
        static_cast<double>(blocks * work.slots.count * kBlockBytes * kResidueSide);
    const Grid grid = kernel.is_persistent
                          ? Grid{threads, device_.info().compute_units}
                          : Grid{threads, work.slots.count, work.planes,
                                 device_.seconds_at_worst(operations, DType::float32)};
    std::vector<Source> sources{Source::literal(reducing_tables()), "residue_common.cl",
                                "residue_skeleton.cl"};
    sources.insert(sources.end(), kernel.sources.begin(), kernel.sources.end());
    Defines defines = dot_defines(device_.info());
    defines.set("THREADS", threads).set("OUTPUT", static_cast<Index>(work.output));
    defines.set("T", DType::integer).set("T_BYTES", kInt).set("VEC", kChunkBytes / kInt);
    device_.launch(device_.programs().kernel("multiply_planes", sources, defines), grid,
                   {work.a.memory(), (work.b ? *work.b : work.a).memory(), work.to,
                    work.slots.pin.memory(), as_int(work.slots.count), as_int(work.planes),
                    as_int(product_.m()), as_int(product_.n()), as_int(work.steps)},
                   blocks * (blocks_of(product_.m()) + blocks_of(product_.n())) * kBlockBytes);
  }

  const Product& product_;
  Device& device_;
  Lines a_;
  std::optional<Lines> b_;
};

}  // namespace

std::vector<std::string_view> plane_kernels_for(const DeviceInfo& device) {
  std::vector<std::string_view> names;
  for (const PlaneKernel& kernel : plane_kernels()) {
    if (kernel.runs_on(device)) names.push_back(kernel.name);
  }
  return names;
}

// The planes, and a little for the scales and the lists.
Index panel_scratch(const Product& panel) {
  const Index rows = blocks_of(panel.m());
  const Index cols = blocks_of(panel.n());
  const Index lines = panel.symmetric ? rows : rows + cols;
  const Index slots = panel.symmetric ? cols * (cols + 3) / 2 : cols * (rows + rows % 2);
  const Index blocks = lines * blocks_of(panel.k()) + slots;
  return most_moduli(panel.type()) * blocks * kBlockBytes + (lines + slots) * kBlockBytes / 8;
}

std::vector<Region> multiply_panel(const Product& panel) { return ResiduePanel(panel).run(); }

void mirror_result(const Product& product) {
  Device& device = product.device();
  const Index threads = device.group_size();
  const Index squares = ceil_div(product.n(), kMirrorSquare);
  const Layout& c = product.c.layout;
  device.launch(
      device.programs().kernel("mirror", {"mirror.cl"},
                               Defines().set("T", product.type()).set("THREADS", threads)),
      {threads, squares, squares}, {product.c_memory, c.offset, c.col_stride, c.rows},
      product.c.bytes());
}

}  // namespace gpumat
