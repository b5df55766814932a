#include "blas/residue_kernels.h"

#include <climits>
#include <cmath>

#include "blas/residue_moduli.h"
#include "blas/residue_programs.h"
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

// The guard looks at this many values times sqrt(k). Normal noise then passes with a margin of 7.
constexpr double kGuardSample = 8;

// What the portable kernel does, for the loss when it stands in for a faster one.
constexpr double kStandInOperationsPerMicrosecond = 2e7;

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
  Lines(Array lines, cl_mem memory, const ResiduePrograms& programs)
      : lines_(std::move(lines)),
        memory_(memory),
        programs_(programs),
        scales_(scratch_of(device(), 2 * kInt * lines_.rows())) {}

  cl_mem scales() const { return scales_.memory(); }

  void survey(cl_mem findings, Index offset) const {
    const Index threads = device().group_size();
    launch("residue_survey", programs_.surveying(lines_.type()),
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
    launch(kernel, programs_.making_planes(lines_.type()),
           {threads, step_bytes / kChunkBytes / threads, steps}, more,
           (size_of(lines_.type()) + count) * steps * step_bytes);
    return planes;
  }

  void launch(const char* name, const ProgramSpec& program, const Grid& grid,
              const std::vector<Argument>& more, Index bytes) const {
    const Layout& x = lines_.layout;
    std::vector<Argument> arguments{memory_,        x.offset,       x.row_stride, x.col_stride,
                                    as_int(x.rows), as_int(x.cols), scales()};
    arguments.insert(arguments.end(), more.begin(), more.end());
    device().launch(programs_.kernel(name, program, lines_.type(), bytes), grid, arguments, bytes);
  }

  Array lines_;
  cl_mem memory_;
  const ResiduePrograms& programs_;
  Pin scales_;
};

// What the kernels that multiply planes are to do.
struct PlaneProduct {
  const Pin& a;
  const std::optional<Pin>& b;  // none if it is the same as `a`
  Index planes, steps;
  const SlotList& slots;
  PlaneOutput output;
  cl_mem to;

  double operations() const {
    return static_cast<double>(planes * steps * slots.count * kBlockBytes * kResidueSide);
  }
};

class ResiduePanel {
 public:
  explicit ResiduePanel(const Product& product)
      : product_(product),
        device_(product.device()),
        programs_(product),
        a_(product.a, product.a_memory, programs_) {
    if (!product.symmetric) b_.emplace(product.b.transposed(), product.b_memory, programs_);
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
                     guard_steps(product_.k()), slots, PlaneOutput::least, pin.memory()});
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
                     is_direct ? PlaneOutput::sums : PlaneOutput::residues, results.memory()});

    cl_kernel rebuild = programs_.kernel("residue_rebuild", programs_.rebuilding(plan.moduli),
                                         product_.a.type(), bytes);
    const Layout& c = product_.c.layout;
    device_.launch_per_item(
        rebuild, slots.count * kBlockBytes / kInt,
        {results.memory(), slots.pin.memory(), as_int(slots.count), a_.scales(), plan.a_ticks,
         (b_ ? *b_ : a_).scales(), plan.b_ticks, product_.c_memory, c.offset, c.col_stride,
         as_int(c.rows), as_int(c.cols), plan.moduli, product_.scalar(product_.alpha),
         product_.scalar(product_.is_plain() ? kNoBeta : product_.beta)},
        bytes + slots.count * kBlockBytes * size_of(product_.type()));
  }

  // With the fastest kernel that the device does not refuse.
  void multiply_planes(const PlaneProduct& work) const {
    std::string refusal = text(device_.info().name, " lacks the kernel that was asked for.");
    for (const PlaneKernel* kernel : plane_kernels_for(product_)) {
      const ProgramSpec special = programs_.multiplying(*kernel, work.output);
      try {
        if (!product_.lets_stand_in(special,
                                    work.operations() / kStandInOperationsPerMicrosecond)) {
          return launch(*kernel, special, work);
        }
        return launch(portable_plane_kernel(), programs_.stand_in(product_.a.type()), work);
      } catch (const GroupTooLarge&) {
        if (kernel == &portable_plane_kernel()) throw;
      } catch (const KernelRefused& error) {
        refusal = error.what();
      }
    }
    throw KernelRefused(refusal);
  }

  void launch(const PlaneKernel& kernel, const ProgramSpec& program,
              const PlaneProduct& work) const {
    const Index blocks = work.planes * work.steps;
    const Index threads = kernel.threads > 0 ? kernel.threads : device_.group_size();
    const Grid grid = kernel.is_persistent
                          ? Grid{threads, device_.info().compute_units}
                          : Grid{threads, work.slots.count, work.planes,
                                 device_.seconds_at_worst(work.operations(), DType::float32)};
    device_.launch(
        device_.programs().kernel("multiply_planes", program), grid,
        {work.a.memory(), (work.b ? *work.b : work.a).memory(), work.to, work.slots.pin.memory(),
         as_int(work.slots.count), as_int(work.planes), as_int(product_.m()), as_int(product_.n()),
         as_int(work.steps), static_cast<cl_int>(work.output)},
        blocks * (blocks_of(product_.m()) + blocks_of(product_.n())) * kBlockBytes);
  }

  const Product& product_;
  Device& device_;
  const ResiduePrograms programs_;
  Lines a_;
  std::optional<Lines> b_;
};

}  // namespace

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

ProgramSpec mirroring_program(const Product& product) {
  return {{"mirror.cl"},
          Defines().set("T", product.type()).set("THREADS", product.device().group_size())};
}

void mirror_result(const Product& product) {
  Device& device = product.device();
  const Index threads = device.group_size();
  const Index squares = ceil_div(product.n(), kMirrorSquare);
  const Layout& c = product.c.layout;
  device.launch(device.programs().kernel("mirror", mirroring_program(product)),
                {threads, squares, squares}, {product.c_memory, c.offset, c.col_stride, c.rows},
                product.c.bytes());
}

}  // namespace gpumat
