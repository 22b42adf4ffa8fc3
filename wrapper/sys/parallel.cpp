#include "sys/parallel.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <mutex>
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
