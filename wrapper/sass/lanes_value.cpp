#include "sass/lanes_value.hpp"

#include <algorithm>

namespace kb::sass {
namespace {

std::uint32_t hash_of_offsets(const LaneNumbers& offsets) {
  std::uint32_t hash = 0;
  for (std::uint32_t lane = 0; lane < k_warp_size; ++lane) {
    hash += offsets[lane] * stand_in(lane, 0);
  }
  return hash;
}

/// Gives `value` these offsets, of which the first is zero.
void set_offsets(Patterns& patterns, Value& value, const LaneNumbers& offsets) {
  const Value found = patterns.value_of(offsets);
  value.pattern = found.pattern;
  value.kind = std::max(value.kind, found.kind);
  value.pitched = value.pitched && (found.pattern != 0 || value.kind == Value::Kind::data);
}

/// The bits that a sum of two numbers with these bits can have.
std::uint32_t bits_of_sum(std::uint32_t one, std::uint32_t other) {
  return one | other | (one & other) << 1;
}

std::uint32_t bits_of_product(std::uint32_t bits, const Value& factor) {
  if (bits == 0 || (factor.exact && factor.base == 0)) {
    return 0;
  }
  const std::uint64_t most = std::uint64_t{bits} * factor.base;
  if (!factor.exact || (most >> 32 != 0 && !std::has_single_bit(factor.base))) {
    return ~0U;
  }
  if (std::has_single_bit(factor.base)) {
    return static_cast<std::uint32_t>(most);
  }
  const int low_zeros = std::countr_zero(most);
  return bits_up_to(static_cast<std::uint32_t>(most)) >> low_zeros << low_zeros;
}

} // namespace

Patterns::Patterns() : m_offsets(1) {}

LaneNumbers Patterns::from_zero(std::uint16_t pattern) const {
  LaneNumbers offsets = m_offsets[pattern];
  std::int32_t least = 0;
  for (const std::uint32_t offset : offsets) {
    least = std::min(least, static_cast<std::int32_t>(offset));
  }
  for (std::uint32_t& offset : offsets) {
    offset -= static_cast<std::uint32_t>(least);
  }
  return offsets;
}

bool Patterns::is_monotonic(std::uint16_t pattern) const {
  const LaneNumbers offsets = from_zero(pattern);
  return std::ranges::is_sorted(offsets) || std::ranges::is_sorted(offsets, std::greater{});
}

Value Patterns::value_of(const LaneNumbers& numbers) {
  Value value = constant_value(numbers[0]);
  LaneNumbers offsets = numbers;
  for (std::uint32_t& offset : offsets) {
    offset -= value.base;
  }
  if (offsets == m_offsets.front()) {
    return value;
  }
  const std::uint32_t hash = hash_of_offsets(offsets);
  for (auto [entry, end] = m_by_hash.equal_range(hash); entry != end; ++entry) {
    if (m_offsets[entry->second] == offsets) {
      value.pattern = entry->second;
      return value;
    }
  }
  if (m_offsets.size() > std::numeric_limits<std::uint16_t>::max()) {
    return unknown_value(hash);
  }
  value.pattern = static_cast<std::uint16_t>(m_offsets.size());
  m_offsets.push_back(offsets);
  m_by_hash.emplace(hash, value.pattern);
  return value;
}

Value add(Patterns& patterns, const Value& one, const Value& other) {
  Value sum = one;
  inherit(sum, other);
  sum.base += other.base;
  sum.kind = std::max(one.kind, other.kind);
  sum.exact = one.exact && other.exact;
  sum.pitched = one.pitched || other.pitched;
  sum.data_bits = bits_of_sum(one.data_bits, other.data_bits);
  if (!one.exact && !other.exact && sum.is_regular() && !sum.pitched && are_near(sum.base, 0)) {
    // The stand-ins cancel, as in `i - i / 32 * 32`.
    sum.exact = true;
    sum.origins = 0;
    sum.loop_depth = 0;
  }
  if (one.pattern == 0 || other.pattern == 0) {
    sum.pattern = std::max(one.pattern, other.pattern);
    return sum;
  }
  LaneNumbers offsets{};
  std::ranges::transform(patterns[one.pattern], patterns[other.pattern], offsets.begin(), std::plus{});
  set_offsets(patterns, sum, offsets);
  return sum;
}

Value multiply(Patterns& patterns, const Value& one, const Value& other) {
  if (!one.is_uniform() && !other.is_uniform()) {
    return opaque(std::array{one, other}, static_cast<std::uint32_t>(Operation::imad));
  }
  const Value& factor = other.is_uniform() ? other : one;
  Value product = other.is_uniform() ? one : other;
  if ((one.is_constant() && one.base == 0) || (other.is_constant() && other.base == 0)) {
    return constant_value(0);
  }
  inherit(product, factor);
  product.base *= factor.base;
  product.exact = product.exact && factor.exact;
  product.data_bits = bits_of_product(product.data_bits, factor);
  product.pitched = product.pitched || (product.varies() && !factor.exact);
  if (product.pattern != 0 && factor.base != 1) {
    LaneNumbers offsets = patterns[product.pattern];
    for (std::uint32_t& offset : offsets) {
      offset *= factor.base;
    }
    set_offsets(patterns, product, offsets);
  }
  return product;
}

Value join(const Value& one, const Value& other, std::uint32_t base) {
  if (one.kind == Value::Kind::unset || other.kind == Value::Kind::unset) {
    return one.kind == Value::Kind::unset ? other : one;
  }
  Value either = one;
  inherit(either, other);
  either.kind = std::max(one.kind, other.kind);
  either.pattern = std::max(one.pattern, other.pattern);
  either.pitched = one.pitched || other.pitched;
  either.data_bits |= other.data_bits;
  either.producer = one.producer == other.producer ? one.producer : k_none;
  if (one.base != other.base || one.pattern != other.pattern || one.exact != other.exact) {
    either.base = base;
    either.exact = false;
  }
  const bool offsets_clash = one.pattern != other.pattern && one.pattern != 0 && other.pattern != 0;
  if (offsets_clash) {
    either.kind = Value::Kind::unknown;
  }
  if (either.kind == Value::Kind::unknown) {
    either.pattern = 0;
    either.pitched = false;
    either.data_bits = 0;
  }
  return either;
}

} // namespace kb::sass
