#pragma once

#include "model/name.hpp"

#include <memory>
#include <unordered_map>

namespace kb {

/// A kernel's name prepared for matching, once for any number of patterns.
class MatchableName {
public:
  explicit MatchableName(std::string_view name);

private:
  friend class Pattern;
  friend class PatternSet;

  std::string m_identity;
  std::string m_text;
  NameParts m_parts;
  std::vector<std::size_t> m_starts;      ///< The start, and the place after each "::" outside brackets.
  std::unique_ptr<MatchableName> m_group; ///< For one of a numbered group, the name that they share.
};

/// A kernel pattern, as docs/budget.md describes it. Matching takes time linear in the lengths.
class Pattern {
public:
  explicit Pattern(std::string_view text);

  const std::string& text() const { return m_text; }
  /// The same pattern, but one that may not leave out leading namespaces.
  Pattern anchored() const;
  bool matches(const MatchableName& name) const;
  /// Also true for the kernel's mangled symbol, which people paste on the command line.
  bool matches(const Kernel& kernel) const;

private:
  friend class PatternSet;

  bool matches_text(const MatchableName& name) const;

  std::string m_text;
  std::vector<std::string> m_pieces; ///< The literal text between the wildcards.
  std::string m_tag;                 ///< The start of the hash of the name, if it ends like a cut label.
  bool m_is_anchored = false;
};

/// Tells which of many patterns match a name. Those with no wildcard are looked up, so their number costs
/// nothing.
class PatternSet {
public:
  /// Patterns are numbered from zero as they are added. They must outlive the set.
  void add(const Pattern& pattern);
  /// The numbers of those that match, rising.
  std::vector<std::size_t> matching(const MatchableName& name) const;

private:
  void look_up(const MatchableName& name, std::vector<std::size_t>& numbers) const;

  std::unordered_map<std::string_view, std::vector<std::size_t>> m_literal;
  std::size_t m_longest_literal = 0;
  std::vector<std::pair<std::size_t, const Pattern*>> m_wild;
  std::size_t m_count = 0;
};

/// Matches a source path: `*` and `?` stay within one folder, `**` spans any number, and a folder's name
/// covers all that is in it.
bool matches_path(std::string_view glob, std::string_view path);

} // namespace kb
