#include "core/fingerprint.h"

#include <atomic>
#include <cstring>

#include "core/parallel.h"

namespace gpumat {
namespace {

constexpr Index kWordBytes = sizeof(std::uint64_t);
constexpr Index kWordsPerTask = Index{1} << 18;

// One to one in the word. The constants are SplitMix64's.
std::uint64_t scrambled(std::uint64_t word, Index position) {
  word += static_cast<std::uint64_t>(position) * 0x9e3779b97f4a7c15U;
  word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9U;
  word = (word ^ word >> 27) * 0x94d049bb133111ebU;
  return word ^ word >> 31;
}

}  // namespace

std::uint64_t fingerprint(const void* data, Index bytes) {
  const auto word_at = [&](Index position, Index size) {
    std::uint64_t word = 0;
    std::memcpy(&word, static_cast<const char*>(data) + position * kWordBytes, size);
    return scrambled(word, position);
  };
  const Index words = bytes / kWordBytes;
  std::atomic<std::uint64_t> total =
      bytes % kWordBytes > 0 ? word_at(words, bytes % kWordBytes) : 0;
  const auto add_up = [&](Index task) {
    std::uint64_t sum = 0;
    const Index end = std::min(words, (task + 1) * kWordsPerTask);
    for (Index i = task * kWordsPerTask; i < end; i++) sum += word_at(i, kWordBytes);
    total += sum;
  };
  share_out(ceil_div(words, kWordsPerTask), add_up, 1);
  return total;
}

}  // namespace gpumat
