#include "inputs/reader.hpp"

#include "store/measurements_json.hpp"
#include "sys/scratch.hpp"

#include <unistd.h>

namespace kb {

std::string Input::take_contents() {
  read_rest(file.get(), head, k_max_json_bytes, label);
  return std::move(head);
}

fs::path Input::as_file() {
  if (!is_piped() && is_file(name)) {
    return absolute_path(name);
  }
  fs::path copy = new_scratch_path();
  write_file(copy, take_contents());
  return copy;
}

Input open_input(const std::string& name) {
  constexpr std::size_t k_least_head = 64;
  Input input{.name = name, .label = name == "-" ? "standard input" : name};
  input.is_folder = !input.is_piped() && is_folder(name);
  if (!input.is_folder) {
    input.file = input.is_piped() ? Descriptor(dup(STDIN_FILENO)) : open_for_reading(name);
    while (input.head.size() < k_least_head && read_some(input.file.get(), input.head, 4096, input.label)) {
    }
  }
  return input;
}

} // namespace kb
