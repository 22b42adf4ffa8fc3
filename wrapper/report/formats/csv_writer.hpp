#pragma once

#include "model/metric.hpp"
#include "sys/text.hpp"

namespace kb {

/// Writes RFC 4180. An unknown figure is an empty cell.
class CsvWriter {
public:
  CsvWriter& text(std::string_view given) {
    const std::string value = printable_lines(given);
    // A spreadsheet would run a cell that starts like a formula.
    const bool formula = !value.empty() && contains("=+-@\t\r", given.substr(0, 1));
    const bool plain = !formula && value.find_first_of(",\"\n") == std::string_view::npos;
    return cell(plain ? value : sprint("\"{}{}\"", formula ? "'" : "", replace_all(value, "\"", "\"\"")));
  }
  CsvWriter& texts(std::initializer_list<std::string_view> values) {
    for (const std::string_view value : values) {
      text(value);
    }
    return *this;
  }
  CsvWriter& number(Amount value) { return cell(value ? sprint("{}", *value) : ""); }
  void end_row() { m_text.back() = '\n'; }
  std::string take() { return std::move(m_text); }

private:
  CsvWriter& cell(const std::string& value) {
    m_text.append(value).push_back(',');
    return *this;
  }

  std::string m_text;
};

} // namespace kb
