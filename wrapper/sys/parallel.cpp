#include "sys/parallel.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <numeric>
#include <thread>

namespace kb {

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work, const Progress& progress) {
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::size_t done = 0;
  std::size_t failed_index = count;
  std::exception_ptr failure;
  const auto drain = [&] {
    for (std::size_t index = next++; index < count; index = next++) {
      try {
        work(index);
        if (progress) {
          const std::scoped_lock lock(mutex);
          progress(++done, count);
        }
      } catch (...) {
        const std::scoped_lock lock(mutex);
        next = count;
        if (index < failed_index) {
          failed_index = index;
          failure = std::current_exception();
        }
      }
    }
  };
  {
    // Each thread holds its own buffers, so a very wide machine would buy little speed with much memory.
    const std::size_t width = count < 2 ? 1 : std::min<std::size_t>(std::thread::hardware_concurrency(), 16);
    std::vector<std::jthread> threads;
    for (std::size_t i = 1; i < std::min(width, count); ++i) {
      threads.emplace_back(drain);
    }
    drain();
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

void parallel_for_small(std::size_t count, const std::function<void(std::size_t)>& work) {
  constexpr std::size_t size = 512;
  parallel_for((count + size - 1) / size, [&](std::size_t batch) {
    for (std::size_t index = batch * size; index < std::min(count, (batch + 1) * size); ++index) {
      work(index);
    }
  });
}

std::vector<std::size_t> sorted_indices(std::size_t count,
                                        const std::function<bool(std::size_t, std::size_t)>& less) {
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  const auto at = [&](std::size_t place) { return order.data() + std::min(place, count); };
  const auto before = [&](std::size_t a, std::size_t b) { return less(a, b); };
  std::size_t run = 4096;
  // What is sorted here often is so already, as a record's kernels are.
  parallel_for((count + run - 1) / run, [&](std::size_t i) {
    if (!std::is_sorted(at(i * run), at((i + 1) * run), before)) {
      std::stable_sort(at(i * run), at((i + 1) * run), before);
    }
  });
  for (; run < count; run *= 2) {
    parallel_for((count + run - 1) / (2 * run), [&](std::size_t i) {
      std::size_t* middle = at((2 * i + 1) * run);
      if (before(middle[0], middle[-1])) {
        std::inplace_merge(at(2 * i * run), middle, at((2 * i + 2) * run), before);
      }
    });
  }
  return order;
}

void run_with_stack(std::size_t bytes, std::function<void()> work) {
  const auto start = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, bytes);
  if (pthread_t thread{}; pthread_create(&thread, &attributes, start, &work) == 0) {
    pthread_join(thread, nullptr);
  }
  pthread_attr_destroy(&attributes);
}

} // namespace kb
