#include "file/reading.h"

#include <cstring>

#include "array/streaming.h"
#include "memory/footprint.h"

namespace gpumat {
namespace {

constexpr Index kWordBits = 32;

// As in unpack.cl.
constexpr Index kUnpackedPerItem = 8;

// A file that is read whole takes so many cells between interrupts.
constexpr Index kCellsPerInterrupt = Index{1} << 25;

class Lasting : public MatrixRecipe {
 public:
  Lasting(Stored stored, Device& device)
      : MatrixRecipe(device, device.supported(stored.type), stored.rows, stored.cols),
        stored(std::move(stored)) {}

  bool lasts() const override { return true; }
  void check() const override { stored.bytes->check(); }

  const Stored stored;
};

// Cells as the bytes have them. A column of `column_bytes` may end within its last cell.
class Cells final : public Lasting {
 public:
  Cells(Stored stored, Device& device, Index column_bytes)
      : Lasting(std::move(stored), device), column_bytes_(column_bytes) {}

  std::vector<Array> inputs() const override { return {}; }

  bool can_make(const Layout& cells) const override {
    if (is_ragged()) return region_of(cells).has_value();
    return cells.rows == 1 ? cells.cols == 1 || cells.col_stride > 0
                           : cells.row_stride == 1 && (cells.cols == 1 || cells.col_stride > 0);
  }

  Array part(const Layout& cells, Pipeline& pipeline) const override {
    return pipeline.fetch(source_of(cells), type, cells.rows, cells.cols);
  }

  std::shared_ptr<Buffer> make() const override {
    if (!Footprint(device).add(rows * cols * size_of(type)).fits()) return MatrixRecipe::make();
    const OpScope scope("file");
    const Array whole = uninitialised({device, type, Home::host}, rows, cols);
    const Pin pin(whole.buffer);
    const Pieces pieces(whole.layout, kCellsPerInterrupt);
    Progress progress("reading the file", pieces.count());
    for (Index number = 0; number < pieces.count(); number++) {
      const Layout piece = pieces.of(whole.layout, number);
      device.transfers().upload(source_of(piece), pin.memory(), type, piece);
      progress.step();
    }
    return whole.buffer;
  }

 private:
  Index width() const { return size_of(stored.type); }
  bool is_ragged() const { return column_bytes_ != rows * width(); }

  Transfers::Staging source_of(const Layout& cells) const {
    return
        [this, cells, reader = stored.bytes->reader()](const Region& piece, const HostView& chunk) {
          if (type == stored.type) {
            read(reader, cells.block(piece), static_cast<char*>(chunk.data));
          } else {
            std::vector<char> wider(piece.size() * width());
            read(reader, cells.block(piece), wider.data());
            copy_cells({wider.data(), stored.type, chunk.layout}, chunk);
          }
          check();
        };
  }

  void read(const Bytes::Reader& reader, const Layout& cells, char* to) const {
    const auto place_of = [&](Index cell) {
      return stored.offset + cell / rows * column_bytes_ + cell % rows * width();
    };
    const auto read_run = [&](Index first, Index count, char* into) {
      const Index end = std::min(place_of(first + count - 1) + width(),
                                 stored.offset + ((first + count - 1) / rows + 1) * column_bytes_);
      reader(place_of(first), into, end - place_of(first));
    };
    const Index pitch = cells.rows * width();
    if (!cells.is_dense()) {
      for (Index j = 0; j < cells.cols; j++) read_run(cells.at(0, j), cells.rows, to + j * pitch);
      return;
    }
    read_run(cells.offset, cells.size(), to);
    for (Index j = cells.cols - 1; j > 0 && is_ragged(); j--) {
      std::memmove(to + j * pitch, to + j * column_bytes_, column_bytes_);
    }
  }

  Index column_bytes_;
};

// Codes, from a matrix of the words that hold them.
class Unpacked final : public Lasting {
 public:
  Unpacked(const Stored& stored, Device& device)
      : Lasting(stored, device), words_(words_of(stored, device)) {}

  std::vector<Array> inputs() const override { return {words_}; }

  Array part(const Layout& cells, Pipeline& pipeline) const override {
    const Region region = region_of(cells).value_or(Region{});
    const Index per_word = kWordBits / stored.code_bits;
    const Index first = region.row / per_word;
    const Index count = ceil_div(region.row + region.rows, per_word) - first;
    const Array words =
        pipeline.fetch(words_.block({first, region.col, count, region.cols}), DType::integer);
    return in_step({device, type, Home::host}, cells, [this, words, region, per_word] {
      return unpacked(words, region.row % per_word, region.rows);
    });
  }

  // A tile of one row takes a word for each cell, but no tile has many such.
  Index bytes_per_cell() const override { return size_of(type) + ceil_div(stored.code_bits, 8); }

 private:
  static Array words_of(const Stored& codes, Device& device) {
    const Index bits = codes.rows * codes.code_bits;
    const Stored words{codes.bytes, codes.offset, ceil_div(bits, kWordBits), codes.cols,
                       DType::integer};
    return made_by(std::make_shared<Cells>(words, device, ceil_div(bits, 8)), Home::host);
  }

  Array unpacked(const Array& words, Index skipped, Index height) const {
    const OpScope scope("unpack");
    Array values = uninitialised({device, type, Home::host}, height, words.cols());
    const Pin from(words.buffer);
    const Pin to(values.buffer);
    std::optional<Pin> table;
    if (stored.table) table.emplace(stored.table->buffer);
    const Index threads = device.group_size();
    Defines defines;
    defines.set("T", type).set("BITS", stored.code_bits).set("THREADS", threads);
    device.launch(device.programs().kernel("unpack", {{"unpack.cl"}, defines}),
                  {threads, ceil_div(values.size(), threads * kUnpackedPerItem)},
                  {to.memory(), from.memory(), words.layout.offset, words.layout.col_stride,
                   skipped, height, values.size(), table ? table->memory() : nullptr},
                  words.bytes() + values.bytes());
    return values;
  }

  Array words_;
};

}  // namespace

Array stored_matrix(const Stored& stored, Device& device) {
  if (stored.code_bits > 0) return made_by(std::make_shared<Unpacked>(stored, device), Home::host);
  return made_by(std::make_shared<Cells>(stored, device, stored.rows * size_of(stored.type)),
                 Home::host);
}

const std::any* description_of(const Buffer& buffer) {
  const auto* origin = dynamic_cast<const Lasting*>(buffer.origin());
  return origin != nullptr && origin->stored.description.has_value() ? &origin->stored.description
                                                                     : nullptr;
}

}  // namespace gpumat
