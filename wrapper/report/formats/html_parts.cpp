#include "report/formats/html_parts.hpp"

#include "sys/text.hpp"

namespace kb {

std::string json_of(const WriteJson& write) {
  JsonWriter json;
  write(json);
  std::string text = json.take();
  text.pop_back();
  return text;
}

std::size_t HtmlParts::add(const WriteJson& write) {
  std::string text = json_of(write);
  const auto [entry, is_new] = m_numbers.try_emplace(std::move(text), m_values.size());
  if (is_new) {
    m_values.push_back(entry->first);
  }
  return entry->second;
}

std::size_t HtmlParts::add_text(std::string_view text) {
  return add([&](JsonWriter& json) { json.text(text); });
}

std::string data_elements(std::string_view list, std::span<const std::string> values) {
  constexpr std::size_t k_element_bytes = 100'000;
  std::string elements;
  for (std::size_t next = 0; next < values.size();) {
    std::string items = values[next++];
    while (next < values.size() && items.size() < k_element_bytes) {
      items += ",\n" + values[next++];
    }
    // With no "<" in it, nothing in the data can end its element.
    elements += sprint("<script type=\"application/json\" data-list=\"{}\">[{}]</script>\n", list,
                       replace_all(items, "<", "\\u003c"));
  }
  return elements;
}

} // namespace kb
