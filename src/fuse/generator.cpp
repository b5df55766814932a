#include "fuse/generator.h"

namespace gpumat {
namespace {

constexpr std::array<std::string_view, 5> kArgumentNames{"a", "b", "c", "d", "e"};

// The multiply-adds that a costly op, such as exp, takes.
constexpr double kOperationsPerOp = 32;

// Faster than text(), which matters at every launch.
template <class... Parts>
std::string join(const Parts&... parts) {
  std::string joined;
  (joined.append(parts), ...);
  return joined;
}

int first_number(const Op& op) { return op.takes == Takes::stream ? 1 : 0; }

// The op's code, behind the tests that let a missing argument through.
std::string guarded_code(const Op& op, DType taken, DType given) {
  const bool use_integer = !is_floating(taken) && !op.integer_code.empty();
  const bool unguarded = op.missing == Missing::in_code ||
                         (op.missing == Missing::arithmetic && part_type(taken) == DType::float64);
  std::string code;
  // In R's functions of several numbers, an NA prevails over an earlier NaN.
  if (op.missing == Missing::warns_of_nan && !is_complex(taken)) {
    for (int i = first_number(op) + 1; i < op.arity; i++) {
      code += join("IS_NA(T, ", kArgumentNames[i], ") ? NA(T) : ");
    }
  }
  for (int i = first_number(op); i < op.arity && !unguarded; i++) {
    const std::string_view name = kArgumentNames[i];
    code += is_complex(taken) && op.missing != Missing::passes
                ? join("IS_NA(T, ", name, ") ? NA_", cl_name(given), " : ")
                : join("IS_MISSING(T, ", name, ") ? ", given == taken ? name : "NA_int", " : ");
  }
  return join(code, "(", cl_name(given), ")(", use_integer ? op.integer_code : op.code, ")");
}

}  // namespace

Generated::Generated(const Expression& root, const Buffer* supplied)
    : root_(root), supplied_(supplied) {
  if (supplied != nullptr) fields_ = join(cl_name(supplied->type()), " supplied; ");
  const Value result = emit(root);
  steps_ += join("return ", result.code, ";\n");
  // A kernel's list of parameters ends in these, so there must be one.
  if (arguments_.empty()) parameter("int", cl_int{0});
}

std::string Generated::parameter(std::string_view declared_as, Argument value) {
  std::string name = "p" + std::to_string(arguments_.size());
  const char* comma = arguments_.empty() ? "" : ", ";
  parameters_ += join(comma, declared_as, " ", name);
  names_ += join(comma, name);
  arguments_.push_back(value);
  return name;
}

// Where the cell that the kernel is at lies in an operand, which may be shorter and recycled.
std::string Generated::address(const Layout& layout) {
  const auto number = [this](Index value) { return parameter("long", value); };
  const std::string offset = number(layout.offset);
  if (layout.size() == root_.rows * root_.cols && layout.is_dense()) return offset + " + cell";
  const bool same_shape = layout.rows == root_.rows && layout.cols == root_.cols;
  const bool one_column = layout.rows == root_.rows && layout.cols == 1;
  const bool one_cell = layout.size() == 1;
  const std::string row_stride = number(one_cell ? 0 : layout.row_stride);
  const std::string col_stride = number(one_cell || one_column ? 0 : layout.col_stride);
  if (same_shape || one_column || one_cell) {
    reads_a_transpose_ |= same_shape && layout.col_stride == 1 && layout.row_stride > 1;
    return join(offset, " + row * ", row_stride, " + col * ", col_stride);
  }
  const std::string rows = number(layout.rows);
  const std::string cols = number(layout.cols);
  return join(offset, " + cell % ", rows, " * ", row_stride, " + cell / ", rows, " % ", cols, " * ",
              col_stride);
}

std::string Generated::field(std::string_view declared_as, const std::string& code) {
  const std::string name = "v" + std::to_string(values_++);
  fields_ += join(declared_as, " ", name, "; ");
  loads_ += join("in.", name, " = ", code, ";\n");
  return "in." + name;
}

Generated::Value Generated::input(DType type, const std::string& code) {
  return {field(cl_name(type), code), type};
}

// As philox.cl takes it.
std::string Generated::stream(const Positions& cells) {
  const RandomKey key = cells.key.value_or(RandomKey{});
  const std::string cell = join("(", address(cells.layout), ")");
  const std::string low = parameter("uint", key[0]);
  const std::string high = parameter("uint", key[1]);
  return field("uint4",
               join("(uint4)((uint)", cell, ", (uint)(", cell, " >> 32), ", low, ", ", high, ")"));
}

void Generated::include(const Library& library, DType type) {
  for (const char* file : library) {
    const std::pair<std::string_view, DType> part{file == nullptr ? "" : file, type};
    if (file != nullptr && std::count(included_.begin(), included_.end(), part) == 0) {
      included_.push_back(part);
    }
  }
}

Generated::Value Generated::define(DType type, const std::string& code) {
  const std::string name = "v" + std::to_string(values_++);
  steps_ += join(cl_name(type), " ", name, code.empty() ? "" : " = ", code, ";\n");
  return {name, type};
}

Generated::Value Generated::convert(const Value& value, DType type, bool keeps_integers) {
  if (value.type == type || (value.type == DType::logical && type == DType::integer)) return value;
  const std::string& x = value.code;
  const std::string_view from = cl_name(value.type);
  const std::string_view to = cl_name(type);
  if (is_complex(type)) {
    const auto part = [&](const char* which) {
      return convert({x + which, part_type(value.type)}, part_type(type), false).code;
    };
    const bool has_both = is_complex(value.type);
    const std::string real = part(has_both ? ".x" : "");
    const std::string imaginary = has_both ? part(".y")
                                  : is_floating(value.type)
                                      ? "0"
                                      : join(x, " == NA_int ? ", real, " : 0");
    return define(type, join("(", to, ")(", real, ", ", imaginary, ")"));
  }
  if (is_complex(value.type)) {
    if (type != DType::logical) return convert({x + ".x", part_type(value.type)}, type, false);
    return define(
        type, join("IS_MISSING(", from, ", ", x, ") ? NA_int : ", x, ".x != 0 || ", x, ".y != 0"));
  }
  if (is_floating(type) && keeps_integers && value.type == DType::integer) {
    possible_warnings_ |= kInexactInteger;
    const std::string is_lost = join("(long)(float)", x, " != ", x);
    steps_ += join("if (", is_lost, ") *warnings |= INEXACT_INTEGER;\n");
    return define(type, join(x, " == NA_int || ", is_lost, " ? NA_float : (float)", x));
  }
  if (is_floating(type)) {
    return define(type, join("IS_NA(", from, ", ", x, ") ? NA_", to, " : (", to, ")", x));
  }
  const std::string missing = join("IS_MISSING(", from, ", ", x, ")");
  if (type == DType::logical) return define(type, join(missing, " ? NA_int : ", x, " != 0"));
  possible_warnings_ |= kOutsideIntegerRange;
  steps_ += join("if (fabs(", x, ") >= 0x1p31f) *warnings |= OUTSIDE_INTEGER_RANGE;\n");
  return define(type, join("fabs(", x, ") < 0x1p31f ? (int)", x, " : NA_int"));
}

Generated::Value Generated::emit_array(const Array& array) {
  if (const Expression* pending = Expression::behind(array, root_.rows * root_.cols)) {
    return emit(*pending);
  }
  if (array.buffer.get() == supplied_) return {"in.supplied", array.type()};
  cl_mem memory = pins_.emplace_back(array.buffer).memory();
  bytes_read_ += std::min(array.bytes(), array.buffer->bytes());
  const std::string data = parameter(join("__global const ", cl_name(array.type()), "*"), memory);
  return input(array.type(), join(data, "[", address(array.layout), "]"));
}

Generated::Value Generated::emit(const Term& term) {
  if (const auto* scalar = std::get_if<Scalar>(&term)) {
    return input(scalar->type, parameter(cl_name(scalar->type), {scalar->bits, scalar->type}));
  }
  if (const auto* positions = std::get_if<Positions>(&term)) {
    return input(DType::integer, address(positions->layout));
  }
  const auto& array = std::get<Array>(term);
  for (const auto& [seen, value] : known_) {
    if (seen.same_view_as(array)) return value;
  }
  Value value = emit_array(array);
  known_.emplace_back(array, value);
  return value;
}

template <class Emit>
Generated::Value Generated::muted_if(bool is_muted, const Emit& emit_step) {
  if (!is_muted) return emit_step();
  const int possible = possible_warnings_;
  const Value earlier = define(DType::integer, "*warnings");
  Value result = emit_step();
  steps_ += join("*warnings = ", earlier.code, ";\n");
  possible_warnings_ = possible;
  return result;
}

Generated::Value Generated::emit(const Expression& expression) {
  expression.times_computed++;
  const DType taken = expression.argument_type;
  widest_type_ = promote(widest_type_, part_type(taken));
  if (expression.op == nullptr) {
    const Value value = emit(expression.arguments[0]);
    return muted_if(expression.has_warned,
                    [&] { return convert(value, taken, expression.keeps_integers); });
  }

  const Op& op = *expression.op;
  std::string bindings;
  std::string none_missing;
  if (op.takes == Takes::stream) {
    bindings = join("const uint4 a = ", stream(std::get<Positions>(expression.arguments[0])), "; ");
  }
  if (is_floating(taken) || op.integer_code.empty()) include(op.library, taken);
  cost_ += is_complex(taken) && op.missing == Missing::only_na ? 4 : op.cost;
  for (int i = first_number(op); i < op.arity; i++) {
    const DType type = op.takes == Takes::choice && i == 0 ? DType::logical : taken;
    const Value argument = convert(emit(expression.arguments[i]), type, expression.keeps_integers);
    bindings += join("const ", cl_name(type), " ", kArgumentNames[i], " = ", argument.code, "; ");
    none_missing += join(" && !IS_MISSING(T, ", kArgumentNames[i], ")");
  }
  op_names_ += join(ops_++ == 0 ? "" : " ", op.name);
  return muted_if(expression.has_warned, [&] {
    Value result = define(expression.type, "");
    steps_ += join("#define T ", cl_name(taken), "\n{ ", bindings, result.code, " = ",
                   guarded_code(op, taken, expression.type), ";");
    if (const DeferredWarning warning = expression.possible_warning()) {
      possible_warnings_ |= warning;
      steps_ += join(" if (IS_MISSING(T, ", result.code, ")", none_missing,
                     ") *warnings |= ", std::to_string(warning), ";");
    }
    steps_ += " }\n#undef T\n";
    return result;
  });
}

cl_kernel Generated::kernel(const char* name, std::initializer_list<Source> files,
                            Defines defines) const {
  const std::string code =
      join("#undef T\n#define PARAMETERS ", parameters_, "\n#define ARGUMENTS ", names_,
           "\ntypedef struct { ", fields_, "} Inputs;\n",
           "INLINE Inputs load(long cell, long row, long col, PARAMETERS) {\nInputs in;\n", loads_,
           "return in;\n}\nINLINE VALUE compute(Inputs in, int* warnings) {\n", steps_, "}\n");
  std::vector<Source> sources{"fused.cl"};
  for (const auto& [file, type] : included_) {
    sources.insert(sources.end(),
                   {Source::literal("#undef T\n#define T "), Source::literal(cl_name(type)),
                    Source::literal("\n"), file.data()});
  }
  sources.push_back(Source::literal(code));
  sources.insert(sources.end(), files);
  defines.set("VALUE", root_.type).set("THREADS", root_.device.group_size());
  return root_.device.programs().kernel(name, {sources, defines});
}

std::vector<Argument> Generated::arguments_after(std::vector<Argument> own) const {
  root_.device.expect_warnings(possible_warnings_);
  own.emplace_back(root_.device.warning_flags());
  own.insert(own.end(), arguments_.begin(), arguments_.end());
  return own;
}

double Generated::seconds_at_worst() const {
  const auto cells = static_cast<double>(root_.rows * root_.cols);
  return root_.device.seconds_at_worst(cells * (cost_ + 1) * kOperationsPerOp, widest_type_);
}

// About eight loads in flight fill a GPU's bus. A CPU gains nothing, and would build for longer,
// and so would an op that iterates.
Index Generated::cells_per_item() const {
  if (root_.device.info().kind == "cpu" || cost_ > ops_) return 1;
  if (pins_.size() > 4 || ops_ > 16) return 2;
  return pins_.size() > 1 || ops_ > 2 ? 4 : 8;
}

}  // namespace gpumat
