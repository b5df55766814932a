#pragma once

#include <string>
#include <utility>
#include <vector>

#include "fuse/expression.h"
#include "fuse/outline.h"

namespace gpumat {

// An Expression as a kernel and its arguments, with its inputs pinned. The source depends on the
// ops, the types and how each input is addressed, and on no size or value.
class Generated {
 public:
  // A pending matrix of the root's size, and the memory that computing a cell also writes it to.
  struct SideResult {
    Array values, into;
  };

  // The kernel itself sets the field `supplied` of Inputs, for each cell of that buffer.
  explicit Generated(const Expression& root, const Buffer* supplied = nullptr,
                     const std::vector<SideResult>& side_results = {});

  // The kernel `name` of the files that follow the generated code.
  cl_kernel kernel(const char* name, std::initializer_list<Source> files, Defines defines) const;

  // A launch's own arguments, followed by the warning flags and then the expression's.
  std::vector<Argument> arguments_after(std::vector<Argument> own) const;

  // How many cells a work-item should have in flight.
  Index cells_per_item() const;

  // For all the cells, as Grid takes it.
  double seconds_at_worst() const;

  // Such as "- square exp", for the profile.
  const std::string& op_names() const { return source_->op_names; }
  Index bytes_read() const { return bytes_read_; }
  bool reads_a_transpose() const { return reads_a_transpose_; }

 private:
  using LineNumber = std::uint16_t;

  LineNumber add(const Line& line);
  LineNumber add(const Expression& expression);
  LineNumber add(const Term& term);
  LineNumber add_array(const Array& array);
  LineNumber add_stream(const Positions& cells);
  Addressing address(const Layout& layout);

  const Expression& root_;
  const Buffer* supplied_;
  Outline outline_;
  const ChainSource* source_ = nullptr;
  std::vector<Argument> arguments_;
  std::vector<Pin> pins_;
  std::vector<std::pair<Array, LineNumber>> known_;
  Index bytes_read_ = 0;
  bool reads_a_transpose_ = false;
};

}  // namespace gpumat
