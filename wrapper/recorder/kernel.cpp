#include "recorder/kernel.hpp"

#include <cstring>

namespace kb::recorder {

namespace {

constexpr std::size_t k_most_parameters = k_last_argument;
constexpr std::size_t k_most_value_sets = 256;

/// Null if the launch has no such argument.
const char* address_of(const RawArguments& arguments, std::size_t index, const Parameter& parameter) {
  constexpr std::uintptr_t k_buffer_option = 1; // CU_LAUNCH_PARAM_BUFFER_POINTER
  constexpr std::uintptr_t k_size_option = 2;
  if (arguments.each != nullptr) {
    return static_cast<const char*>(arguments.each[index]);
  }
  const char* buffer = nullptr;
  std::size_t size = 0;
  for (void* const* option = arguments.extra; option != nullptr && *option != nullptr; option += 2) {
    const auto name = reinterpret_cast<std::uintptr_t>(option[0]);
    buffer = name == k_buffer_option ? static_cast<const char*>(option[1]) : buffer;
    size = name == k_size_option && option[1] != nullptr ? *static_cast<const std::size_t*>(option[1]) : size;
  }
  return buffer != nullptr && parameter.offset + parameter.size <= size ? buffer + parameter.offset : nullptr;
}

template <class Integer>
std::int64_t integer_at(const char* address) {
  Integer value = 0;
  std::memcpy(&value, address, sizeof value);
  return value;
}

/// What needs more than 32 bits may be an address, and is never taken.
std::int64_t value_at(const char* address, std::size_t size) {
  constexpr std::int64_t k_least_address = std::int64_t{1} << 32;
  switch (address == nullptr ? 0 : size) {
  case 1:
    return integer_at<std::uint8_t>(address);
  case 2:
    return integer_at<std::int16_t>(address);
  case 4:
    return integer_at<std::int32_t>(address);
  case 8: {
    const std::int64_t value = integer_at<std::int64_t>(address);
    return value > -k_least_address && value < k_least_address ? value : k_no_value;
  }
  default:
    return k_no_value;
  }
}

} // namespace

Kernel::Kernel(std::string symbol_name, Modules::Code kept_code, std::vector<Parameter> parameters)
    : symbol(std::move(symbol_name)), code(std::move(kept_code)), m_parameters(std::move(parameters)) {
  m_parameters.resize(std::min(m_parameters.size(), k_most_parameters));
  m_next.resize(m_parameters.size());
}

const Values* Kernel::remember(const RawArguments& arguments) {
  if (m_seen.size() >= k_most_value_sets) {
    give_up_most_varied();
  }
  const std::uint64_t ignored = m_given_up;
  for (std::size_t i = 0; i < m_parameters.size(); ++i) {
    const bool is_ignored = (ignored >> i & 1) != 0;
    m_next[i] =
        is_ignored ? k_no_value : value_at(address_of(arguments, i, m_parameters[i]), m_parameters[i].size);
  }
  if (m_last == nullptr || *m_last != m_next) {
    m_last = &*m_seen.insert(m_next).first;
  }
  return m_last;
}

void Kernel::give_up_most_varied() {
  std::vector<std::set<std::int64_t>> taken(m_parameters.size());
  for (const Values& values : m_seen) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      taken[i].insert(values[i]);
    }
  }
  // A seed, a step and a rate often vary together.
  const std::size_t most = std::ranges::max_element(taken, {}, &std::set<std::int64_t>::size)->size();
  for (std::size_t i = 0; i < taken.size(); ++i) {
    m_given_up |= 2 * taken[i].size() > most ? std::uint64_t{1} << i : 0;
  }
  m_retired.emplace_back().swap(m_seen);
}

} // namespace kb::recorder
