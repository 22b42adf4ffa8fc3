// Reads an nvcc command from each line of standard input, and prints what we make of it: the outputs that
// will hold machine code, a tab, and the words that are inputs or unknown options.

#include "compiler/invocation.hpp"
#include "compiler/options_file.hpp"
#include "sys/text.hpp"

#include <iostream>

int main() {
  for (std::string line; std::getline(std::cin, line);) {
    const kb::Invocation invocation =
        kb::parse_invocation(kb::split_launch(kb::split_options(line)), kb::fs::current_path());
    for (const kb::Output& output : invocation.outputs) {
      if (invocation.measures() && !invocation.may_be_host_only) {
        std::cout << kb::display_path(output.path) << ' ';
      }
    }
    std::cout << '\t';
    for (const kb::Argument& argument : invocation.arguments) {
      if (argument.is_unknown || argument.role == kb::Role::input) {
        std::cout << argument.words[0] << ' ';
      }
    }
    std::cout << '\n';
  }
}
