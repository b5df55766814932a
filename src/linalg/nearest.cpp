#include "linalg/nearest.h"

#include <cfloat>
#include <cmath>

#include "array/streaming.h"
#include "index/items.h"
#include "memory/footprint.h"
#include "work/work.h"

namespace gpumat {
namespace {

// As in nearest.cl.
constexpr Index kLanes = 32, kBunch = 8, kDeep = 16;

// A centre with a greater squared norm is nearest to no point whose scores nearest.cl trusts.
constexpr double kGreatestNorm = 1e37;

// The centres, in the forms that nearest.cl takes.
class Centres {
 public:
  Centres(const HostView& centres, const Placement& where)
      : count_(centres.layout.rows),
        depth_(centres.layout.cols),
        teams_(std::max<Index>(1, where.device.group_size() / kLanes)),
        error_(static_cast<double>(depth_ + 8) * FLT_EPSILON),
        rounded_(Work::uploaded(centres, where)) {
    const auto cell = [&](Index centre, Index k) {
      return static_cast<const double*>(centres.data)[centres.layout.at(centre, k)];
    };
    const auto rounded = [&](double value) {
      return where.type == DType::float32 ? static_cast<float>(value) : value;
    };
    const Index round = teams_ * kBunch;
    const Index padded_depth = ceil_div(depth_, kDeep) * kDeep;
    // The rounds are filled up with centres that cannot win.
    std::vector<double> half_norms(ceil_div(count_, round) * round, INFINITY);
    std::vector<double> rough(half_norms.size() * padded_depth);
    std::vector<double> rests(count_ * depth_);
    for (Index centre = 0; centre < count_; centre++) {
      const auto v = [&](Index k) { return cell(centre, k) - rounded(cell(0, k)); };
      double norm = 0;
      for (Index k = 0; k < depth_; k++) {
        norm += v(k) * v(k);
        rests[centre + k * count_] = cell(centre, k) - rounded(cell(centre, k));
      }
      if (norm > kGreatestNorm) continue;
      half_norms[centre] = norm * (0.5 - error_);
      for (Index k = 0; k < depth_; k++) {
        rough[(centre / round * padded_depth + k) * round + centre % round] = v(k);
      }
    }
    for (std::vector<double>* values : {&rough, &half_norms, &rests}) {
      floats_.push_back(
          Work::uploaded(std::move(*values), {where.device, DType::float32, where.home}));
    }
  }

  Array nearest_to(const Array& x) const {
    Device& device = x.device();
    const Work points = Work::reading(x, x.type());
    const Work out({device, DType::integer, x.home()}, x.rows(), 1);
    std::vector<Argument> arguments{out.memory()};
    for (const Work* matrix : {&points, &rounded_}) matrix->add_to(arguments);
    for (const Work& values : floats_) arguments.emplace_back(values.memory());
    arguments.insert(arguments.end(),
                     {x.rows(), as_int(count_), as_int(depth_), static_cast<float>(error_)});
    const Index threads = device.group_size();
    const Defines defines = Defines().set("TEAMS", teams_).set("BUNCH", kBunch).set("DEEP", kDeep);
    const double operations = 3 * static_cast<double>(x.size()) * static_cast<double>(count_);
    device.launch(points.kernel("nearest", strided_program("nearest.cl", points.array().type(),
                                                           threads, defines)),
                  {threads, ceil_div(x.rows(), 4 * threads / teams_), 1,
                   device.seconds_at_worst(operations, x.type())},
                  arguments, x.bytes());
    return out.array();
  }

 private:
  const Index count_, depth_, teams_;
  const double error_;
  const Work rounded_;
  std::vector<Work> floats_;
};

}  // namespace

Array nearest_centres(const Array& x, const HostView& centres) {
  const OpScope scope("nearest");
  evaluate_unless_streamed(x);
  const Centres on_device(centres, x.placement());
  const Placement where{x.device(), DType::integer, x.home()};
  if (Footprint(x.device()).add(*x.buffer).add(x.rows() * size_of(where.type)).fits()) {
    return on_device.nearest_to(x);
  }
  Array found = uninitialised_on_host(where, x.rows(), 1);
  Pipeline pipeline(x.device(), {x});
  const Index cells =
      pipeline.cells_per_tile(2 * (Pipeline::bytes_per_cell(x, x.type()) + size_of(where.type)));
  const Pieces bands(found.layout, std::max<Index>(1, cells / x.cols()));
  Progress progress("finding neighbours", bands.count());
  pipeline.run(bands.count(), progress, [&](Index number) {
    const Region band = bands.region(number);
    return [&, band, tile = pipeline.fetch(x.block({band.row, 0, band.rows, x.cols()}), x.type())] {
      pipeline.deliver(on_device.nearest_to(tile), found.block(band));
    };
  });
  return found;
}

}  // namespace gpumat
