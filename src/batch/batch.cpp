#include "batch/batch.h"

#include "array/streaming.h"
#include "index/items.h"
#include "index/selection.h"
#include "memory/footprint.h"
#include "work/work.h"

namespace gpumat {
namespace {

// A little under the 32 KiB that every device has.
constexpr Index kTeamsBytes = Index{30} << 10;

// As in batch_product.cl.
constexpr Index kPatch = 4;

// From this many multiply-adds on, a member repays a launch of a product engine.
constexpr Index kLeastEngineWork = Index{1} << 24;

// The cells of a member of a result, or of scratch memory.
struct Column {
  DType type;
  Index cells;
};

using Works = std::vector<Work>;
using Launch = std::function<void(const Works& operands, const Works& results)>;

Index apart(const Work& batch) { return batch.cols() == 1 ? 0 : batch.rows(); }

Batches on_device(const Batches& operands, const std::vector<Column>& columns, Index count,
                  const Placement& where, const Launch& launch) {
  Works inputs;
  for (const Array& x : operands) {
    inputs.push_back(Work::reading(dense_values(x, where.type), where.type));
  }
  Works outputs;
  Batches results;
  for (const auto& [type, cells] : columns) {
    results.push_back(
        outputs.emplace_back(Placement{where.device, type, where.home}, cells, count).array());
  }
  launch(inputs, outputs);
  return results;
}

// Runs `launch` on all of the members, or else on some at a time. It may take `scratch` more cells
// for each.
Batches for_members(const Batches& operands, const std::vector<Column>& columns, Index scratch,
                    const Placement& where, const Launch& launch) {
  Index count = 1;
  Index cells = scratch;
  Footprint footprint(where.device);
  for (const Array& x : operands) {
    evaluate_unless_streamed(x);
    count = std::max(count, x.cols());
    cells += x.rows();
    footprint.add(*x.buffer);
    if (x.type() != where.type || !x.layout.is_dense()) footprint.add(x.size() * size_of(where.type));
  }
  for (const Column& column : columns) {
    cells += column.cells;
    footprint.add(count * column.cells * size_of(column.type));
  }
  if (footprint.add(count * scratch * size_of(where.type)).fits()) {
    return on_device(operands, columns, count, where, launch);
  }

  Batches results;
  for (const auto& [type, height] : columns) {
    results.push_back(uninitialised_on_host({where.device, type, where.home}, height, count));
  }
  Pipeline pipeline(where.device, operands);
  const Index members = pipeline.cells_per_tile(3 * Index{size_of(where.type)}) / cells;
  const Pieces pieces(Layout::dense(1, count), std::max<Index>(1, members));
  Progress progress(pieces.count());
  pipeline.run(pieces.count(), progress, [&](Index number) {
    const Region some = pieces.region(number);
    const auto own = [some](const Array& x) {
      return x.cols() == 1 ? x : x.block({0, some.col, x.rows(), some.cols});
    };
    Batches tiles;
    for (const Array& x : operands) tiles.push_back(pipeline.fetch(own(x), where.type));
    return [&, tiles, own, some] {
      const Batches parts = on_device(tiles, columns, some.cols, where, launch);
      for (std::size_t i = 0; i < parts.size(); i++) pipeline.deliver(parts[i], own(results[i]));
    };
  });
  return results;
}

// The launch of a kernel that follows batch_team.cl, for a room of n x `width` cells.
struct Factoring {
  const char* name;
  const char* file;
  Index n, width;
  double steps;  // of n^3 multiply-adds

  // `arguments_of` gives those that follow the team's.
  template <class Arguments>
  Batches run(const Batches& operands, std::vector<Column> columns, const Placement& where,
              const Arguments& arguments_of) const {
    const OpScope scope(name);
    Device& device = where.device;
    const Index room = (n | 1) * width;
    const Index local_cells = kTeamsBytes / size_of(where.type);
    const bool is_local = room <= local_cells;
    const Index lanes = std::min(n, device.group_size());
    const Index teams = is_local ? std::min(device.group_size() / lanes, local_cells / room) : 1;
    columns.insert(columns.begin(), {DType::integer, 1});
    const auto launch = [&](const Works& in, const Works& out) {
      const Index count = out[0].cols();
      const Work scratch(where, is_local ? 0 : room, count);
      std::vector<Argument> arguments{
          scratch.memory(), room,           as_int(lanes),         count,       as_int(n),
          out[0].memory(),  in[0].memory(), in[0].layout().offset, apart(in[0])};
      for (const Argument& argument : arguments_of(in, out)) arguments.push_back(argument);
      const Defines defines =
          Defines().set("T", where.type).set("LOCAL_CELLS", is_local ? local_cells : 0);
      const double operations = steps * static_cast<double>(count * n * room);
      device.launch(device.programs().kernel(name, {"batch_team.cl", file}, defines),
                    {teams * lanes, ceil_div(count, teams), 1,
                     device.seconds_at_worst(operations, where.type)},
                    arguments, in[0].array().bytes() + out.back().array().bytes());
    };
    return for_members(operands, columns, is_local ? 0 : room, where, launch);
  }
};

Batches eliminated(const Batches& operands, Index n, Index sides, const Placement& where) {
  const Factoring factoring{"batch_solve", "batch_solve.cl", n, n + sides + 2, 4};
  return factoring.run(operands, {{where.type, sides == 0 ? 2 : n * sides}}, where,
                       [&](const Works& in, const Works& out) {
                         const Work& b = in.back();
                         return std::vector<Argument>{in.size() > 1 ? b.memory() : nullptr,
                                                      b.layout().offset, apart(b), as_int(sides),
                                                      out[1].memory()};
                       });
}

}  // namespace

Array batch_product(const Array& a, const Array& b, const BatchSides& sides,
                    const Placement& where) {
  const OpScope scope("batch_product");
  const Index m = sides.rows;
  const Index n = sides.cols;
  const Index k = sides.depth;
  const auto member = [](const Work& batch, Index number, Index rows, Index cols) {
    return batch.with({rows, cols, 1, rows, batch.layout().offset + number * apart(batch)});
  };
  const auto left = [&](const Work& batch, Index number) {
    return sides.is_crossed ? member(batch, number, k, m).transposed() : member(batch, number, m, k);
  };
  return for_members({a, b}, {{where.type, m * n}}, 0, where, [&](const Works& in, const Works& out) {
    const Index count = out[0].cols();
    if (m * n * k >= kLeastEngineWork) {
      for (Index i = 0; i < count; i++) {
        member(out[0], i, m, n).assign_product(left(in[0], i), member(in[1], i, k, n));
      }
      return;
    }
    std::vector<Argument> arguments{out[0].memory()};
    left(in[0], 0).add_to(arguments);
    arguments.emplace_back(apart(in[0]));
    member(in[1], 0, k, n).add_to(arguments);
    arguments.insert(arguments.end(), {apart(in[1]), count, as_int(m), as_int(n), as_int(k)});
    const Index threads = where.device.group_size();
    const Index patches = count * ceil_div(m, kPatch) * ceil_div(n, kPatch);
    const double operations = static_cast<double>(patches) * static_cast<double>(k) * 32;
    where.device.launch(out[0].kernel("batch_product", "batch_product.cl", threads),
                        {threads, ceil_div(patches, threads), 1,
                         where.device.seconds_at_worst(operations, where.type)},
                        arguments, in[0].array().bytes() + in[1].array().bytes() + out[0].array().bytes());
  })[0];
}

Batches batch_solve(const Array& a, const std::optional<Array>& b, Index n, const Placement& where) {
  return b ? eliminated({a, *b}, n, b->rows() / n, where) : eliminated({a}, n, n, where);
}

Batches batch_determinant(const Array& a, Index n, const Placement& where) {
  return eliminated({a}, n, 0, where);
}

Batches batch_cholesky(const Array& a, Index n, const Placement& where) {
  return Factoring{"batch_cholesky", "batch_cholesky.cl", n, n, 2}.run(
      {a}, {{where.type, n * n}}, where,
      [](const Works& /*in*/, const Works& out) { return std::vector<Argument>{out[1].memory()}; });
}

Batches batch_eigen(const Array& a, Index n, bool with_vectors, const Placement& where) {
  std::vector<Column> columns{{where.type, n}};
  if (with_vectors) columns.push_back({where.type, n * n});
  return Factoring{"batch_eigen", "batch_eigen.cl", n, 2 * n + 3, 100}.run(
      {a}, columns, where, [&](const Works& /*in*/, const Works& out) {
        return std::vector<Argument>{out[1].memory(), with_vectors ? out[2].memory() : nullptr};
      });
}

}  // namespace gpumat
