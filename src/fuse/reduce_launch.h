#pragma once

#include <optional>

#include "core/profiler.h"
#include "fuse/generator.h"
#include "fuse/reduce.h"
#include "fuse/reducer_table.h"

namespace gpumat {

// What to reduce an expression's values to.
struct ReduceTask {
  const Reducer& reducer;
  Along along;
  Placement result;
  bool skip_missing = false;

  // For Along::groups, as reduce_groups() describes them.
  cl_mem starts = nullptr;
  Index groups = 1, longest = 0;

  Index lines(Index rows, Index cols) const;
  Index length(Index rows, Index cols) const;
};

// How lines that run through several tiles reach this one, and leave it.
struct Carry {
  Index position = 0;        // how far they have come
  cl_mem earlier = nullptr;  // their states so far
  cl_mem later = nullptr;    // where to leave those, if the lines go on
};

// The launches of one reduction or scan, whose inputs fit on the device.
class ReduceLaunch {
 public:
  // As in reducer_steps.cl.
  static constexpr Index kStateBytes = 32;

  static Array new_states(Device& device, Index count);

  // What it needs on the device besides its inputs and its result.
  static Index scratch_bytes(const ReduceTask& task, const Expression& values);

  ReduceLaunch(const ReduceTask& task, const Expression& values, const Carry& carry = {});

  // A result for each line, which is undefined if the lines go on.
  Array reduce();

  // A result for each cell.
  Array scan();

 private:
  // The lines, and how work-items share them. The names are those of reduce.cl.
  struct Plan {
    Index lines, length;
    Index lanes = 1, split_length = 1, splits = 1, groups = 1;

    Plan(const ReduceTask& task, const Expression& values);
  };

  cl_mem parts() const { return parts_ ? parts_->memory() : nullptr; }
  bool has_short_columns() const;
  void reduce_short(cl_mem out);
  void reduce_splits(cl_mem out);
  void merge_splits(cl_mem out);

  const ReduceTask& task_;
  const Expression& values_;
  const Carry carry_;
  Device& device_;
  const Plan plan_;
  const Generated generated_;
  const std::string op_;
  const OpScope scope_;
  Defines defines_;
  std::optional<Pin> parts_;
};

}  // namespace gpumat
