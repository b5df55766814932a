#include "core/error.h"

#include <algorithm>
#include <array>
#include <iomanip>

namespace gpumat {
namespace {

std::vector<std::string> pending_warnings;

}  // namespace

std::string format_bytes(double bytes) {
  constexpr std::array kUnits{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < kUnits.size(); unit++) bytes /= 1024;
  return text(std::setprecision(4), bytes, " ", kUnits[unit]);
}

void warn(std::string message) {
  // An operation that is retried, or runs in tiles, warns once.
  if (std::count(pending_warnings.begin(), pending_warnings.end(), message) == 0) {
    pending_warnings.push_back(std::move(message));
  }
}

std::vector<std::string> take_warnings() { return std::exchange(pending_warnings, {}); }

}  // namespace gpumat
