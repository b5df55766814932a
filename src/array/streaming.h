#pragma once

// Matrices that come from files, and so may be too large for the host as well as the device. They
// stay recipes, and an operation asks a Pipeline for one part of them at a time.

#include <optional>

#include "array/pipeline.h"

namespace gpumat {

// The recipe of a dense matrix, which can also make a part of it.
class MatrixRecipe : public Recipe {
 public:
  MatrixRecipe(Device& device, DType type, Index rows, Index cols)
      : device(device), type(type), rows(rows), cols(cols) {}

  bool streams() const override { return true; }
  std::shared_ptr<Buffer> make() const override;

  // Whether part() takes these cells of its buffer.
  virtual bool can_make(const Layout& cells) const { return region_of(cells).has_value(); }

  // The cells on the device, from what it has the pipeline fetch. They may be pending themselves,
  // and may be used from the next step on.
  virtual Array part(const Layout& cells, Pipeline& pipeline) const = 0;

  // What it fetches from.
  virtual std::vector<Array> inputs() const = 0;

  // What a part takes of the device for each of its cells, with all that it fetches.
  virtual Index bytes_per_cell() const;

  // How often a cell of it reads a file.
  Index reads_per_cell() const;

  // Whether a part of a column costs as much as all of it.
  virtual bool scatters_rows() const;

  // How many Pipelines run one within another to make a part.
  virtual Index nested_pipelines() const;

  // Nothing unless the cells are a rectangle of the matrix.
  std::optional<Region> region_of(const Layout& cells) const;

  Device& device;
  const DType type;
  const Index rows, cols;
};

// An Array that stands for all of a recipe's matrix, however large that is.
Array made_by(std::shared_ptr<MatrixRecipe> recipe, Home home);

// A part that `make` gives once the step that uses it has begun.
Array in_step(const Placement& where, const Layout& shape, std::function<Array()> make);

// Whether any of the values have come from a file, or will.
bool comes_from_a_file(const Array& x);

// The recipe of `x` if a Pipeline can make it in parts, or else null.
const MatrixRecipe* streaming_recipe(const Array& x);

// Whether `x` is better made in parts than whole: it would crowd the device, or is a small view,
// and is no long chain.
bool is_streamed(const Array& x);
bool is_long_chain(const Array& x);
bool would_crowd(Device& device, Index bytes);

inline void evaluate_unless_streamed(const Array& x) {
  if (!is_streamed(x)) x.buffer->evaluate();
}

// Copies it to the host a tile at a time.
void stream_to_host(const Array& x, const HostView& to);

}  // namespace gpumat
