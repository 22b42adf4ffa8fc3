#include "sys/log.hpp"

#include "sys/file.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>

#include <fcntl.h>

#include <stdexcept>

namespace kb {

namespace {

spdlog::level::level_enum chosen_level() {
  const std::string name = environment("KERNEL_BUDGET_LOG_LEVEL");
  const auto level = spdlog::level::from_str(name.empty() ? "info" : name);
  if (level > spdlog::level::warn) {
    throw std::runtime_error("KERNEL_BUDGET_LOG_LEVEL is '" + name + "'; use debug, info or warning");
  }
  return level;
}

spdlog::logger open_log() {
  spdlog::logger logger("kernel-budget");
  logger.set_level(spdlog::level::off);
  if (const std::string path = environment("KERNEL_BUDGET_LOG"); !path.empty()) {
    spdlog::file_event_handlers handlers;
    handlers.after_open = [](const std::string&, std::FILE* file) {
      fcntl(fileno(file), F_SETFD, FD_CLOEXEC);
      // Many wrappers append at once, so each line must be one write.
      std::setvbuf(file, nullptr, _IONBF, 0);
    };
    logger.sinks().push_back(std::make_shared<spdlog::sinks::basic_file_sink_mt>(path, false, handlers));
    logger.set_pattern("%Y-%m-%dT%H:%M:%S.%e %l [%P] %v");
    logger.set_level(chosen_level());
  }
  return logger;
}

spdlog::logger& the_log() {
  static spdlog::logger logger = open_log();
  return logger;
}

void write_log(spdlog::level::level_enum level, std::string_view message) {
  the_log().log(level, spdlog::string_view_t(message.data(), message.size()));
}

} // namespace

void log_debug(std::string_view message) {
  write_log(spdlog::level::debug, message);
}

void log_info(std::string_view message) {
  write_log(spdlog::level::info, message);
}

void log_warning(std::string_view message) {
  write_log(spdlog::level::warn, message);
}

bool logs_details() {
  return the_log().should_log(spdlog::level::debug);
}

} // namespace kb
