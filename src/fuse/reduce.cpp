#include "fuse/reduce.h"

#include <climits>
#include <optional>

#include "core/error.h"
#include "core/profiler.h"
#include "fuse/generator.h"

namespace gpumat {
namespace {

// The type that a reducer gives.
enum class Result : std::uint8_t { same, logical, integer, wide, position };

struct Reducer {
  std::string_view name;
  std::string_view code;  // its name in reducers.cl
  Takes takes;
  Result result;
};

constexpr Reducer kReducers[] = {
    {"sum", "sum", Takes::real, Result::same},
    {"mean", "mean", Takes::real, Result::same},
    {"prod", "prod", Takes::real, Result::same},
    {"integer_sum", "integer_sum", Takes::number, Result::integer},
    {"wide_integer_sum", "integer_sum", Takes::number, Result::wide},
    {"min", "min", Takes::number, Result::same},
    {"max", "max", Takes::number, Result::same},
    {"which_min", "which_min", Takes::number, Result::position},
    {"which_max", "which_max", Takes::number, Result::position},
    {"which_max_last", "which_max_last", Takes::number, Result::position},
    {"any", "any", Takes::logical, Result::logical},
    {"all", "all", Takes::logical, Result::logical},
};

constexpr std::array kAlongMacros{"ALONG_all", "ALONG_rows", "ALONG_cols", "ALONG_groups"};

// As in reducers.cl.
constexpr Index kStateBytes = 32;

// A work-item with fewer values than this spends longer merging than reading.
constexpr Index kLeastPerItem = 32;

// This many neighbours read whole cache lines.
constexpr Index kLanesAlongMemory = 64;

// With several loads of work-groups, the last one's idle compute units matter little.
constexpr Index kLoadsOfGroups = 4;

// Up to this length, work-items that share a column spend longer merging than reading.
constexpr Index kLongestShortColumn = 32;

const Reducer& find_reducer(std::string_view name) {
  for (const Reducer& reducer : kReducers) {
    if (reducer.name == name) return reducer;
  }
  throw ArgumentError(text("There is no reducer \"", name, "\"."));
}

DType value_type(const Reducer& reducer, const Array& x) {
  if (reducer.takes == Takes::logical) return DType::logical;
  if (is_floating(x.type())) return x.type();
  return reducer.takes == Takes::real ? x.device().supported(DType::float64) : DType::integer;
}

DType result_type(const Reducer& reducer, const Array& x) {
  if (reducer.result == Result::same) return value_type(reducer, x);
  if (reducer.result == Result::logical) return DType::logical;
  const bool wide =
      reducer.result == Result::wide || (reducer.result == Result::position && x.size() > INT_MAX);
  return wide && x.device().info().has_double ? DType::float64 : DType::integer;
}

// The lines to reduce, and how work-items share them. The names are those of reduce.cl.
struct Plan {
  Along along;
  Index lines, length;
  Index lanes = 1, split_length = 1, splits = 1;

  Plan(const Device& device, Along along, Index lines, Index length)
      : along(along), lines(lines), length(length) {
    const Index threads = device.group_size();
    const Index spare = threads / std::min(next_power_of_two(lines), threads);
    const Index wanted = along == Along::rows ? ceil_div(threads, kLanesAlongMemory)
                                              : next_power_of_two(length / kLeastPerItem);
    // Short lines keep four values for each work-item, and at least a sector's worth of lanes.
    const Index most = std::min(threads, next_power_of_two(length / 4));
    lanes = std::min(most, std::max({wanted, spare, Index{4}}));
    const Index fill = kLoadsOfGroups * device.groups_to_fill() / groups(device);
    const Index pieces = std::max<Index>(1, std::min(fill, length / (lanes * kLeastPerItem)));
    split_length = std::max<Index>(1, ceil_div(length, pieces * lanes) * lanes);
    splits = std::max<Index>(1, ceil_div(length, split_length));
  }

  Index groups(const Device& device) const { return ceil_div(lines, device.group_size() / lanes); }
};

// One reduction or scan, from its expression to its result.
class Job {
 public:
  Job(std::string_view name, const Array& x, Along along, Index lines, Index length, Index results)
      : reducer_(find_reducer(name)),
        device_(x.device()),
        values_(reading(x, value_type(reducer_, x))),
        plan_(device_, along, lines, length),
        result_(uninitialised({device_, result_type(reducer_, x), x.home()}, results, 1)),
        out_(result_.buffer),
        generated_(values_),
        op_(generated_.op_names() + (generated_.op_names().empty() ? "" : " ") +
            std::string(reducer_.code)),
        scope_(op_, "fused") {
    defines_.set("RESULT", result_.type()).set(text("REDUCE_", reducer_.code), 1);
    if (plan_.splits > 1) {
      const Index words = kStateBytes / size_of(DType::integer);
      const Placement where{device_, DType::integer, Home::device};
      parts_.emplace(uninitialised(where, words * lines, plan_.splits).buffer);
    }
    if (reducer_.code == "integer_sum" && result_.type() == DType::integer) {
      device_.expect_cautions(kIntegerOverflow);
    }
  }

  Array reduce(bool skip_missing, cl_mem starts = nullptr, Index groups = 1) {
    if (has_short_columns()) {
      reduce_short(skip_missing);
      return result_;
    }
    reduce_splits(skip_missing, starts, groups);
    if (parts_) merge_splits(skip_missing);
    return result_;
  }

  Array scan() {
    if (parts_) reduce_splits(false, nullptr, 1);
    device_.launch(generated_.kernel("scan", {"reducers.cl", "scan.cl"}, defines_),
                   {device_.group_size(), plan_.splits},
                   generated_.arguments_after(
                       {out_.memory(), parts(), values_.rows, plan_.length, plan_.split_length}),
                   generated_.bytes_read() + result_.bytes());
    return result_;
  }

 private:
  cl_mem parts() const { return parts_ ? parts_->memory() : nullptr; }

  // A few columns would not repay the build of another kernel.
  bool has_short_columns() const {
    const Index threads = device_.group_size();
    return plan_.along == Along::cols && plan_.lines >= threads && plan_.length > 0 &&
           plan_.length <= std::min(kLongestShortColumn, threads);
  }

  void reduce_short(bool skip_missing) {
    const Index threads = device_.group_size();
    const Index cells = generated_.cells_per_item();
    const Index per_group = threads * cells / plan_.length;
    device_.launch(
        generated_.kernel("reduce_short", {"reducers.cl", "reduce_short.cl"},
                          Defines(defines_).set("CELLS", cells)),
        {threads, ceil_div(plan_.lines, per_group)},
        generated_.arguments_after({out_.memory(), static_cast<cl_int>(plan_.length), plan_.lines,
                                    static_cast<cl_int>(per_group), cl_int{skip_missing}}),
        generated_.bytes_read() + result_.bytes());
  }

  void reduce_splits(bool skip_missing, cl_mem starts, Index groups) {
    Defines defines = defines_;
    defines.set(kAlongMacros[static_cast<std::size_t>(plan_.along)], 1);
    defines.set("CELLS", std::min(generated_.cells_per_item(),
                                  plan_.split_length <= 4 * plan_.lanes ? Index{4} : Index{8}));
    device_.launch(
        generated_.kernel("reduce", {"reducers.cl", "reduce.cl"}, defines),
        {device_.group_size(), plan_.groups(device_), plan_.splits},
        generated_.arguments_after({out_.memory(), parts(), values_.rows, plan_.lines, plan_.length,
                                    plan_.split_length, static_cast<cl_int>(plan_.lanes),
                                    cl_int{skip_missing}, starts, groups}),
        generated_.bytes_read() + result_.bytes());
  }

  void merge_splits(bool skip_missing) {
    const Index threads = device_.group_size();
    const Index lanes = std::min(threads, next_power_of_two(plan_.splits / 2));
    Defines defines = defines_;
    defines.set("VALUE", values_.type).set("THREADS", threads);
    device_.launch(device_.programs().kernel(
                       "merge_splits", {"fused.cl", "reducers.cl", "merge_splits.cl"}, defines),
                   {threads, ceil_div(plan_.lines * lanes, threads)},
                   {out_.memory(), parts(), plan_.lines, plan_.splits, static_cast<cl_int>(lanes),
                    cl_int{skip_missing}, device_.cautions()},
                   plan_.lines * plan_.splits * kStateBytes);
  }

  const Reducer& reducer_;
  Device& device_;
  const Expression values_;
  const Plan plan_;
  const Array result_;
  const Pin out_;
  const Generated generated_;
  const std::string op_;
  const OpScope scope_;
  Defines defines_;
  std::optional<Pin> parts_;
};

Array no_results(std::string_view name, const Array& x) {
  return uninitialised({x.device(), result_type(find_reducer(name), x), x.home()}, 0, 1);
}

bool ignores_order(std::string_view reducer) { return reducer.rfind("which", 0) != 0; }

}  // namespace

Array reduce(std::string_view reducer, const Array& x, Along along, bool skip_missing) {
  // A transposed view is read in the order of its memory.
  if (x.layout.is_row_major() && !x.layout.transposed().is_row_major() &&
      (along != Along::all || ignores_order(reducer))) {
    const Along other = along == Along::rows ? Along::cols : Along::rows;
    return reduce(reducer, x.transposed(), along == Along::all ? along : other, skip_missing);
  }
  const Index lines = along == Along::all ? 1 : along == Along::rows ? x.rows() : x.cols();
  if (lines == 0) return no_results(reducer, x);
  return Job(reducer, x, along, lines, x.size() / lines, lines).reduce(skip_missing);
}

Array reduce_groups(std::string_view reducer, const Array& x, const Array& starts, Index longest,
                    bool skip_missing) {
  const Index groups = starts.size() - 1;
  const Index lines = groups * x.cols();
  const Pin pin(starts.buffer);
  const Array sums = lines == 0 ? no_results(reducer, x)
                                : Job(reducer, x, Along::groups, lines, longest, lines)
                                      .reduce(skip_missing, pin.memory(), groups);
  return {sums.buffer, Layout::dense(groups, x.cols())};
}

Array scan(std::string_view reducer, const Array& x) {
  if (x.size() == 0) return no_results(reducer, x);
  return Job(reducer, x, Along::all, 1, x.size(), x.size()).scan();
}

Array which(const Array& x) {
  Device& device = x.device();
  const Placement where{device, DType::integer, Home::device};
  const Array counts =
      scan("integer_sum", map(find_op("is_true", 1), {x}, where, x.rows(), x.cols()));
  const OpScope scope("which");
  std::int32_t found = 0;
  if (x.size() > 0) {
    to_host(counts.block(x.size() - 1, 0, 1, 1), {&found, DType::integer, Layout::dense(1, 1)});
  }
  Array positions = uninitialised(where, found, 1);
  if (found == 0) return positions;
  const Pin from(counts.buffer);
  const Pin to(positions.buffer);
  device.launch_per_item(device.programs().kernel("which", {"which.cl"}, {}), x.size(),
                         {from.memory(), x.size(), to.memory()}, counts.bytes());
  return positions;
}

}  // namespace gpumat
