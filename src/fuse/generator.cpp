#include "fuse/generator.h"

namespace gpumat {
namespace {

// The multiply-adds that a costly op, such as exp, takes.
constexpr double kOperationsPerOp = 32;

// Room for so many of each spares a usual chain any growing.
constexpr std::size_t kUsualCount = 16;

}  // namespace

Generated::Generated(const Expression& root, const Buffer* supplied,
                     const std::vector<SideResult>& side_results)
    : root_(root), supplied_(supplied) {
  outline_.reserve(kUsualCount);
  arguments_.reserve(kUsualCount);
  known_.reserve(kUsualCount);
  pins_.reserve(kUsualCount);
  for (const auto& [values, into] : side_results) {
    Line store{Line::Kind::store, values.type()};
    store.arguments[0] = add(Term(values));
    arguments_.emplace_back(pins_.emplace_back(into.buffer).memory());
    add(store);
  }
  add(root);
  if (arguments_.empty()) arguments_.emplace_back(cl_int{0});
  source_ = &source_of(outline_);
}

Generated::LineNumber Generated::add(const Line& line) {
  outline_.push_back(line);
  return static_cast<LineNumber>(outline_.size() - 1);
}

// An operand may be shorter than the result, and is then recycled.
Addressing Generated::address(const Layout& layout) {
  arguments_.emplace_back(layout.offset);
  if (layout.size() == root_.rows * root_.cols && layout.is_dense()) return Addressing::dense;
  const bool same_shape = layout.rows == root_.rows && layout.cols == root_.cols;
  const bool one_column = layout.rows == root_.rows && layout.cols == 1;
  const bool one_cell = layout.size() == 1;
  arguments_.emplace_back(one_cell ? 0 : layout.row_stride);
  arguments_.emplace_back(one_cell || one_column ? 0 : layout.col_stride);
  if (same_shape || one_column || one_cell) {
    reads_a_transpose_ |= same_shape && layout.col_stride == 1 && layout.row_stride > 1;
    return Addressing::strided;
  }
  arguments_.insert(arguments_.end(), {layout.rows, layout.cols});
  return Addressing::recycled;
}

Generated::LineNumber Generated::add_stream(const Positions& cells) {
  const Addressing addressing = address(cells.layout);
  for (const std::uint32_t word : cells.key.value_or(RandomKey{})) arguments_.emplace_back(word);
  return add(Line{Line::Kind::stream, DType::integer, addressing});
}

Generated::LineNumber Generated::add_array(const Array& array) {
  if (const Expression* pending = Expression::behind(array, root_.rows * root_.cols)) {
    return add(*pending);
  }
  if (array.buffer.get() == supplied_) return add(Line{Line::Kind::supplied, array.type()});
  arguments_.emplace_back(pins_.emplace_back(array.buffer).memory());
  bytes_read_ += std::min(array.bytes(), array.buffer->bytes());
  return add(Line{Line::Kind::array, array.type(), address(array.layout)});
}

Generated::LineNumber Generated::add(const Term& term) {
  if (const auto* scalar = std::get_if<Scalar>(&term)) {
    arguments_.emplace_back(scalar->bits, scalar->type);
    return add(Line{Line::Kind::scalar, scalar->type});
  }
  if (const auto* positions = std::get_if<Positions>(&term)) {
    return add(Line{Line::Kind::positions, DType::integer, address(positions->layout)});
  }
  const auto& array = std::get<Array>(term);
  for (const auto& [seen, number] : known_) {
    const bool is_supplied = seen.buffer == array.buffer && array.buffer.get() == supplied_;
    if (is_supplied || seen.same_view_as(array)) return number;
  }
  const LineNumber number = add_array(array);
  known_.emplace_back(array, number);
  return number;
}

Generated::LineNumber Generated::add(const Expression& expression) {
  expression.times_computed++;
  Line step{Line::Kind::step, expression.type};
  step.op = expression.op;
  step.argument_type = expression.argument_type;
  step.keeps_integers = expression.keeps_integers;
  step.has_warned = expression.has_warned;
  step.possible_warning = expression.possible_warning();
  for (std::size_t i = 0; i < expression.arguments.size(); i++) {
    const Term& argument = expression.arguments[i];
    const bool is_stream = i == 0 && step.op != nullptr && step.op->takes == Takes::stream;
    step.arguments.at(i) = is_stream ? add_stream(std::get<Positions>(argument)) : add(argument);
  }
  return add(step);
}

cl_kernel Generated::kernel(const char* name, std::initializer_list<Source> files,
                            Defines defines) const {
  ProgramSpec spec{{}, std::move(defines)};
  spec.sources.reserve(kUsualCount);
  spec.sources.emplace_back("fused.cl");
  for (const auto& [file, type] : source_->libraries) {
    spec.sources.insert(spec.sources.end(),
                        {Source::literal("#undef T\n#define T "), Source::literal(cl_name(type)),
                         Source::literal("\n"), file});
  }
  spec.sources.push_back(Source::literal(source_->code, source_->name));
  spec.sources.insert(spec.sources.end(), files);
  spec.defines.set("VALUE", root_.type).set("THREADS", root_.device.group_size());
  return root_.device.programs().kernel(name, spec);
}

std::vector<Argument> Generated::arguments_after(std::vector<Argument> own) const {
  root_.device.expect_warnings(source_->possible_warnings);
  own.reserve(own.size() + 1 + arguments_.size());
  own.emplace_back(root_.device.warning_flags());
  own.insert(own.end(), arguments_.begin(), arguments_.end());
  return own;
}

double Generated::seconds_at_worst() const {
  const auto cells = static_cast<double>(root_.rows * root_.cols);
  return root_.device.seconds_at_worst(cells * (source_->cost + 1) * kOperationsPerOp,
                                       source_->widest_type);
}

// About eight loads in flight fill a GPU's bus. A CPU gains nothing, and would build for longer,
// and so would an op that iterates.
Index Generated::cells_per_item() const {
  if (root_.device.info().kind == "cpu" || source_->cost > source_->ops) return 1;
  if (pins_.size() > 4 || source_->ops > 16) return 2;
  return pins_.size() > 1 || source_->ops > 2 ? 4 : 8;
}

}  // namespace gpumat
