#pragma once

#include "sys/json.hpp"

#include <span>
#include <unordered_map>
#include <vector>

namespace kb {

using WriteJson = std::function<void(JsonWriter&)>;

/// One value, without a final newline.
std::string json_of(const WriteJson& write);

/// The HTML report's entries have much in common, so each distinct JSON value is stored once, as a part.
class HtmlParts {
public:
  /// The number of the part that `write` writes. It may add parts of its own.
  std::size_t add(const WriteJson& write);
  std::size_t add_text(std::string_view text);
  std::size_t add_null() { return add(&JsonWriter::null); }

  std::span<const std::string> values() const { return m_values; }

private:
  std::vector<std::string> m_values;
  std::unordered_map<std::string, std::size_t> m_numbers;
};

/// Script elements that together hold the list of JSON `values`. Each is small enough to parse without
/// stalling the browser.
std::string data_elements(std::string_view list, std::span<const std::string> values);

} // namespace kb
