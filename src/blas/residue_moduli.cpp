#include "blas/residue_moduli.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "core/error.h"

namespace gpumat {
namespace {

using Word = std::uint32_t;

// The largest that have no factor in common, and whose residues fit a byte.
constexpr std::array<Word, kMostModuli> kModuli{256, 255, 253, 251, 247, 241, 239, 233,
                                                229, 227, 223, 217, 211, 199, 197, 193};

// Results stay this far inside the moduli's product, so that a short fraction finds their sign.
constexpr double kUsableShare = 0.49;
constexpr double kFractionUnit = 1 << 20;

// A number modulo 2^128, lowest word first.
using Limbs = std::array<Word, 4>;

Limbs times(Limbs number, Word factor) {
  std::uint64_t carry = 0;
  for (Word& limb : number) {
    carry += std::uint64_t{limb} * factor;
    limb = static_cast<Word>(carry);
    carry >>= 32;
  }
  return number;
}

// The residues of four powers of 256, as signed bytes.
Word packed_powers(Word modulus, int first) {
  Word packed = 0;
  for (int byte = 0; byte < 4; byte++) {
    const auto residue = static_cast<Word>((std::uint64_t{1} << 8 * (first + byte)) % modulus);
    packed |= ((residue < 128 ? residue : residue - modulus) & 255) << 8 * byte;
  }
  return packed;
}

// For dividing by multiplying: 2^bits / modulus, rounded up.
Word reciprocal(Word modulus, int bits) {
  return static_cast<Word>(((std::uint64_t{1} << bits) + modulus - 1) / modulus);
}

template <class Words>
std::string table(std::string_view name, const Words& words) {
  std::string code = text("__constant uint ", name, "[] = {");
  for (const Word word : words) code += text(word, "u,");
  return code + "};\n";
}

template <class Entry>
std::string table_by_modulus(std::string_view name, const Entry& entry) {
  std::array<Word, kMostModuli> words{};
  std::transform(kModuli.begin(), kModuli.end(), words.begin(), entry);
  return table(name, words);
}

struct RebuildingTables {
  std::vector<Word> weights, fractions, minus_products;
};

// A modulus's weight is 1 modulo itself, and 0 modulo the others.
void add_rebuilding_tables(RebuildingTables& tables, int count) {
  auto& [weights, fractions, minus_products] = tables;
  Limbs minus_product{~0U, ~0U, ~0U, ~0U};
  for (int i = 0; i < count; i++) {
    Limbs others{1};
    Word residue_of_others = 1;
    for (int j = 0; j < count; j++) {
      if (j == i) continue;
      others = times(others, kModuli[j]);
      residue_of_others = residue_of_others * kModuli[j] % kModuli[i];
    }
    Word inverse = 1;
    while (residue_of_others * inverse % kModuli[i] != 1) inverse++;
    for (const Word limb : times(others, inverse)) weights.push_back(limb);
    fractions.push_back(static_cast<Word>(std::lround(kFractionUnit * inverse / kModuli[i])));
    minus_product = times(minus_product, kModuli[i]);
  }
  minus_products.insert(minus_products.end(), minus_product.begin(), minus_product.end());
}

}  // namespace

int capacity_of(int count) {
  double product = kUsableShare;
  for (int i = 0; i < count; i++) product *= kModuli[i];
  return static_cast<int>(std::log2(product) * kTicksPerBit);
}

const std::string& reducing_tables() {
  static const std::string code =
      table("moduli", kModuli) +
      table_by_modulus("small_reciprocals", [](Word modulus) { return reciprocal(modulus, 32); }) +
      table_by_modulus("large_reciprocals", [](Word modulus) { return reciprocal(modulus, 39); }) +
      table_by_modulus("low_powers", [](Word modulus) { return packed_powers(modulus, 0); }) +
      table_by_modulus("high_powers", [](Word modulus) { return packed_powers(modulus, 4); });
  return code;
}

const std::string& rebuilding_tables() {
  static const std::string code = [] {
    RebuildingTables all;
    for (int count = 0; count <= kMostModuli; count++) add_rebuilding_tables(all, count);
    return table("weights", all.weights) + table("fractions", all.fractions) +
           table("minus_products", all.minus_products);
  }();
  return code;
}

}  // namespace gpumat
