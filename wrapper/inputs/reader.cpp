#include "inputs/reader.hpp"

#include "store/measurements_json.hpp"
#include "sys/scratch.hpp"

#include <unistd.h>

namespace kb {

std::string Input::take_contents() {
  read_rest(file.get(), head, k_max_json_bytes, label);
  return std::move(head);
}

FoundFile Input::as_file() {
  const bool is_regular = !is_piped() && is_file(name);
  const fs::path path = is_regular ? absolute_path(name) : new_scratch_path();
  if (!is_regular) {
    write_file(path, take_contents());
  }
  return {.path = path, .place = is_regular ? path.native() : label, .content = content};
}

Input open_input(const std::string& name) {
  Input input{.name = name, .label = name == "-" ? "standard input" : name};
  input.is_folder = !input.is_piped() && is_folder(name);
  if (!input.is_folder) {
    input.file = input.is_piped() ? Descriptor(dup(STDIN_FILENO)) : open_for_reading(name);
    while (input.head.size() < k_head_size &&
           read_some(input.file.get(), input.head, k_head_size, input.label)) {
    }
    input.content = content_of(name, input.head);
  }
  return input;
}

} // namespace kb
