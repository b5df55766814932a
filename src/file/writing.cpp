#include "file/writing.h"

#include <cstdio>
#include <system_error>

#include "fuse/map.h"
#include "fuse/tiles.h"

namespace gpumat {
namespace {

void write_cells(const Array& x, const system::File& file) {
  if (x.size() == 0) return;
  const Index width = size_of(x.type());
  const Expression cells = reading(x, x.type());
  Tiles tiles(cells, 2 * width);
  // Both a tile and a piece of it are runs of cells in R's order.
  tiles.for_each(Tiles::Order::by_column, [&](const Expression& tile, const Region& region) {
    const Layout places = Layout::dense(x.rows(), x.cols()).block(region);
    tiles.pipeline().deliver(
        computed(tile), [&file, places, width](const Region& piece, const HostView& chunk) {
          file.write(places.at(piece.row, piece.col) * width, static_cast<const char*>(chunk.data),
                     piece.size() * width);
        });
  });
  x.device().raise_deferred_warnings();
  file.flush_to_disk();
}

// Renaming must not replace a folder or a device.
void check_replaceable(const std::string& path) {
  try {
    system::stamp_of(path);
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::no_such_file_or_directory) throw;
  }
}

}  // namespace

std::shared_ptr<OpenFile> write_matrix(const Array& x, const std::string& path,
                                       const std::string& scratch) {
  const OpScope scope("write");
  const std::unique_ptr<const char, int (*)(const char*)> remover(scratch.c_str(), std::remove);
  try {
    check_replaceable(path);
    {
      const system::File file(scratch, system::File::Mode::create);
      file.take_access_of(path);
      write_cells(x, file);
    }
    // Once it has the path, another process may replace it.
    auto written = std::make_shared<OpenFile>(path, scratch);
    system::replace_file(scratch, path);
    return written;
  } catch (const std::system_error& error) {
    throw FileError(text("Cannot write \"", path, "\": ", error.code().message(), "."));
  }
}

}  // namespace gpumat
