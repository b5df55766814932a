#include "fourier/launch.h"

#include <cmath>
#include <map>

#include "fuse/expression.h"

namespace gpumat {
namespace {

// A work-item holds about this many points.
constexpr Index kLargestRadix = 16;

// Lines side by side fill at least this much of a cache line.
constexpr Index kLeastRunBytes = 64;

// Those of a smooth length, from the largest.
std::vector<Index> small_primes_of(Index& length) {
  std::vector<Index> primes;
  for (const Index prime : {13, 11, 7, 5, 3, 2}) {
    for (; length % prime == 0; length /= prime) primes.push_back(prime);
  }
  return primes;
}

// Few factors of about one size, none over `limit`.
std::vector<Index> even_factors(Index length, Index limit) {
  const std::vector<Index> primes = small_primes_of(length);
  for (std::vector<Index> factors{1};; factors.assign(factors.size() + 1, 1)) {
    for (const Index prime : primes) *std::min_element(factors.begin(), factors.end()) *= prime;
    std::sort(factors.rbegin(), factors.rend());
    if (factors[0] <= limit) return factors;
  }
}

const std::string& roots_source(DType type) {
  static std::map<DType, std::string> sources;
  std::string& source = sources[type];
  if (!source.empty()) return source;
  const char* suffix = type == DType::complex64 ? "f" : "";
  source = "__constant T roots[] = {";
  for (int radix = 1; radix <= kLargestRadix; radix++) {
    for (int k = 0; k < radix; k++) {
      const long double angle = -2 * std::acos(-1.0L) * k / radix;
      source += text(std::hexfloat, "(T)(", static_cast<double>(std::cos(angle)), suffix, ", ",
                     static_cast<double>(std::sin(angle)), suffix, "), ");
    }
  }
  return source += "};\n";
}

// The shape of fourier.cl for transforms of `points`.
struct Kernel {
  Kernel(const Device& device, Index points)
      : points(points),
        radices(even_factors(points, kLargestRadix)),
        lanes(std::min(points / radices[0], device.group_size())),
        lines(next_power_of_two(device.group_size() / lanes + 1) / 2) {}

  cl_kernel built(const Work& like, Defines defines) const {
    std::string passes = "#define MIDDLE_PASSES";
    Index most = 0;
    Index done = 1;
    for (std::size_t i = 0; i < radices.size(); done *= radices[i++]) {
      most = std::max(most, ceil_div(points / radices[i], lanes) * radices[i]);
      if (i + 1 == radices.size()) continue;
      passes += " PASS(" + std::to_string(radices[i]) + ", " + std::to_string(done) + ", " +
                std::to_string(radices[i + 1]) + ")";
    }
    const DType type = like.array().type();
    defines.set("T", type).set("N", points).set("LANES", lanes).set("LINES", lines);
    defines.set("FIRST_RADIX", radices.front()).set("LAST_RADIX", radices.back());
    return like.device().programs().kernel(
        "fourier",
        {{Source::literal(roots_source(type)), Source::literal(passes += "\n"), "fourier.cl"},
         defines.set("MOST_POINTS", most)});
  }

  Index points;
  std::vector<Index> radices;
  Index lanes, lines;
};

// The lengths that the launches transform.
std::vector<Index> launches_for(const Work& x, const Axis& axis) {
  const Index longest = kLargestRadix * x.device().group_size();
  if (axis.inner == 1 && axis.length <= longest) return {axis.length};
  const Index across = longest * size_of(x.array().type()) / kLeastRunBytes;
  return even_factors(axis.length, std::max(across, kLargestRadix));
}

}  // namespace

bool is_smooth(Index length) {
  small_primes_of(length);
  return length == 1;
}

Work transformed(const Work& x, const Axis& axis, const Ends& ends) {
  Device& device = x.device();
  const DType part = part_type(x.array().type());
  const auto real = [&](double value) { return Argument(Scalar::of(value, part).bits, part); };
  const auto memory_if = [](bool is_due, const std::optional<Work>& table) {
    return is_due && table ? table->memory() : nullptr;
  };
  const Index axes = x.array().size() / axis.given;
  Work in = x;
  Index done = 1;
  for (const Index points : launches_for(x, axis)) {
    const Index parts = axis.length / points;
    const bool is_first = done == 1;
    const bool is_last = done == parts;
    const Index out_length = is_last ? axis.kept : axis.length;
    const Work out(x.placement(), axes * out_length, 1);
    const Kernel kernel(device, points);
    Defines defines;
    defines.set("READS_ACROSS", Index{axis.inner * parts > 1}).set("IS_SPLIT", Index{parts > 1});
    defines.set("WRITES_ACROSS", Index{axis.inner * done > 1});
    defines.set("IS_PADDED", Index{ends.after.has_value()});
    const double scale = is_last ? ends.scale : 1;
    const double operations = 8 * static_cast<double>(axes * axis.length) * std::log2(points);
    device.launch(
        kernel.built(x, defines),
        {kernel.lanes * kernel.lines, ceil_div(axes * parts, kernel.lines), 1,
         device.seconds_at_worst(operations, part)},
        {in.memory(), in.layout().offset, out.memory(), axes * parts, axis.inner, parts, done,
         is_first ? axis.given : axis.length, out_length, memory_if(is_first, ends.before),
         memory_if(is_last, ends.after), memory_if(ends.before ? is_first : is_last, ends.sizes),
         real(is_first && ends.conjugates_input ? -1 : 1), real(scale),
         real(is_last && ends.conjugates_output ? -scale : scale)},
        in.array().bytes() + out.array().bytes());
    in = out;
    done *= points;
  }
  return in;
}

}  // namespace gpumat
