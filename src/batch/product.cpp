#include "batch/members.h"
#include "index/items.h"

namespace gpumat {
namespace {

// As in batch_product.cl.
constexpr Index kPatch = 4;
constexpr std::array kNumberNames{"TEAMS", "M", "N", "DEPTH", "IS_CROSSED", "A_VARIES", "B_VARIES"};

// The kernel that takes any shape is a fifth slower than one that is built for a single shape.
constexpr double kBytesPerLostMicrosecond = 2e7;

// From this many multiply-adds on, a member repays a launch of a product engine.
constexpr Index kLeastEngineWork = Index{1} << 24;

// Work-groups that take this much local memory leave room for many at once.
constexpr Index kStagedBytes = Index{17} << 10;

void multiply_one_by_one(const Work& a, const Work& b, const Work& c, const BatchSides& sides) {
  const auto member = [](const Work& batch, Index number, Index rows) {
    return batch.with(
        {rows, batch.rows() / rows, 1, rows, batch.layout().offset + number * apart(batch)});
  };
  for (Index i = 0; i < c.cols(); i++) {
    member(c, i, sides.rows)
        .assign_product(
            sides.is_crossed ? member(a, i, sides.depth).transposed() : member(a, i, sides.rows),
            member(b, i, sides.depth));
  }
}

void multiply_at_once(const Work& a, const Work& b, const Work& c, const BatchSides& sides) {
  const auto [m, n, k, is_crossed] = sides;
  Device& device = c.device();
  const DType type = c.array().type();
  const Index local_cells = kStagedBytes / size_of(type);
  const Index room = (is_crossed ? (k | 1) * m : (m | 1) * k) + (k | 1) * n;
  const bool is_staged = room <= local_cells;
  const Index patches = ceil_div(m, kPatch) * ceil_div(n, kPatch);
  Index teams = std::max<Index>(1, device.group_size() / patches);
  if (is_staged) teams = std::min(teams, local_cells / room);
  const Index threads = std::min(teams * patches, device.group_size());
  const Index bytes = a.array().bytes() + b.array().bytes() + c.array().bytes();

  const std::vector<Index> numbers{
      teams, m, n, k, Index{is_crossed}, Index{a.cols() > 1}, Index{b.cols() > 1}};
  std::vector<Argument> arguments{c.memory(), a.memory(),        a.layout().offset,
                                  b.memory(), b.layout().offset, c.cols()};
  for (const Index number : numbers) arguments.emplace_back(as_int(number));

  const auto staging = [&](Index cells) {
    return ProgramSpec{{"batch_product.cl"},
                       Defines().set("T", type).set("LOCAL_CELLS", is_staged ? cells : 0)};
  };
  ProgramSpec program = staging(teams * room);
  program.defines.set("THREADS", threads);
  for (std::size_t i = 0; i < numbers.size(); i++) program.defines.set(kNumberNames[i], numbers[i]);
  const double lost = static_cast<double>(bytes) / kBytesPerLostMicrosecond;
  if (device.programs().lets_stand_in(program, lost)) program = staging(local_cells);
  const double operations = static_cast<double>(c.cols() * patches) * static_cast<double>(32 * k);
  device.launch(device.programs().kernel("batch_product", program),
                {threads, ceil_div(c.cols(), teams), 1, device.seconds_at_worst(operations, type)},
                arguments, bytes);
}

}  // namespace

Array batch_product(const Array& a, const Array& b, const BatchSides& sides,
                    const Placement& where) {
  const OpScope scope("batch_product");
  const bool are_large = sides.rows * sides.cols * sides.depth >= kLeastEngineWork;
  const auto launch = [&](const Works& in, const Works& out) {
    (are_large ? multiply_one_by_one : multiply_at_once)(in[0], in[1], out[0], sides);
  };
  return for_members({a, b}, {{where.type, sides.rows * sides.cols}}, 0, where, launch)[0];
}

}  // namespace gpumat
