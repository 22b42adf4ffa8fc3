#include "sys/json.hpp"

#include "sys/error.hpp"

#include <rapidjson/document.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace kb {

namespace {

const rapidjson::Value& value_of(const void* value) {
  return *static_cast<const rapidjson::Value*>(value);
}

rapidjson::SizeType length_of(std::string_view text) {
  return static_cast<rapidjson::SizeType>(text.size());
}

constexpr int k_max_json_depth = 256;

} // namespace

/// A document that ends the parse before deep nesting can overflow the stack.
// NOLINTBEGIN(readability-identifier-naming,*shadowing*): RapidJSON's handler interface
class ShallowDocument : public rapidjson::Document {
public:
  bool StartObject() { return ++m_depth <= k_max_json_depth && GenericDocument::StartObject(); }
  bool StartArray() { return ++m_depth <= k_max_json_depth && GenericDocument::StartArray(); }
  bool EndObject(rapidjson::SizeType members) {
    --m_depth;
    return GenericDocument::EndObject(members);
  }
  bool EndArray(rapidjson::SizeType elements) {
    --m_depth;
    return GenericDocument::EndArray(elements);
  }

private:
  int m_depth = 0;
};
// NOLINTEND(readability-identifier-naming,*shadowing*)

struct JsonWriter::State {
  struct TextSink {
    using Ch = char;
    std::string text;
    bool break_before_next = false;

    void Put(char c) { // NOLINT(readability-identifier-naming): RapidJSON's stream interface
      if (break_before_next && c != ',') {
        text += '\n';
        break_before_next = false;
      }
      // RapidJSON escapes only the control characters below a space. A terminal acts on the others too.
      const auto byte = static_cast<unsigned char>(c);
      const bool ends_c1 = byte >= 0x80 && byte < 0xA0 && text.ends_with('\xC2');
      if (byte == 0x7F || ends_c1) {
        text.resize(text.size() - (ends_c1 ? 1 : 0));
        text += sprint("\\u{:04X}", byte);
      } else {
        text += c;
      }
    }
    void Flush() {} // NOLINT(readability-identifier-naming)
  };

  TextSink sink;
  rapidjson::Writer<TextSink> writer{sink};
};

JsonWriter::JsonWriter() : m_state(std::make_unique<State>()) {}
JsonWriter::~JsonWriter() = default;

JsonWriter& JsonWriter::key(std::string_view name) {
  return text(name);
}

JsonWriter& JsonWriter::begin_object() {
  m_state->writer.StartObject();
  return *this;
}

JsonWriter& JsonWriter::end_object() {
  m_state->writer.EndObject();
  return *this;
}

JsonWriter& JsonWriter::begin_array() {
  m_state->writer.StartArray();
  return *this;
}

JsonWriter& JsonWriter::end_array() {
  m_state->writer.EndArray();
  return *this;
}

JsonWriter& JsonWriter::null() {
  m_state->writer.Null();
  return *this;
}

JsonWriter& JsonWriter::boolean(bool value) {
  m_state->writer.Bool(value);
  return *this;
}

JsonWriter& JsonWriter::text(std::string_view value) {
  m_state->writer.String(value.empty() ? "" : value.data(), length_of(value));
  return *this;
}

JsonWriter& JsonWriter::number(std::optional<double> value) {
  if (!value) {
    return null();
  }
  if (*value == std::floor(*value)) {
    m_state->writer.Int64(static_cast<std::int64_t>(*value));
  } else {
    m_state->writer.Double(*value);
  }
  return *this;
}

JsonWriter& JsonWriter::new_line() {
  m_state->sink.break_before_next = true;
  return *this;
}

std::string JsonWriter::take() {
  m_state->sink.text += '\n';
  return std::move(m_state->sink.text);
}

bool JsonValue::is_null() const {
  return m_value == nullptr || value_of(m_value).IsNull();
}

JsonValue JsonValue::operator[](std::string_view key) const {
  if (is_null()) {
    return {nullptr, key};
  }
  const rapidjson::Value& object = value_of(m_value);
  if (!object.IsObject()) {
    throw Error("\"{}\" should hold an object", m_name);
  }
  const auto member = object.FindMember(rapidjson::Value(rapidjson::StringRef(key.data(), key.size())));
  return {member == object.MemberEnd() ? nullptr : &member->value, key};
}

std::string_view JsonValue::text() const {
  if (is_null()) {
    return {};
  }
  if (!value_of(m_value).IsString()) {
    throw Error("\"{}\" should hold a string", m_name);
  }
  return {value_of(m_value).GetString(), value_of(m_value).GetStringLength()};
}

std::optional<std::int64_t> JsonValue::count(std::int64_t most) const {
  if (is_null()) {
    return std::nullopt;
  }
  const double number = value_of(m_value).IsNumber() ? value_of(m_value).GetDouble() : -1;
  if (number < 0 || number > static_cast<double>(most) || number != std::floor(number)) {
    throw Error("\"{}\" should hold a whole number from 0 to {}", m_name, most);
  }
  return static_cast<std::int64_t>(number);
}

std::optional<double> JsonValue::number() const {
  return !is_null() && value_of(m_value).IsNumber() ? std::optional(value_of(m_value).GetDouble())
                                                    : std::nullopt;
}

bool JsonValue::flag() const {
  if (!is_null() && !value_of(m_value).IsBool()) {
    throw Error("\"{}\" should hold true or false", m_name);
  }
  return !is_null() && value_of(m_value).GetBool();
}

std::size_t JsonValue::size() const {
  if (!is_null() && !value_of(m_value).IsArray()) {
    throw Error("\"{}\" should hold an array", m_name);
  }
  return is_null() ? 0 : value_of(m_value).Size();
}

void JsonValue::for_each(const std::function<void(JsonValue)>& visit) const {
  for (std::size_t i = 0, count = size(); i < count; ++i) {
    visit({value_of(m_value).Begin() + i, m_name});
  }
}

void JsonValue::for_each_member(const std::function<void(std::string_view, JsonValue)>& visit) const {
  if (!is_null() && !has("")) {
    for (const auto& member : value_of(m_value).GetObject()) {
      visit(JsonValue(&member.name, m_name).text(), {&member.value, m_name});
    }
  }
}

struct JsonDocument::State {
  std::string text;
  ShallowDocument document;
};

JsonDocument::JsonDocument(std::string text, std::string_view name) : m_state(std::make_unique<State>()) {
  std::string& kept = m_state->text = std::move(text);
  char* start = kept.data() + (kept.size() - without_bom(kept).size());
  // Python writes Infinity, which JSON lacks.
  constexpr unsigned k_flags = rapidjson::kParseInsituFlag | rapidjson::kParseNanAndInfFlag;
  rapidjson::InsituStringStream stream(start);
  rapidjson::ParseResult result;
  auto parse = [&](rapidjson::Document&) {
    result = rapidjson::Reader().Parse<k_flags>(stream, m_state->document);
    return !result.IsError();
  };
  m_state->document.Populate(parse);
  if (result.IsError()) {
    const std::string problem = result.Code() == rapidjson::kParseErrorTermination
                                    ? sprint("nested more than {} deep", k_max_json_depth)
                                    : rapidjson::GetParseError_En(result.Code());
    throw Error("{}:{}: damaged JSON ({}); build it again or fetch another copy", name,
                1 + std::count(start, start + result.Offset(), '\n'), problem);
  }
}

JsonDocument::~JsonDocument() = default;

JsonValue JsonDocument::root() const {
  return {static_cast<const rapidjson::Value*>(&m_state->document), "the top level"};
}

std::string valid_utf8(std::string text) {
  std::string result;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size();) {
    rapidjson::MemoryStream stream(text.data() + at, text.size() - at);
    if (unsigned code = 0; rapidjson::UTF8<>::Decode(stream, &code)) {
      at += stream.Tell();
    } else {
      result.append(text, copied, at - copied).append("\xEF\xBF\xBD");
      copied = ++at;
    }
  }
  return copied == 0 ? std::move(text) : result.append(text, copied);
}

std::string with_unicode_escapes(std::string text) {
  text = valid_utf8(std::move(text));
  rapidjson::MemoryStream stream(text.data(), text.size());
  std::string result;
  for (unsigned code = 0; stream.Tell() < text.size() && rapidjson::UTF8<>::Decode(stream, &code);) {
    if (code < 0x80) {
      result += static_cast<char>(code);
    } else if (code <= 0xFFFF) {
      result += sprint("\\u{:04x}", code);
    } else {
      result += sprint("\\u{:04x}\\u{:04x}", 0xD7C0 + (code >> 10), 0xDC00 + (code & 0x3FF));
    }
  }
  return result;
}

} // namespace kb
