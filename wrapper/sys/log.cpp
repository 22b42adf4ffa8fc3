#include "sys/log.hpp"

#include "sys/file.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>

namespace kb {

void log_line(std::string_view message) {
  static const std::string path = environment("KERNEL_BUDGET_LOG");
  if (path.empty()) {
    return;
  }
  // Opened for each line: many wrappers append at once, and the compiler must not inherit the file.
  spdlog::logger logger("", std::make_shared<spdlog::sinks::basic_file_sink_st>(path));
  logger.set_pattern("%Y-%m-%dT%H:%M:%S.%e [%P] %v");
  logger.log(spdlog::level::info, spdlog::string_view_t(message.data(), message.size()));
}

} // namespace kb
