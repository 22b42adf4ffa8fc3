#include "model/expansion.hpp"

// As the library itself is built: its assertions are about well-formed names.
#ifndef NDEBUG
#define NDEBUG
#endif
#include <llvm/Demangle/ItaniumDemangle.h>

#include <algorithm>
#include <cmath>
#include <memory_resource>
#include <unordered_map>

namespace kb {

namespace {

namespace itanium = llvm::itanium_demangle;

/// The parser builds each node from its finished children, so its allocator can add up their sizes as it
/// goes.
// NOLINTBEGIN(readability-identifier-naming): the parser's interface
class MeasuringAllocator {
public:
  void reset() {}

  template <class T, class... Parts>
  T* makeNode(Parts&&... parts) {
    const double size = (4.0 + ... + size_of(parts));
    T* node = new (m_memory.allocate(sizeof(T))) T(std::forward<Parts>(parts)...);
    m_sizes[node] = size;
    m_largest = std::max(m_largest, size);
    return node;
  }

  void* allocateNodeArray(std::size_t count) { return m_memory.allocate((count + 1) * sizeof(void*)); }
  double largest() const { return m_largest; }

private:
  template <class Part>
  double size_of(const Part& part) {
    if constexpr (std::is_convertible_v<Part, const itanium::Node*>) {
      return m_sizes[part];
    } else if constexpr (std::is_same_v<Part, itanium::NodeArray>) {
      double sum = 0;
      for (const itanium::Node* node : part) {
        sum += m_sizes[node];
      }
      return sum;
    } else if constexpr (requires { part.size(); }) {
      return static_cast<double>(part.size());
    } else {
      return 0;
    }
  }

  std::pmr::monotonic_buffer_resource m_memory;
  std::pmr::unordered_map<const itanium::Node*, double> m_sizes{&m_memory};
  double m_largest = 0;
};
// NOLINTEND(readability-identifier-naming)

} // namespace

bool expands_beyond(std::string_view symbol, double limit) {
  // Each back-reference starts with S or T, and at most doubles the text. Most symbols have too few to
  // matter.
  const auto references = std::ranges::count_if(symbol, [](char c) { return c == 'S' || c == 'T'; });
  if (std::ldexp(static_cast<double>(symbol.size()), static_cast<int>(references)) <= limit) {
    return false;
  }
  itanium::ManglingParser<MeasuringAllocator> parser(symbol.data(), symbol.data() + symbol.size());
  parser.parse();
  return parser.ASTAllocator.largest() > limit;
}

} // namespace kb
