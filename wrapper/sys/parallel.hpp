#pragma once

#include <cstddef>
#include <functional>

namespace kb {

/// Told how many of the steps of a long job are done. Calls never overlap.
using Progress = std::function<void(std::size_t done, std::size_t total)>;

/// Calls work(0) to work(count - 1) on all cores. If some throw, the lowest index's exception is rethrown.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work,
                  const Progress& progress = {});

/// parallel_for, where a call takes microseconds: the calls go in batches, and a few start no thread.
void parallel_for_small(std::size_t count, const std::function<void(std::size_t)>& work);

/// Calls `work`, which must not throw, on a stack of that size; not at all if there is no room for one.
void run_with_stack(std::size_t bytes, std::function<void()> work);

} // namespace kb
