#include "batch/members.h"
#include "index/items.h"

namespace gpumat {
namespace {

// The launch of a kernel that follows batch_team.cl, for a room of n x `width` cells.
struct Factoring {
  const char* name;
  const char* file;
  Index n, width;
  double steps;  // of n^3 multiply-adds

  // `arguments_of` gives those that follow the team's.
  template <class Arguments>
  Batches run(const Batches& operands, std::vector<Member> columns, const Placement& where,
              const Arguments& arguments_of) const {
    const OpScope scope(name);
    Device& device = where.device;
    const Index room = (n | 1) * width;
    // A launch can be sliced between members, but one has a single compute unit to itself.
    const double member_operations = steps * static_cast<double>(n) * static_cast<double>(room);
    const double member_seconds = device.seconds_at_worst(member_operations, where.type);
    if (member_seconds * device.info().compute_units > Device::longest_launch) return {};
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
      device.launch(
          device.programs().kernel(name, {{"batch_team.cl", file}, defines}),
          {teams * lanes, ceil_div(count, teams), 1, member_seconds * static_cast<double>(count)},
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

Batches batch_solve(const Array& a, const std::optional<Array>& b, Index n,
                    const Placement& where) {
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
  std::vector<Member> columns{{where.type, n}};
  if (with_vectors) columns.push_back({where.type, n * n});
  return Factoring{"batch_eigen", "batch_eigen.cl", n, 2 * n + 3, 100}.run(
      {a}, columns, where, [&](const Works& /*in*/, const Works& out) {
        return std::vector<Argument>{out[1].memory(), with_vectors ? out[2].memory() : nullptr};
      });
}

}  // namespace gpumat
