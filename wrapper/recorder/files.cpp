#include "recorder/files.hpp"

#include <cstdio>
#include <cstdlib>
#include <random>

namespace kb::recorder {

const std::string& process_name() {
  static const std::string& name = *new std::string([] {
    std::random_device random;
    char digits[17];
    std::snprintf(digits, sizeof digits, "%08x%08x", random(), random());
    return std::string(digits);
  }());
  return name;
}

bool replace_file(const std::string& path, std::string_view bytes) {
  const std::string temporary = path + "." + process_name() + ".tmp";
  std::FILE* file = std::fopen(temporary.c_str(), "we");
  if (file == nullptr) {
    return false;
  }
  const bool is_written = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
  if (std::fclose(file) == 0 && is_written && std::rename(temporary.c_str(), path.c_str()) == 0) {
    return true;
  }
  std::remove(temporary.c_str());
  return false;
}

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

} // namespace kb::recorder
