#include "sys/large_vector.hpp"

#include "sys/parallel.hpp"

namespace kb {

void fetch_pages(void* block, std::size_t bytes) {
  constexpr std::size_t k_page = 4096;
  parallel_for_small(bytes < 1024 * k_page ? 0 : bytes / k_page,
                     [&](std::size_t page) { static_cast<char*>(block)[page * k_page] = 0; });
}

} // namespace kb
