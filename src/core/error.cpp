#include "core/error.h"

#include <algorithm>
#include <array>
#include <iomanip>

namespace gpumat {
namespace {

std::vector<Warning> pending_warnings;

}  // namespace

std::string format_bytes(double bytes) {
  constexpr std::array kUnits{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < kUnits.size(); unit++) bytes /= 1024;
  return text(std::setprecision(4), bytes, " ", kUnits[unit]);
}

void warn(std::string message, bool is_late) {
  // An operation that is retried, or runs in tiles, warns once.
  const auto is_same = [&](const Warning& other) {
    return other.message == message && other.is_late == is_late;
  };
  if (std::none_of(pending_warnings.begin(), pending_warnings.end(), is_same)) {
    pending_warnings.push_back({std::move(message), is_late});
  }
}

std::vector<Warning> take_warnings() { return std::exchange(pending_warnings, {}); }

}  // namespace gpumat
