#pragma once

// A plain result is an R vector without a class. Its values are downloaded at once, so it is safe
// in any thread, in a forked child and without the device, and it is saved as any vector is. But it
// remembers its copy on the device, until it may have changed or the allocator wants the room.

#include <Rcpp/Lightest>
#include <optional>

#include "bridge/handles.h"

namespace gpumat {

// Must come before the first is made.
void define_plain_classes();

// Without attributes. If `x` is part of the values of `owner`, it is remembered only for as long as
// those last, and needs no copy.
SEXP new_plain_result(const Array& x, const std::shared_ptr<Variable>& owner = nullptr);

// What `x` was on its device. Null unless it is a plain result, unchanged, whose device works.
const Placement* origin_of(SEXP x);

// Its copy on that device, in the shape that it has now, if it still has one.
std::optional<Array> remembered_copy(SEXP x, const Device& device);

}  // namespace gpumat
