#include "model/digest.hpp"

#include <set>

namespace kb {

namespace {

constexpr std::size_t k_digits_of_hash = 16;

} // namespace

bool is_whole_digest(std::string_view digest) {
  return !digest.empty() && digest.size() % k_digits_of_hash == 0;
}

std::string united_digest(std::string_view one, std::string_view other) {
  if (!is_whole_digest(one) || !is_whole_digest(other)) {
    return std::string(one == other ? one : "");
  }
  std::set<std::string_view> hashes;
  for (const std::string_view digest : {one, other}) {
    for (std::size_t start = 0; start < digest.size(); start += k_digits_of_hash) {
      hashes.insert(digest.substr(start, k_digits_of_hash));
    }
  }
  std::string united;
  for (const std::string_view hash : hashes) {
    united += hash;
  }
  return united;
}

} // namespace kb
