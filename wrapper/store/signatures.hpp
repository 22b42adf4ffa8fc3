#pragma once

#include "sys/text.hpp"

// How our own files start.

namespace kb {

constexpr std::string_view k_lock_title = "# kernel-budget baseline";

inline bool looks_like_baseline(std::string_view head) {
  return trim(without_bom(head)).starts_with(k_lock_title);
}

inline bool looks_like_json(std::string_view head) {
  head = trim(without_bom(head));
  if (!consume(head, "{")) {
    return false;
  }
  head = trim(head);
  return head.empty() || head.starts_with('"') || head.starts_with('}');
}

} // namespace kb
