#include "compiler/build_log.hpp"
#include "inputs/reader.hpp"
#include "sys/text.hpp"

namespace kb {

namespace {

constexpr std::size_t k_log_chunk = std::size_t{1} << 18;

bool is_named_as_log(const Input& input) {
  return input.is_piped() || lowercase(input.name).ends_with(".log");
}

/// Any text may be a log; only its lines tell. UTF-16 is taken too, so that its refusal names the cause.
bool is_log_input(const Input& input) {
  const std::string_view start = std::string_view(input.head).substr(0, 64);
  return is_named_as_log(input) || start.find('\0') == std::string_view::npos || looks_like_utf16(start);
}

bool read_log_input(Input& input, const InputOptions& options, RawInputs& inputs) {
  LogReader log(input.label);
  const auto size = static_cast<std::size_t>(file_state(input.name.c_str()).value_or(FileState{}).size);
  std::string& chunk = input.head;
  std::size_t done = 0;
  do {
    log.feed(chunk);
    done += chunk.size();
    if (options.progress && done <= size) {
      options.progress(done, size);
    }
    chunk.clear();
  } while (read_some(input.file.get(), chunk, k_log_chunk, input.label));
  Measurements found = log.finish();
  if (!log.saw_compiler() && !is_named_as_log(input)) {
    return false;
  }
  input.looked_for = "the lines that ptxas prints with -Xptxas -v";
  inputs.add({std::move(found)});
  return true;
}

} // namespace

extern const InputReader k_log_reader{"a log of a build with -Xptxas -v", is_log_input, read_log_input};

} // namespace kb
