#include "inputs/stable_path.hpp"

#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

constexpr std::string_view k_name_separators = "-_.";

/// Hexadecimal, or long enough to be one in base 32.
bool is_hash_word(std::string_view word) {
  const auto only_has = [&](std::string_view letters) {
    return word.find_first_not_of(letters) == std::string_view::npos;
  };
  const bool is_base_32 =
      only_has("234567abcdefghijklmnopqrstuvwxyz") || only_has("234567ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  return (word.size() >= 8 && only_has("0123456789abcdefABCDEF")) || (word.size() >= 32 && is_base_32);
}

/// Moves each word that is a hash to `hashes`.
std::string without_hashes(std::string_view name, std::string& hashes) {
  std::string kept;
  while (!name.empty()) {
    const std::string_view piece = name.substr(0, name.find_first_of(k_name_separators, 1));
    const std::string_view word = contains(k_name_separators, piece.substr(0, 1)) ? piece.substr(1) : piece;
    if (is_hash_word(word)) {
      hashes += piece;
    } else {
      kept += kept.empty() && !hashes.empty() ? word : piece;
    }
    name.remove_prefix(piece.size());
  }
  return kept;
}

/// A version such as "-1.2" or "-v1.2" goes with all that follows it: a build tag, a platform.
std::string_view without_version(std::string_view name) {
  for (auto at = name.find_first_of("-_", 1); at != std::string_view::npos;
       at = name.find_first_of("-_", at + 1)) {
    std::string_view rest = name.substr(at + 1);
    consume(rest, "v");
    if (consume_integer(rest) && consume(rest, ".") && consume_integer(rest)) {
      return name.substr(0, at);
    }
  }
  return name;
}

std::string_view without_python_tag(std::string_view stem) {
  for (const std::string_view tag : {".cpython-", ".pypy", ".abi3"}) {
    stem = stem.substr(0, stem.find(tag));
  }
  return stem;
}

/// "libfoo.so.1.2" is "libfoo.so".
std::string_view without_library_version(std::string_view name) {
  const std::size_t at = name.rfind(".so.");
  const bool has_one = at != std::string_view::npos && at + 4 < name.size() && is_digit(name[at + 4]);
  return has_one ? name.substr(0, at + 3) : name;
}

/// Takes hashes and the version out of a folder's name or a file's stem.
std::string stable_name(std::string_view name, StablePath& result) {
  std::string hashes;
  const std::string_view plain = without_version(name);
  std::string kept = without_hashes(plain, hashes);
  result.marks.append(hashes).append(name.substr(plain.size()));
  return kept;
}

} // namespace

StablePath stable_path(const fs::path& relative) {
  StablePath result;
  fs::path folder;
  for (const fs::path& part : relative.parent_path()) {
    if (const std::string name = stable_name(part.native(), result); !name.empty()) {
      folder /= name;
    }
  }
  const std::string whole = relative.filename();
  const fs::path file = without_library_version(whole);
  result.marks += whole.substr(file.native().size());
  const std::string stem = stable_name(without_python_tag(file.stem().native()), result);
  if (!stem.empty()) {
    result.path = folder / (stem + file.extension().native());
  }
  return result;
}

} // namespace kb
