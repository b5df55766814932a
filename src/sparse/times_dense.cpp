#include "sparse/times_dense.h"

#include "index/items.h"
#include "index/positions.h"

namespace gpumat {
namespace {

// How a kernel of csr_product.cl shares out the work.
struct Sharing {
  const char* kernel;
  Index length, slack;  // of a piece
  Index loads;          // that a work-item keeps in flight
};

constexpr Index kVectorLoads = 8;
constexpr Sharing kForMatrices{"csr_times_matrix", 128, 32, 4};

// A team of this many reads whole cache lines of a row, in so many columns each.
constexpr Index kMostLanes = 32;
constexpr Index kColumnsPerLane = 2;

Sharing for_vectors(const Device& device) {
  const Index threads = device.group_size();
  return {"csr_times_vector", (kVectorLoads - 1) * threads, threads, kVectorLoads};
}

cl_kernel product_kernel(const char* name, const Csr& a, const Sharing& sharing) {
  Defines defines;
  defines.set("T", a.type()).set("THREADS", a.device().group_size());
  defines.set("LOADS", sharing.loads).set("WIDTH", kColumnsPerLane);
  return a.device().programs().kernel(name, {{"items.cl", "csr_product.cl"}, defines});
}

const Pattern::Cuts& cuts_of(const Csr& a, const Sharing& sharing) {
  auto& known = a.pattern->cuts_by_length;
  if (const auto found = known.find(sharing.length); found != known.end()) return found->second;
  const Placement where = integers_on(a.device());
  const Index count = ceil_div(a.rows() + a.entries(), sharing.length) + 1;
  const Work places(where, 2, count);
  const Work flag(where, 1, 1);
  const cl_int no = 0;
  a.device().fill(flag.memory(), &no, DType::integer, 1);
  const Pin starts(a.starts().buffer);
  a.device().launch_per_item(product_kernel("cut_path", a, sharing), count,
                             {count, starts.memory(), as_int(a.rows()), as_int(sharing.length),
                              as_int(sharing.slack), places.memory(), flag.memory()},
                             places.array().bytes());
  const Pattern::Cuts cuts{places.array(), only_value(flag.array()) != 0};
  return known.emplace(sharing.length, cuts).first->second;
}

// Without `x`, it is a column of ones.
void run_product(const Work& y, const Csr& a, const Work* x) {
  if (y.array().size() == 0) return;
  Device& device = a.device();
  const Index threads = device.group_size();
  const bool is_vector = y.cols() == 1;
  const Sharing sharing = is_vector ? for_vectors(device) : kForMatrices;
  const Pattern::Cuts& cuts = cuts_of(a, sharing);
  const Index pieces = cuts.places.cols() - 1;
  const Pin places(cuts.places.buffer);
  const Pin starts(a.starts().buffer);
  const Pin values(a.values.buffer);
  const Pin columns(x == nullptr ? a.values.buffer : a.columns().buffer);  // unread without `x`
  const Work carries(y.placement(), y.cols(), cuts.split_rows ? pieces : 0);

  std::vector<Argument> arguments{pieces, places.memory(), starts.memory(), columns.memory(),
                                  values.memory()};
  Index bytes = a.starts().bytes() + a.values.bytes() + y.array().bytes();
  if (x != nullptr) {
    x->add_to(arguments);
    bytes += a.columns().bytes() + x->array().bytes();
  } else {
    arguments.insert(arguments.end(), {cl_mem{}, Index{}, Index{}, Index{}});
  }
  y.add_to(arguments);
  arguments.insert(arguments.end(), {y.cols(), carries.memory()});
  Grid grid{threads, pieces};
  if (!is_vector) {
    const Index lanes =
        std::min(kMostLanes, next_power_of_two(ceil_div(y.cols(), kColumnsPerLane)));
    const double operations = static_cast<double>(a.entries()) * static_cast<double>(y.cols());
    grid = {threads, ceil_div(pieces * lanes, threads), ceil_div(y.cols(), lanes * kColumnsPerLane),
            device.seconds_at_worst(operations, a.type())};
    arguments.push_back(as_int(lanes));
  }
  device.launch(product_kernel(sharing.kernel, a, sharing), grid, arguments, bytes);
  if (!cuts.split_rows) return;

  const Index count = carries.array().size();
  arguments = {count, places.memory(), starts.memory(), as_int(sharing.length), carries.memory()};
  y.add_to(arguments);
  arguments.emplace_back(y.cols());
  device.launch_per_item(product_kernel("add_carries", a, sharing), count, arguments,
                         carries.array().bytes());
}

}  // namespace

void assign_product(const Work& y, const Csr& a, const Work& x) {
  const OpScope scope(y.cols() == 1 ? "spmv" : "spmm", "sparse");
  run_product(y, a, &x);
}

Array row_sums(const Csr& a) {
  const Work sums({a.device(), a.type(), Home::device}, a.rows(), 1);
  run_product(sums, a, nullptr);
  return sums.array();
}

}  // namespace gpumat
