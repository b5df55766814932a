#include "fuse/map.h"

#include "core/profiler.h"
#include "fuse/generator.h"
#include "fuse/tiles.h"
#include "memory/footprint.h"

namespace gpumat {
namespace {

// More inputs than this at a time would not stay in a work-item's registers.
constexpr Index kMostCellsInSquares = 16;

// Each takes a kernel argument beyond those that a chain may have.
constexpr std::size_t kMostResults = 6;

// Values that a kernel has made beside its own.
class Made final : public Recipe {
 public:
  explicit Made(std::shared_ptr<Buffer> values) : values_(std::move(values)) {}
  std::shared_ptr<Buffer> make() const override { return values_; }

 private:
  std::shared_ptr<Buffer> values_;
};

Placement placement_of(const Expression& expression) {
  return {expression.device, expression.type, Home::device};
}

Array computed_on_device(const Expression& expression,
                         const std::vector<Generated::SideResult>& side_results = {}) {
  Array result = uninitialised(placement_of(expression), expression.rows, expression.cols);
  const Generated generated(expression, nullptr, side_results);
  const OpScope scope(
      generated.op_names().empty() ? "copy" : std::string_view(generated.op_names()), "fused");
  const Pin into(result.buffer);
  Device& device = expression.device;
  const Index threads = device.group_size();
  const Index rows = expression.rows;
  const Index cols = expression.cols;
  const auto [side, patch_rows] = device.tuning().squares;
  const Index share = side * side / threads;
  // Thin matrices would leave most of each square empty, and tiny work-groups cannot cover one.
  const bool in_squares = generated.reads_a_transpose() && std::min(rows, cols) >= side &&
                          share >= 1 && share <= kMostCellsInSquares;
  const Index cells = in_squares ? share : generated.cells_per_item();
  const Index groups = in_squares ? ceil_div(rows, side) * ceil_div(cols, side)
                                  : ceil_div(rows * cols, threads * cells);
  Defines defines;
  if (in_squares) defines.set("SQUARE", side).set("PATCH_ROWS", patch_rows);
  cl_kernel kernel = generated.kernel("map", {"map.cl"}, defines.set("CELLS", cells));
  device.launch(kernel, {threads, groups, 1, generated.seconds_at_worst()},
                generated.arguments_after({into.memory(), rows, cols}),
                generated.bytes_read() + result.bytes());
  return result;
}

Array computed_in_tiles(const Expression& expression) {
  const OpScope scope("tiles", "fused");
  Array result = uninitialised_on_host(placement_of(expression), expression.rows, expression.cols);
  Tiles tiles(expression, 2 * Index{size_of(expression.type)});
  tiles.for_each(Tiles::Order::by_column, [&](const Expression& tile, const Region& region) {
    tiles.pipeline().deliver(computed_on_device(tile), result.block(region));
  });
  return result;
}

// Whether the result is pending, though all that it reads is at hand.
bool is_ready_chain(const Array& x) {
  const Expression* chain = Expression::behind(x, x.buffer->count());
  if (chain == nullptr || chain->follows_a_file) return false;
  const std::vector<Array> inputs = chain->inputs();
  const auto is_ready = [](const Array& input) { return input.buffer->is_on_device(); };
  return std::all_of(inputs.begin(), inputs.end(), is_ready);
}

bool can_share_a_launch(const std::vector<Array>& results) {
  const Array& first = results.front();
  const Expression all(first.device(), nullptr, {results.begin(), results.end()}, first.type(),
                       first.type(), first.rows(), first.cols());
  Footprint footprint(first.device());
  for (const Array& input : all.inputs()) footprint.add(*input.buffer);
  for (const Array& result : results) footprint.add(result.bytes());
  return all.fits_a_kernel() && footprint.fits();
}

// The last is the root, and the others may be its steps.
void evaluate_in_one_launch(const std::vector<Array>& results) {
  std::vector<Generated::SideResult> others;
  for (auto x = results.begin(); x + 1 != results.end(); ++x) {
    others.push_back({*x, uninitialised({x->device(), x->type(), Home::device}, x->size(), 1)});
  }
  const Array& root = results.back();
  give_values(*root.buffer, computed_on_device(*Expression::behind(root, root.size()), others));
  for (const auto& [values, into] : others) give_values(*values.buffer, into);
}

}  // namespace

void give_values(Buffer& pending, const Array& values) {
  pending.set_recipe(std::make_shared<Made>(values.buffer));
  pending.evaluate();
}

void evaluate_together(std::vector<Array> results) {
  while (results.size() > 1) {
    std::vector<Array> team;
    std::vector<Array> rest;
    for (const Array& x : results) {
      const auto is_same = [&](const Array& other) { return other.buffer == x.buffer; };
      if (!is_ready_chain(x) || std::any_of(team.begin(), team.end(), is_same)) continue;
      team.push_back(x);
      const bool is_alike = x.size() == team[0].size() && &x.device() == &team[0].device();
      if (team.size() == 1 || (is_alike && team.size() <= kMostResults && can_share_a_launch(team)))
        continue;
      team.pop_back();
      rest.push_back(x);
    }
    if (team.size() > 1) evaluate_in_one_launch(team);
    results = std::move(rest);
  }
}

Array computed(const Expression& expression) {
  const Index bytes = expression.rows * expression.cols * size_of(expression.type);
  return expression.fits_beside({bytes}) ? computed_on_device(expression)
                                         : computed_in_tiles(expression);
}

}  // namespace gpumat
