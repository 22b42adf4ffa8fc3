#include "model/toolkit.hpp"

#include "sys/text.hpp"

namespace kb {

namespace {

constexpr std::string_view k_triton_mark = "+triton";

} // namespace

std::string toolkit_with_triton(std::string_view cuda, std::string_view triton) {
  const auto major = consume_integer(triton);
  const auto minor = consume(triton, ".") ? consume_integer(triton) : std::nullopt;
  return sprint("{}{}{}", cuda, k_triton_mark, major && minor ? sprint("{}.{}", *major, *minor) : "");
}

std::string_view cuda_version_of(std::string_view toolkit) {
  return toolkit.substr(0, toolkit.find(k_triton_mark));
}

std::string_view triton_version_of(std::string_view toolkit) {
  toolkit.remove_prefix(cuda_version_of(toolkit).size());
  consume(toolkit, k_triton_mark);
  return toolkit;
}

bool has_triton(std::string_view toolkit) {
  return contains(toolkit, k_triton_mark);
}

std::string toolkit_text(std::string_view toolkit) {
  std::vector<std::string> parts;
  if (has_triton(toolkit)) {
    parts.emplace_back(trim(sprint("Triton {}", triton_version_of(toolkit))));
  }
  if (const std::string_view cuda = cuda_version_of(toolkit); !cuda.empty()) {
    parts.push_back(sprint("CUDA {}", cuda));
  }
  return join(parts, ", ");
}

} // namespace kb
