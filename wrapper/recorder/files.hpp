#pragma once

#include <string>
#include <string_view>

namespace kb::recorder {

/// Sixteen random digits, which no other process on any machine has.
const std::string& process_name();

/// Writes a temporary file, and renames it. False if that fails.
bool replace_file(const std::string& path, std::string_view bytes);

/// An environment variable; empty if it is not set.
std::string setting(const char* name);

} // namespace kb::recorder
