#include "sparse/csr.h"

#include <functional>

#include "core/error.h"
#include "core/parallel.h"
#include "fuse/convert.h"

namespace gpumat {
namespace {

constexpr Index kLeastEntriesPerThread = Index{1} << 19;

Array whole(const Array& x) { return reshaped(x.is_whole() ? x : copied(x), x.size(), 1); }

void require(bool holds, std::string_view rule) {
  if (!holds) throw Error("format", text("This sparse matrix is malformed: ", rule, "."));
}

const std::int32_t* integers_of(const Array& on_host) {
  return static_cast<const std::int32_t*>(on_host.on_host().data) + on_host.layout.offset;
}

}  // namespace

Csr make_csr(const Array& starts, const Array& columns, Index cols, const Array& values) {
  Pattern pattern{whole(starts), whole(columns), cols};
  // Left pending, they would keep the steps that made them alive.
  for (const Array* part : {&pattern.starts, &pattern.columns}) part->buffer->evaluate();
  return with_values(std::make_shared<Pattern>(std::move(pattern)), values);
}

void check_pattern(const Array& starts, const Array& columns, Index rows, Index cols) {
  require(starts.type() == DType::integer && columns.type() == DType::integer,
          "its starts and columns must be integers");
  require(&starts.device() == &columns.device(), "its parts must be on one device");
  require(rows >= 0 && cols >= 0 && starts.size() == rows + 1,
          "it must have a start for each row, and one more");
  check_entries(static_cast<double>(columns.size()));
  const Array host_starts = dense_on_host(starts);
  const Array host_columns = dense_on_host(columns);
  const std::int32_t* start = integers_of(host_starts);
  const std::int32_t* column = integers_of(host_columns);
  require(start[0] == 0 && start[rows] == columns.size() && std::is_sorted(start, start + rows + 1),
          "its starts must rise from 0 to the number of entries");
  const auto check_row = [&](Index row) {
    const std::int32_t* first = column + start[row];
    const std::int32_t* end = column + start[row + 1];
    require(first == end || (*first >= 0 && end[-1] < cols &&
                             std::adjacent_find(first, end, std::greater_equal<>()) == end),
            "the columns of each row must rise, and lie within the matrix");
  };
  share_out(rows, check_row, 1 + rows * kLeastEntriesPerThread / (columns.size() + 1));
}

void check_values(const Array& columns, const Array& values) {
  require(values.size() == columns.size(), "it must have a value for each entry");
  require(&values.device() == &columns.device(), "its parts must be on one device");
}

Csr with_values(std::shared_ptr<const Pattern> pattern, const Array& values) {
  check_values(pattern->columns, values);
  return {std::move(pattern), whole(values)};
}

Csr in_type(const Csr& x, DType type) {
  return {x.pattern, converted(x.values, {x.device(), type, x.values.home()})};
}

void check_entries(double count) {
  if (count <= kMostEntries) return;
  throw ShapeError(text("A sparse matrix can have at most ", kMostEntries, " entries, not ",
                        static_cast<Index>(count), ". Split it by rows."));
}

}  // namespace gpumat
