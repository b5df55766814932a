#include "fuse/reduce_launch.h"

namespace gpumat {
namespace {

constexpr std::array kAlongMacros{"ALONG_all", "ALONG_rows", "ALONG_cols", "ALONG_groups"};

// A work-item with fewer values than this spends longer merging than reading.
constexpr Index kLeastPerItem = 32;

// Once a line is split, the merging is paid for, and an idle device is better filled.
constexpr Index kLeastPerItemOfSplit = 8;

// This many neighbours read whole cache lines.
constexpr Index kLanesAlongMemory = 64;

// With several loads of work-groups, the last one's idle compute units matter little. But each
// load adds to the merging, so it must have enough to read.
constexpr Index kMostLoads = 4;
constexpr Index kCellsPerLoad = Index{1} << 26;

// Up to this length, work-items that share a column spend longer merging than reading.
constexpr Index kLongestShortColumn = 32;

// As in scan.cl.
constexpr Index kScannedRun = 8;

}  // namespace

Index ReduceTask::lines(Index rows, Index cols) const {
  if (along == Along::groups) return groups * cols;
  return along == Along::all ? 1 : along == Along::rows ? rows : cols;
}

Index ReduceTask::length(Index rows, Index cols) const {
  if (along == Along::groups) return longest;
  return along == Along::all ? rows * cols : along == Along::rows ? cols : rows;
}

ReduceLaunch::Plan::Plan(const ReduceTask& task, const Expression& values)
    : lines(task.lines(values.rows, values.cols)), length(task.length(values.rows, values.cols)) {
  const Index threads = values.device.group_size();
  const Index spare = threads / std::min(next_power_of_two(lines), threads);
  const Index wanted = task.along == Along::rows ? ceil_div(threads, kLanesAlongMemory)
                                                 : next_power_of_two(length / kLeastPerItem);
  // Short lines keep four values for each work-item, and at least a sector's worth of lanes.
  const Index most = std::min(threads, next_power_of_two(length / 4));
  lanes = std::min(most, std::max({wanted, spare, Index{4}}));
  groups = ceil_div(lines, threads / lanes);
  const Index loads = std::clamp<Index>(lines * length / kCellsPerLoad, 1, kMostLoads);
  // Along memory, the kernel's registers leave room for three quarters of the usual work-groups.
  const Index resident = values.device.groups_to_fill() * (task.along == Along::rows ? 4 : 3) / 4;
  const Index fill = loads * resident / groups;
  const bool repays_merging = length >= 2 * lanes * kLeastPerItem;
  const Index most_pieces = repays_merging ? length / (lanes * kLeastPerItemOfSplit) : 1;
  const Index pieces = std::max<Index>(1, std::min(fill, most_pieces));
  split_length = std::max<Index>(1, ceil_div(length, pieces * lanes) * lanes);
  splits = std::max<Index>(1, ceil_div(length, split_length));
}

Array ReduceLaunch::new_states(Device& device, Index count) {
  return uninitialised({device, DType::integer, Home::device},
                       kStateBytes / size_of(DType::integer), count);
}

Index ReduceLaunch::scratch_bytes(const ReduceTask& task, const Expression& values) {
  const Plan plan(task, values);
  return plan.splits > 1 ? plan.lines * plan.splits * kStateBytes : 0;
}

ReduceLaunch::ReduceLaunch(const ReduceTask& task, const Expression& values, const Carry& carry)
    : task_(task),
      values_(values),
      carry_(carry),
      device_(values.device),
      plan_(task, values),
      generated_(values),
      op_((generated_.op_names() + (generated_.op_names().empty() ? "" : " "))
              .append(task.reducer.code)),
      scope_(op_, "fused") {
  defines_.set("RESULT", task.result.type).set(std::string("REDUCE_").append(task.reducer.code), 1);
  if (plan_.splits > 1 || carry.earlier != nullptr || carry.later != nullptr) {
    parts_.emplace(new_states(device_, plan_.lines * plan_.splits).buffer);
  }
  if (task.reducer.code == "integer_sum" && task.result.type == DType::integer) {
    // A wide sum is an integer only for want of doubles.
    const bool is_wide = task.reducer.result == Reducer::Result::wide;
    const DeferredWarning flag = is_wide ? kInexactInteger : kIntegerOverflow;
    device_.expect_warnings(flag);
    defines_.set("OVERFLOW_FLAG", flag);
  }
}

Array ReduceLaunch::reduce() {
  Array result = uninitialised(task_.result, plan_.lines, 1);
  const Pin out(result.buffer);
  if (has_short_columns()) {
    reduce_short(out.memory());
  } else {
    reduce_splits(out.memory());
    if (parts_) merge_splits(out.memory());
  }
  return result;
}

Array ReduceLaunch::scan() {
  Array result = uninitialised(task_.result, values_.rows, values_.cols);
  const Pin out(result.buffer);
  if (parts_) reduce_splits(nullptr);
  const Index threads = device_.group_size();
  const Index lanes = std::min(threads, next_power_of_two(ceil_div(plan_.length, kScannedRun)));
  device_.launch(generated_.kernel("scan", {"reducer_steps.cl", "scan.cl"}, defines_),
                 {threads, ceil_div(plan_.lines * lanes, threads), plan_.splits,
                  generated_.seconds_at_worst()},
                 generated_.arguments_after({out.memory(), parts(), values_.rows, plan_.lines,
                                             plan_.length, plan_.split_length, plan_.splits,
                                             static_cast<cl_int>(lanes), carry_.earlier}),
                 generated_.bytes_read() + result.bytes());
  if (carry_.later != nullptr) merge_splits(nullptr);
  return result;
}

// A few columns would not repay the build of another kernel.
bool ReduceLaunch::has_short_columns() const {
  const Index threads = device_.group_size();
  return task_.along == Along::cols && !parts_ && plan_.lines >= threads && plan_.length > 0 &&
         plan_.length <= std::min(kLongestShortColumn, threads);
}

void ReduceLaunch::reduce_short(cl_mem out) {
  const Index threads = device_.group_size();
  const Index cells = std::min<Index>(4, generated_.cells_per_item());
  const Index per_group = threads * cells / plan_.length;
  device_.launch(
      generated_.kernel("reduce_short", {"reducer_steps.cl", "reduce_short.cl"},
                        Defines(defines_).set("CELLS", cells)),
      {threads, ceil_div(plan_.lines, per_group), 1, generated_.seconds_at_worst()},
      generated_.arguments_after({out, static_cast<cl_int>(plan_.length), plan_.lines,
                                  static_cast<cl_int>(per_group), cl_int{task_.skip_missing}}),
      generated_.bytes_read() + plan_.lines * size_of(task_.result.type));
}

void ReduceLaunch::reduce_splits(cl_mem out) {
  Defines defines = defines_;
  defines.set(kAlongMacros[static_cast<std::size_t>(task_.along)], 1);
  defines.set("CELLS", std::min(generated_.cells_per_item(),
                                plan_.split_length <= 4 * plan_.lanes ? Index{4} : Index{8}));
  device_.launch(generated_.kernel("reduce", {"reducer_steps.cl", "reduce.cl"}, defines),
                 {device_.group_size(), plan_.groups, plan_.splits, generated_.seconds_at_worst()},
                 generated_.arguments_after(
                     {out, parts(), values_.rows, plan_.lines, plan_.length, plan_.split_length,
                      plan_.splits, carry_.position, static_cast<cl_int>(plan_.lanes),
                      cl_int{task_.skip_missing}, task_.starts, task_.groups}),
                 generated_.bytes_read() + plan_.lines * size_of(task_.result.type));
}

void ReduceLaunch::merge_splits(cl_mem out) {
  const Index threads = device_.group_size();
  const Index lanes = std::min(threads, next_power_of_two(plan_.splits / 2));
  Defines defines = defines_;
  defines.set("VALUE", values_.type).set("THREADS", threads);
  device_.launch(
      device_.programs().kernel("merge_splits",
                                {{"fused.cl", "reducer_steps.cl", "merge_splits.cl"}, defines}),
      {threads, ceil_div(plan_.lines * lanes, threads)},
      {out, parts(), plan_.lines, plan_.splits, static_cast<cl_int>(lanes),
       cl_int{task_.skip_missing}, carry_.earlier, carry_.later, device_.warning_flags()},
      plan_.lines * plan_.splits * kStateBytes);
}

}  // namespace gpumat
