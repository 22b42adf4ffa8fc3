#pragma once

#include <cstddef>
#include <vector>

namespace kb {

/// Writes to each page of an unused block, on all cores. It does nothing for a small one.
void fetch_pages(void* block, std::size_t bytes);

/// vector::reserve, for room that will all be filled. A build's kernels can take a hundred megabytes, and for
/// one core to get those from the system costs more than to fill them.
template <class T>
void reserve_large(std::vector<T>& items, std::size_t count) {
  items.reserve(count);
  if (count > items.size()) {
    fetch_pages(items.data() + items.size(), (count - items.size()) * sizeof(T));
  }
}

} // namespace kb
