#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace kb {

/// Writes JSON in order. Bytes that are not UTF-8 pass through, so that any path survives in a record.
class JsonWriter {
public:
  JsonWriter();
  ~JsonWriter();

  JsonWriter& key(std::string_view name);
  JsonWriter& begin_object();
  JsonWriter& end_object();
  JsonWriter& begin_array();
  JsonWriter& end_array();
  JsonWriter& null();
  JsonWriter& boolean(bool value);
  JsonWriter& text(std::string_view value);
  JsonWriter& text_or_null(std::string_view value) { return value.empty() ? null() : text(value); }
  /// Whole numbers are written without a fraction; an empty value as null.
  JsonWriter& number(std::optional<double> value);
  /// Starts a new line before the next element of an array.
  JsonWriter& new_line();

  /// The document, with a final newline.
  std::string take();

private:
  struct State;
  std::unique_ptr<State> m_state;
};

/// A place in a JsonDocument. A missing member reads as null; a value of the wrong type is an Error that
/// names it.
class JsonValue {
public:
  bool is_null() const;
  bool has(std::string_view key) const { return (*this)[key].m_value != nullptr; }
  JsonValue operator[](std::string_view key) const;

  /// Empty for null.
  std::string_view text() const;
  /// From zero to `most`; empty for null.
  std::optional<std::int64_t> count(std::int64_t most) const;
  /// Empty for anything but a number.
  std::optional<double> number() const;
  /// False for null.
  bool flag() const;
  std::size_t size() const;
  void for_each(const std::function<void(JsonValue)>& visit) const;
  void for_each_member(const std::function<void(std::string_view, JsonValue)>& visit) const;

private:
  friend class JsonDocument;
  JsonValue(const void* value, std::string_view name) : m_value(value), m_name(name) {}

  const void* m_value;
  std::string_view m_name;
};

class JsonDocument {
public:
  /// A syntax error is an Error that starts "NAME:LINE:".
  JsonDocument(std::string text, std::string_view name);
  ~JsonDocument();

  JsonValue root() const;

private:
  struct State;
  std::unique_ptr<State> m_state;
};

/// `text` with U+FFFD for each byte that is not UTF-8.
std::string valid_utf8(std::string text);

/// `text`, which is JSON or JavaScript, with a \u escape for each character that is not ASCII.
std::string with_unicode_escapes(std::string text);

} // namespace kb
