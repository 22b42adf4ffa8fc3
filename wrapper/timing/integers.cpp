#include "timing/warp.hpp"

#include <algorithm>

namespace kb::timing {

namespace {

using Word = std::uint32_t;
using Long = std::uint64_t;

/// A factor this large hashes or divides, and does not scale an index.
constexpr Word k_least_mixing_factor = 1 << 24;

constexpr Long join(Word low, Word high) {
  return Long{high} << 32 | low;
}

constexpr Word high_of(Long number) {
  return static_cast<Word>(number >> 32);
}

constexpr std::int64_t widened(Word word, bool is_signed) {
  return is_signed ? std::int64_t{static_cast<std::int32_t>(word)} : std::int64_t{word};
}

Value bounded(Value value) {
  value.origins &= ~k_unbounded;
  return value;
}

Word look_up(std::uint8_t table, Word a, Word b, Word c) {
  const auto row = [&](unsigned place) { return Word{0} - (table >> place & 1U); };
  const auto by_c = [&](unsigned place) { return (c & row(place + 1)) | (~c & row(place)); };
  const auto by_b = [&](unsigned place) { return (b & by_c(place + 2)) | (~b & by_c(place)); };
  return (a & by_b(4)) | (~a & by_b(0));
}

Word permute(Word low, Word selector, Word high) {
  Word result = 0;
  for (unsigned place = 0; place < 4; ++place) {
    const Word choice = selector >> 4 * place;
    const Word byte = join(low, high) >> 8 * (choice & 7) & 0xff;
    const Word sign = byte >= 0x80 ? 0xff : 0;
    result |= ((choice & 8) != 0 ? sign : byte) << 8 * place;
  }
  return result;
}

Word reverse_bits(Word word) {
  Word result = 0;
  for (unsigned place = 0; place < 32; ++place) {
    result = result << 1 | (word >> place & 1);
  }
  return result;
}

class Integers {
public:
  Integers(const Instruction& instruction, const Inputs& inputs, Warp& warp)
      : m_own(instruction), m_a(inputs[0]), m_b(inputs[1]), m_c(inputs[2]), m_warp(warp) {}

  bool run() {
    switch (m_own.operation) {
    case Operation::mov:
    case Operation::s2r:
      return move();
    case Operation::sel:
      return select();
    case Operation::iadd3:
      return add();
    case Operation::imad:
      return multiply();
    case Operation::imad_wide:
    case Operation::imad_hi:
      return multiply_wide();
    case Operation::lea:
    case Operation::lea_hi:
      return scale_and_add();
    case Operation::shl:
    case Operation::shr:
      return shift();
    case Operation::lop3:
      return logic();
    case Operation::imnmx:
      return give(extreme(m_a, m_b, m_own.sources[2]));
    case Operation::min_max3:
      return give(extreme(extreme(m_a, m_b, m_own.sources[3]), m_c, m_own.sources[3]));
    case Operation::add_min_max:
      return give(extreme(m_warp.map(std::plus(), m_a, term(1, m_b)), m_c, m_own.sources[3]));
    default:
      return bits();
    }
  }

private:
  bool give(const Value& value, unsigned word = 0) {
    m_warp.write(m_own.results[0], value, word);
    return true;
  }

  bool is_wide() const { return m_own.results[0].count == 2; }
  bool wants(std::size_t result) const { return m_own.results[result].kind != Operand::Kind::none; }

  /// The second word of a source. An immediate has its sign there.
  Value upper(std::size_t source) {
    const Operand& operand = m_own.sources[source];
    const Value value = m_warp.read(operand, 1);
    note_high_half(value);
    return operand.kind == Operand::Kind::immediate ? Value{high_of(widened(operand.value, true))} : value;
  }

  void note_high_half(const Value& value) {
    m_warp.roles.high_halves |= value.is(k_argument) ? value.arguments : 0;
  }

  Value carry(std::size_t source) {
    return m_own.extended ? m_warp.as_value(m_warp.test(m_own.sources[source])) : Value();
  }

  /// A negated source has its bits inverted, and the 1 that completes it is added to the low half only.
  Word inversion(std::size_t source) const { return m_own.sources[source].negated ? ~Word{0} : 0; }
  Word completion(std::size_t source) const {
    return m_own.sources[source].negated && !m_own.extended ? 1 : 0;
  }

  Value term(std::size_t source, const Value& value) {
    const Word flip = inversion(source);
    const Word one = completion(source);
    return flip == 0 ? value : m_warp.map([=](Word word) { return (word ^ flip) + one; }, value);
  }

  bool move() {
    const Value high =
        m_own.sources[1].kind == Operand::Kind::immediate ? m_b : m_warp.read(m_own.sources[0], 1);
    return give(m_a) && give(high, 1);
  }

  bool select() {
    const Predicate choice = m_warp.test(m_own.sources[2]);
    const auto pick = [&](const Value& one, const Value& other) {
      Value picked = m_warp.blend(choice.holds, one, other);
      picked.origins |= (choice.origins & ~(k_unbounded | k_argument)) | k_computed;
      return picked;
    };
    const Value high = is_wide() ? pick(upper(0), upper(1)) : Value();
    return give(pick(m_a, m_b)) && give(high, 1);
  }

  bool add() {
    const std::array flips = {inversion(0), inversion(1), inversion(2)};
    const auto sum = [=](Word a, Word b, Word c, Word more) {
      return Long{a ^ flips[0]} + (b ^ flips[1]) + (c ^ flips[2]) + more;
    };
    const auto low = [=](Word a, Word b, Word c, Word more) { return static_cast<Word>(sum(a, b, c, more)); };
    const auto high = [=](Word a, Word b, Word c, Word more) { return high_of(sum(a, b, c, more)); };
    Value more = {completion(0) + completion(1) + completion(2)};
    if (m_own.extended) {
      more = m_warp.map(std::plus(), carry(3), carry(4));
      std::ranges::for_each(std::array{m_a, m_b, m_c}, [&](const Value& value) { note_high_half(value); });
    }
    Value result = m_warp.map(low, m_a, m_b, m_c, more);
    result.buffers = m_a.buffers | m_b.buffers | m_c.buffers;
    if (is_wide() || wants(1) || wants(2)) {
      const Value carries = m_warp.map(high, m_a, m_b, m_c, more);
      if (is_wide()) {
        give(m_warp.map(low, upper(0), upper(1), upper(2), carries), 1);
      }
      m_warp.write(m_own.results[1], m_warp.as_predicate(carries));
      if (wants(2)) {
        m_warp.write(m_own.results[2],
                     m_warp.as_predicate(m_warp.map([](Word both) { return both / 2; }, carries)));
      }
    }
    return give(result);
  }

  void note_strides() {
    m_warp.roles.strides |= m_warp.differs_by_lane(m_a) && !m_warp.differs_by_lane(m_b) ? m_b.arguments : 0;
    m_warp.roles.strides |= m_warp.differs_by_lane(m_b) && !m_warp.differs_by_lane(m_a) ? m_a.arguments : 0;
  }

  Value as_product(Value product) const {
    const auto mixes = [](const Value& factor) {
      return factor.is_constant() && factor.bits >= k_least_mixing_factor;
    };
    product.buffers = m_c.buffers | (m_b.is_constant() && m_b.bits == 1 ? m_a.buffers : 0);
    return mixes(m_a) || mixes(m_b) ? bounded(product) : product;
  }

  bool multiply() {
    if (const Operand copied = sass::copied_by(m_own); copied.kind != Operand::Kind::none) {
      return give(m_warp.read(copied));
    }
    note_strides();
    // Real sizes multiply to something that fits, and guessed ones should too.
    constexpr Word k_largest_product = 1 << 28;
    const auto is_size = [](const Value& value) {
      return value.arguments != 0 && !value.varies() && !value.is(k_loaded) &&
             value.bits <= k_largest_product && std::has_single_bit(value.bits);
    };
    const bool overflows = is_size(m_a) && is_size(m_b) && Long{m_a.bits} * m_b.bits > k_largest_product;
    const Value factor =
        overflows ? m_warp.map([](Word a) { return k_largest_product / a; }, m_a) : term(1, m_b);
    const auto compute = [](Word a, Word b, Word c, Word more) { return a * b + c + more; };
    return give(as_product(m_warp.map(compute, m_a, factor, term(2, m_c), carry(3))));
  }

  bool multiply_wide() {
    note_strides();
    const Long flip = join(inversion(2), inversion(2));
    const auto addend = [=, one = completion(2)](Word low, Word high) {
      return (join(low, high) ^ flip) + one;
    };
    const auto whole = [=, is_signed = m_own.is_signed](Word a, Word b, Word low, Word high, Word more) {
      return static_cast<Long>(widened(a, is_signed)) * static_cast<Long>(widened(b, is_signed)) +
             addend(low, high) + more;
    };
    const auto part = [&, factor = term(1, m_b), high = upper(2), more = carry(3)](const auto& take) {
      return m_warp.map(
          [=](Word a, Word b, Word c, Word d, Word e) { return take(whole(a, b, c, d, e), addend(c, d)); },
          m_a, factor, m_c, high, more);
    };
    const Value high = part([](Long sum, Long) { return high_of(sum); });
    if (wants(1)) {
      m_warp.write(m_own.results[1],
                   m_warp.as_predicate(part([](Long sum, Long added) { return Word{sum < added}; })));
    }
    if (m_own.operation == Operation::imad_hi) {
      return give(bounded(high));
    }
    return give(as_product(part([](Long sum, Long) { return static_cast<Word>(sum); }))) && give(high, 1);
  }

  bool scale_and_add() {
    const bool is_high = m_own.operation == Operation::lea_hi;
    const std::array flips = {inversion(0), inversion(1)};
    const auto sum = [=, shift = m_own.shift, is_signed = m_own.is_signed](Word a, Word b, Word c,
                                                                           Word more) {
      const Long shifted = (is_signed ? static_cast<Long>(widened(a, true)) : join(a, c)) << shift;
      return Long{(is_high ? high_of(shifted) : static_cast<Word>(shifted)) ^ flips[0]} + (b ^ flips[1]) +
             more;
    };
    const Value more = m_own.extended ? carry(3) : Value{completion(0) + completion(1)};
    if (m_own.extended) {
      note_high_half(m_b);
    }
    Value result =
        m_warp.map([=](auto... words) { return static_cast<Word>(sum(words...)); }, m_a, m_b, m_c, more);
    result.buffers = m_b.buffers;
    if (wants(1)) {
      const auto carries = [=](auto... words) { return high_of(sum(words...)); };
      m_warp.write(m_own.results[1], m_warp.as_predicate(m_warp.map(carries, m_a, m_b, m_c, more)));
    }
    return give(result);
  }

  bool shift() {
    const bool is_left = m_own.operation == Operation::shl;
    // A guess for an argument that turns out to be a shift is far too large, and moves everything out.
    const auto compute = [=, is_high = m_own.high, is_signed = m_own.is_signed](Word low, Word by,
                                                                                Word high) {
      const Word places = std::min<Word>(by, 63);
      const Long both = join(low, high);
      const Long right =
          is_signed ? static_cast<Long>(static_cast<std::int64_t>(both) >> places) : both >> places;
      const Long moved = is_left ? both << places : right;
      return is_high ? high_of(moved) : static_cast<Word>(moved);
    };
    const Value result = m_warp.map(compute, m_a, m_b, m_c);
    return give(!is_left && m_b.bits >= 8 ? bounded(result) : result);
  }

  bool logic() {
    const auto compute = [table = m_own.table](Word a, Word b, Word c) { return look_up(table, a, b, c); };
    Value result = bounded(m_warp.map(compute, m_a, m_b, m_c));
    result.buffers = m_a.buffers;
    const bool masks_argument = m_a.is(k_argument) && m_b.is_constant() && m_b.bits % 0x100 == 0xff;
    result.origins |= masks_argument ? k_argument : 0;
    if (wants(1)) {
      Predicate any = m_warp.as_predicate(result);
      any.comparison = m_warp.comparison_in(m_a);
      any.holds |= m_warp.test(m_own.sources[3]).holds;
      m_warp.roles.options |= masks_argument ? m_a.arguments : 0;
      m_warp.write(m_own.results[1], any);
    }
    return give(result);
  }

  Value extreme(const Value& one, const Value& other, const Operand& wants_least) {
    m_warp.roles.bounds |= one.arguments | other.arguments;
    const auto compute = [is_signed = m_own.is_signed](Word a, Word b, Word least) {
      return (widened(a, is_signed) < widened(b, is_signed)) == (least != 0) ? a : b;
    };
    return m_warp.map(compute, one, other, m_warp.as_value(m_warp.test(wants_least)));
  }

  bool bits() {
    const auto ones = [](Word count) {
      return static_cast<Word>((Long{1} << std::min<Word>(count, 32)) - 1);
    };
    switch (m_own.operation) {
    case Operation::iabs:
      return give(m_warp.map([](Word a) { return static_cast<Word>(std::abs(widened(a, true))); }, m_a));
    case Operation::prmt: {
      Value result = bounded(m_warp.map(permute, m_a, m_b, m_c));
      result.origins |= m_c.is_constant() ? m_a.origins & k_argument : 0;
      return give(result);
    }
    case Operation::extend: {
      const auto extend = [=, is_signed = m_own.is_signed](Word a, Word count) {
        const Word kept = ones(count);
        return is_signed && (a & (kept ^ kept >> 1)) != 0 ? a | ~kept : a & kept;
      };
      return give(bounded(m_warp.map(extend, m_a, m_b)));
    }
    case Operation::bit_mask:
      return give(m_warp.map([=](Word first, Word count) { return ones(count) << first % 32; }, m_a, m_b));
    case Operation::count_ones:
      return give(bounded(m_warp.map([](Word a) { return static_cast<Word>(std::popcount(a)); }, m_a)));
    case Operation::find_leading_one: {
      const auto find = [counts_zeros = m_own.high](Word a) {
        const auto zeros = static_cast<Word>(std::countl_zero(a));
        return counts_zeros && a != 0 ? zeros : 31 - zeros;
      };
      return give(bounded(m_warp.map(find, m_a)));
    }
    case Operation::reverse_bits:
      return give(m_warp.map(reverse_bits, m_a));
    default:
      return false;
    }
  }

  const Instruction& m_own;
  const Value& m_a;
  const Value& m_b;
  const Value& m_c;
  Warp& m_warp;
};

} // namespace

bool run_integers(const Instruction& instruction, const Inputs& inputs, Warp& warp) {
  return Integers(instruction, inputs, warp).run();
}

} // namespace kb::timing
