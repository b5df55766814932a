#include "array/streaming.h"
#include "fuse/convert.h"
#include "index/streamed.h"

namespace gpumat {
namespace {

// Parts side by side.
class Joined final : public MatrixRecipe {
 public:
  Joined(std::vector<Array> parts, const Placement& where, Index cols)
      : MatrixRecipe(where.device, where.type, parts.at(0).rows(), cols),
        parts_(std::move(parts)) {}

  const std::vector<Array>& parts() const { return parts_; }
  std::vector<Array> inputs() const override { return parts_; }

  Index bytes_per_cell() const override {
    Index most = 0;
    for (const Array& x : parts_) most = std::max(most, Pipeline::bytes_per_cell(x, type));
    return most + size_of(type);
  }

  Array part(const Layout& cells, Pipeline& pipeline) const override {
    const Region region = region_of(cells).value_or(Region{});
    std::vector<Array> pieces;
    Index first = 0;
    for (const Array& x : parts_) {
      const Index from = std::max<Index>(0, region.col - first);
      const Index to = std::min(x.cols(), region.col + region.cols - first);
      if (from < to) {
        pieces.push_back(pipeline.fetch(x.block({region.row, from, region.rows, to - from}), type));
      }
      first += x.cols();
    }
    const Placement where{device, type, Home::host};
    return in_step(where, cells, [pieces, where] { return joined(pieces, true, where); });
  }

 private:
  std::vector<Array> parts_;
};

// The cells of a matrix in R's order, under other dimensions.
class Reshaped final : public MatrixRecipe {
 public:
  Reshaped(const Array& x, Index rows, Index cols)
      : MatrixRecipe(x.device(), x.type(), rows, cols), x_(x) {}

  std::vector<Array> inputs() const override { return {x_}; }
  Index bytes_per_cell() const override { return MatrixRecipe::bytes_per_cell() + size_of(type); }
  bool scatters_rows() const override { return cols > 1; }

  Array part(const Layout& cells, Pipeline& pipeline) const override {
    std::vector<Array> pieces;
    const Layout runs = cells.is_dense() ? Layout{cells.size(), 1, 1, 1, cells.offset} : cells;
    for (Index run = 0; run < runs.cols; run++) {
      // The end of a column, whole columns, and the start of one.
      for (Index cell = runs.at(0, run), end = cell + runs.rows; cell < end;) {
        const Index row = cell % x_.rows();
        const Index height = std::min(x_.rows() - row, end - cell);
        const Index width = height == x_.rows() ? (end - cell) / height : 1;
        pieces.push_back(pipeline.fetch(x_.block({row, cell / x_.rows(), height, width}), type));
        cell += height * width;
      }
    }
    const Placement where{device, type, Home::host};
    return in_step(where, cells, [pieces, where]() mutable {
      for (Array& piece : pieces) piece = reshaped(piece, piece.size(), 1);
      return joined(pieces, false, where);
    });
  }

 private:
  Array x_;
};

}  // namespace

Array reshaped_or_streamed(const Array& x, Index rows, Index cols) {
  if (!is_streamed(x) || (rows == x.rows() && cols == x.cols()) ||
      (x.layout.is_dense() && is_streamed(reshaped(x, rows, cols)))) {
    return reshaped(x, rows, cols);
  }
  return made_by(std::make_shared<Reshaped>(x, rows, cols), x.home());
}

Array joined_or_streamed(const std::vector<Array>& parts, bool side_by_side,
                         const Placement& where) {
  if (std::none_of(parts.begin(), parts.end(), is_streamed)) {
    return joined(parts, side_by_side, where);
  }
  std::vector<Array> turned;
  for (const Array& x : parts) {
    evaluate_unless_streamed(x);
    turned.push_back(side_by_side ? x : x.transposed());
  }
  const Array all = streamed_join(turned, where);
  return side_by_side ? all : all.transposed();
}

// A part that is such a join itself gives its own parts, so that a loop nests none.
Array streamed_join(const std::vector<Array>& parts, const Placement& where) {
  std::vector<Array> flat;
  Index cols = 0;
  for (const Array& x : parts) {
    const MatrixRecipe* recipe = streaming_recipe(x);
    const bool is_all_of_it =
        recipe != nullptr && x.is_whole() && x.rows() == recipe->rows && x.type() == where.type;
    if (const std::vector<Array>* inner = is_all_of_it ? joined_parts(*recipe) : nullptr) {
      flat.insert(flat.end(), inner->begin(), inner->end());
    } else {
      flat.push_back(x);
    }
    cols += x.cols();
  }
  return made_by(std::make_shared<Joined>(std::move(flat), where, cols), where.home);
}

const std::vector<Array>* joined_parts(const MatrixRecipe& recipe) {
  const auto* join = dynamic_cast<const Joined*>(&recipe);
  return join != nullptr ? &join->parts() : nullptr;
}

}  // namespace gpumat
