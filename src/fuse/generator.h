#pragma once

#include <string>
#include <utility>
#include <vector>

#include "fuse/expression.h"

namespace gpumat {

// An Expression as OpenCL C in the form that inst/kernels/fused.cl describes, with its inputs
// pinned. The source depends on the ops, the types and how each input is addressed, and on no
// size or value.
class Generated {
 public:
  // The kernel itself sets the field `supplied` of Inputs, for each cell of that buffer.
  explicit Generated(const Expression& root, const Buffer* supplied = nullptr);

  // The kernel `name` of the files that follow the generated code.
  cl_kernel kernel(const char* name, std::initializer_list<Source> files, Defines defines) const;

  // A launch's own arguments, followed by the warning flags and then the expression's.
  std::vector<Argument> arguments_after(std::vector<Argument> own) const;

  // How many cells a work-item should have in flight.
  Index cells_per_item() const;

  // For all the cells, as Grid takes it.
  double seconds_at_worst() const;

  // Such as "- square exp", for the profile.
  const std::string& op_names() const { return op_names_; }
  Index bytes_read() const { return bytes_read_; }
  bool reads_a_transpose() const { return reads_a_transpose_; }

 private:
  struct Value {
    std::string code;
    DType type;
  };

  Value emit(const Expression& expression);

  // Takes back the flags that a step sets.
  template <class Emit>
  Value muted_if(bool is_muted, const Emit& emit_step);
  Value emit(const Term& term);
  Value emit_array(const Array& array);
  Value convert(const Value& value, DType type, bool keeps_integers);
  Value define(DType type, const std::string& code);
  Value input(DType type, const std::string& code);
  std::string field(std::string_view declared_as, const std::string& code);
  std::string stream(const Positions& cells);
  void include(const Library& library, DType type);
  std::string address(const Layout& layout);
  std::string parameter(std::string_view declared_as, Argument value);

  const Expression& root_;
  const Buffer* supplied_;
  std::string parameters_, names_, fields_, loads_, steps_, op_names_;
  std::vector<Argument> arguments_;
  std::vector<Pin> pins_;
  std::vector<std::pair<Array, Value>> known_;
  std::vector<std::pair<std::string_view, DType>> included_;
  int values_ = 0, ops_ = 0, cost_ = 0, possible_warnings_ = 0;
  Index bytes_read_ = 0;
  DType widest_type_ = DType::logical;
  bool reads_a_transpose_ = false;
};

}  // namespace gpumat
