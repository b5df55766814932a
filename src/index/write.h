#pragma once

#include "index/selection.h"

namespace gpumat {

// The one write path: a new version of a buffer, with `values` recycled into some cells.
//
// R cannot tell whether an object is shared, so the old version must stay valid. To cost only the
// cells written, the new version takes over its memory and leaves it a record of those cells. If
// the old one is ever used again, it rebuilds itself from that.
std::shared_ptr<Buffer> written(const std::shared_ptr<Buffer>& old, const Selection& cells,
                                const Array& values);

// The same path for other people's code, which may write anywhere. Unless nothing else can see
// `buffer`, a copy takes its place first. Call write_on_device() once the code has been queued.
Pin pinned_to_write(std::shared_ptr<Buffer>& buffer);

}  // namespace gpumat
