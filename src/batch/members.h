#pragma once

#include "batch/batch.h"
#include "work/work.h"

namespace gpumat {

// A little under the 32 KiB of local memory that every device has.
inline constexpr Index kTeamsBytes = Index{30} << 10;

// The cells of a member of a result.
struct Member {
  DType type;
  Index cells;
};

using Works = std::vector<Work>;
using MembersLaunch = std::function<void(const Works& operands, const Works& results)>;

inline Index apart(const Work& batch) { return batch.cols() == 1 ? 0 : batch.rows(); }

// Runs `launch` on all of the members, or else on some at a time. It may take `scratch` more cells
// for each.
Batches for_members(const Batches& operands, const std::vector<Member>& columns, Index scratch,
                    const Placement& where, const MembersLaunch& launch);

}  // namespace gpumat
