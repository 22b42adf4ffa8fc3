#include "labels/labels.hpp"

#include "labels/elision.hpp"
#include "model/pattern.hpp"
#include "sys/hash.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>
#include <utility>

namespace kb {

namespace {

constexpr std::size_t k_least_tag_digits = 4;
/// A command may be run among more kernels than its label had to differ from.
constexpr std::size_t k_command_tag_digits = 6;
constexpr std::size_t k_least_name_columns = 12;
/// Bounds the search for the family that a cut name stands for.
constexpr std::size_t k_most_lookalikes = 64;

std::string_view stem_of(std::string_view name) {
  return name.substr(0, split_name(name).arguments_end);
}

std::string_view lists_of(std::string_view name) {
  return name.substr(split_name(name).base_end);
}

/// "gemm" for "ns::gemm<float>(float*)". A label may drop the namespaces, so they do not part families.
std::string_view family_name(std::string_view name) {
  const std::string_view base = name.substr(0, split_name(name).base_end);
  const std::size_t scope = base.rfind("::");
  return scope == std::string_view::npos ? base : base.substr(scope + 2);
}

/// Both ends of `name`, since generated names tend to differ in their last words.
std::string without_middle(std::string_view name, std::size_t width) {
  if (count_columns(name) <= width) {
    return std::string(name);
  }
  const auto boundary = [&](std::size_t at) {
    while (at < name.size() && (name[at] & 0xC0) == 0x80) {
      ++at;
    }
    return at;
  };
  return sprint("{}…{}", name.substr(0, boundary(width / 2)),
                name.substr(boundary(name.size() - (width - 1) / 2)));
}

std::string with_literal_stars(std::string_view text) {
  return replace_all(text, "*", "\\*");
}

/// `text` up to the " [sm_80]", " in a.cu", " (function)" or " (copy 2)" after a label.
std::string_view without_circumstances(std::string_view text) {
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    depth += text[i] == '<' || text[i] == '(' ? 1 : text[i] == '>' || text[i] == ')' ? -1 : 0;
    const std::string_view rest = text.substr(i);
    const auto is_next = [&](std::string_view start) { return rest.starts_with(start); };
    if (depth == 0 && std::ranges::any_of(std::array{" [", " in ", " (function)", " (copy "}, is_next)) {
      return text.substr(0, i);
    }
  }
  return text;
}

} // namespace

/// The instances and overloads that go by one name.
class Labels::Family {
public:
  struct Member {
    std::string_view whole;           ///< With its parameters only if it is overloaded.
    std::string plain;                ///< The same with plain lists. Another member may have it too.
    std::string differing;            ///< The same with only the arguments that differ.
    std::vector<std::string> shorter; ///< Longest first, and none that another member has too.
    bool matches_others = false;      ///< `whole` does, as a pattern.
  };

  explicit Family(const std::vector<std::string_view>& names) {
    for (const std::string_view name : names) {
      m_members.try_emplace(identity(name));
    }
    for (const auto& [name, member] : m_members) {
      m_overloads[stem_of(name)].push_back(name);
    }
    for (auto& [name, member] : m_members) {
      member.whole = m_overloads.at(stem_of(name)).size() > 1 ? name : stem_of(name);
      m_widest = std::max(m_widest, count_columns(member.whole));
    }
  }

  Family(const Family&) = delete;
  Family& operator=(const Family&) = delete;

  const std::unordered_map<std::string, Member>& members() const { return m_members; }
  std::size_t widest() const { return m_widest; }

  /// Gives each member its plain and shorter forms.
  void shorten() {
    if (std::exchange(m_is_shortened, true)) {
      return;
    }
    std::map<std::string_view, std::vector<std::string_view>> stems_by_base;
    for (const auto& [stem, overloads] : m_overloads) {
      stems_by_base[stem.substr(0, split_name(stem).base_end)].push_back(stem);
    }
    for (const auto& [base, stems] : stems_by_base) {
      const std::vector<std::string> plain = plain_lists(stems, base.size());
      const std::vector<std::string> differing = differing_arguments(plain);
      const std::string_view name = stems_by_base.size() > 1 ? base : family_name(base);
      for (std::size_t i = 0; i < stems.size(); ++i) {
        add_forms(stems[i], sprint("{}{}", name, plain[i]), sprint("{}{}", name, differing[i]));
      }
    }
    drop_shared_forms();
  }

  /// Sets Member::matches_others. A pattern may leave out namespaces, template arguments and parameters.
  void try_as_patterns() {
    if (m_members.size() == 1 || std::exchange(m_is_tried, true)) {
      return;
    }
    std::vector<Member*> owners;
    std::vector<Pattern> patterns;
    patterns.reserve(m_members.size());
    PatternSet set;
    for (auto& [name, member] : m_members) {
      owners.push_back(&member);
      set.add(patterns.emplace_back(with_literal_stars(member.whole)));
    }
    for (const auto& [name, member] : m_members) {
      for (const std::size_t number : set.matching(MatchableName(name))) {
        owners[number]->matches_others |= owners[number] != &member;
      }
    }
  }

private:
  /// Of what follows the first `start` characters of each name.
  static std::vector<std::string> plain_lists(const std::vector<std::string_view>& names, std::size_t start) {
    std::vector<std::string> lists;
    lists.reserve(names.size());
    for (const std::string_view name : names) {
      lists.push_back(plain_list(name.substr(start)));
    }
    return lists;
  }

  void add_forms(std::string_view stem, const std::string& plain_stem, const std::string& short_stem) {
    const std::vector<std::string_view>& overloads = m_overloads.at(stem);
    const std::vector<std::string> plain =
        overloads.size() > 1 ? plain_lists(overloads, stem.size()) : std::vector<std::string>(1);
    const std::vector<std::string> differing = differing_arguments(plain);
    for (std::size_t i = 0; i < overloads.size(); ++i) {
      Member& member = m_members.at(std::string(overloads[i]));
      member.plain = plain_stem + plain[i];
      member.differing = short_stem + differing[i];
      member.shorter = {member.plain, member.differing};
    }
  }

  void drop_shared_forms() {
    std::unordered_map<std::string, const Member*> owners; // Null for a form that several have.
    const auto claim = [&](std::string_view form, const Member& member) {
      const Member*& owner = owners.try_emplace(std::string(form), &member).first->second;
      owner = owner == &member ? owner : nullptr;
    };
    for (const auto& [name, member] : m_members) {
      claim(member.whole, member);
      for (const std::string& form : member.shorter) {
        claim(form, member);
      }
    }
    for (auto& [name, member] : m_members) {
      std::erase_if(member.shorter, [&](const std::string& form) { return owners.at(form) == nullptr; });
    }
  }

  std::unordered_map<std::string, Member> m_members;                               ///< By identity.
  std::unordered_map<std::string_view, std::vector<std::string_view>> m_overloads; ///< By stem.
  std::size_t m_widest = 0;
  bool m_is_shortened = false;
  bool m_is_tried = false;
};

class Labels::Index {
public:
  Index(std::span<const Kernel> kernels, const std::vector<std::string_view>& names) {
    std::string_view previous; // A kernel's architectures lie next to each other.
    const auto add = [&](std::string_view name) {
      if (name != std::exchange(previous, name)) {
        m_names[family_name(name)].push_back(name);
      }
    };
    std::ranges::for_each(kernels, add, &Kernel::name);
    std::ranges::for_each(names, add);
  }

  /// Null if no name of that family was added.
  Family* family_of(std::string_view name) const {
    const auto names = m_names.find(family_name(name));
    return names == m_names.end() ? nullptr
                                  : &m_families.try_emplace(names->first, names->second).first->second;
  }

  /// The name of the one family that `cut`, a name without its middle, can stand for; else empty.
  std::string_view family_cut_to(std::string_view cut) const {
    const std::string_view start = cut.substr(0, cut.find("…"));
    std::string_view end = cut.substr(start.size());
    if (!consume(end, "…")) {
      return "";
    }
    std::string_view found;
    std::size_t tried = 0;
    for (auto each = m_names.lower_bound(start); each != m_names.end() && each->first.starts_with(start);
         ++each) {
      const bool fits = each->first.ends_with(end);
      if (++tried > k_most_lookalikes || (fits && !found.empty())) {
        return "";
      }
      found = fits ? each->first : found;
    }
    return found;
  }

  /// `form` with all its lists, but without the middle of its name. Empty if that does not fit, or could be
  /// another family's.
  std::string with_cut_name(std::string_view form, std::size_t width) const {
    const std::string_view lists = lists_of(form);
    const std::string_view name = form.substr(0, form.size() - lists.size());
    if (count_columns(lists) + k_least_name_columns > width) {
      return "";
    }
    const std::string cut = without_middle(name, width - count_columns(lists));
    return family_cut_to(cut) == name ? sprint("{}{}", cut, lists) : "";
  }

  /// " #3fa2": as much of the identity's hash as no other name shares.
  std::string tag_of(const std::string& name, std::size_t least_digits) const {
    if (m_hashes.empty()) {
      hash_all();
    }
    const std::string hash = hash_hex(name);
    const auto [first, last] = std::ranges::equal_range(m_hashes, hash);
    const auto digits_against = [&](const std::string& other) {
      return static_cast<std::size_t>(std::ranges::mismatch(hash, other).in1 - hash.begin()) + 1;
    };
    const std::size_t below = first == m_hashes.begin() ? 0 : digits_against(*std::prev(first));
    const std::size_t above = last == m_hashes.end() ? 0 : digits_against(*last);
    return sprint(" #{}", hash.substr(0, std::max({least_digits, below, above})));
  }

private:
  void hash_all() const {
    for (const auto& [family, names] : m_names) {
      for (const std::string_view name : names) {
        m_hashes.push_back(hash_hex(identity(name)));
      }
    }
    std::ranges::sort(m_hashes);
  }

  std::map<std::string_view, std::vector<std::string_view>> m_names; ///< By family.
  mutable std::unordered_map<std::string_view, Family> m_families;
  mutable std::vector<std::string> m_hashes;
};

Labels::Labels() = default;
Labels::Labels(Labels&&) noexcept = default;
Labels& Labels::operator=(Labels&&) noexcept = default;
Labels::~Labels() = default;

Labels::Labels(const std::vector<Kernel>& kernels) : m_kernels(kernels) {}

void Labels::add(std::string_view name) {
  m_names.push_back(name);
  m_index.reset();
}

const Labels::Index& Labels::index() const {
  if (!m_index) {
    m_index = std::make_unique<Index>(m_kernels, m_names);
  }
  return *m_index;
}

std::string Labels::of(std::string_view name, std::size_t width) const {
  const std::string key = identity(name);
  Family* family = index().family_of(name);
  if (family == nullptr || !family->members().contains(key)) {
    return printable(short_name(name, width));
  }
  const Family::Member& member = family->members().at(key);
  // A template's instances are easier to compare if all are written in the same way.
  if (family->widest() <= width) {
    return printable(member.whole);
  }
  family->shorten();
  const std::string_view own_name = family_name(key);
  const std::size_t name_width = count_columns(own_name);
  // With no other instance to differ from, the first arguments say the most.
  if (family->members().size() == 1 && name_width + count_columns("<…>") <= width) {
    return printable(sprint("{}{}", own_name, first_arguments(lists_of(member.plain), width - name_width)));
  }
  for (const std::string& form : member.shorter) {
    if (count_columns(form) <= width) {
      return printable(form);
    }
  }
  if (count_columns(member.whole) <= width) {
    return printable(member.whole);
  }
  if (std::ranges::count(member.shorter, member.differing) > 0) {
    if (const std::string form = index().with_cut_name(member.differing, width); !form.empty()) {
      return printable(form);
    }
  }
  const std::string tag = index().tag_of(key, k_least_tag_digits);
  const std::size_t room = std::max(width, tag.size() + 2) - tag.size();
  return printable(sprint("{}{}{}", without_middle(own_name, room),
                          first_arguments(lists_of(member.differing), room - std::min(room, name_width)),
                          tag));
}

std::string Labels::with_arch(std::string_view name, std::string_view arch) const {
  return label_with_arch(of(name), arch);
}

std::string Labels::for_command(std::string_view name) const {
  const std::string key = identity(name);
  if (Family* family = index().family_of(name); family != nullptr && family->members().contains(key)) {
    const Family::Member& member = family->members().at(key);
    if (of(name) == member.whole) {
      family->try_as_patterns();
      if (!member.matches_others) {
        return std::string(member.whole);
      }
    }
  }
  const std::string_view own_name = family_name(key);
  // A control character cannot be pasted, but the tag alone is enough.
  return sprint("{}{}", printable(own_name) == own_name ? own_name : "…",
                index().tag_of(key, k_command_tag_digits));
}

std::string Labels::pattern(std::string_view text) const {
  std::string label(without_circumstances(trim(text)));
  const bool has_gaps = contains(label, "…");
  const std::size_t name_end = split_name(label).base_end;
  if (const std::string_view uncut = index().family_cut_to(label.substr(0, name_end)); !uncut.empty()) {
    label.replace(0, name_end, uncut);
  }
  Family* family = index().family_of(label);
  if (family == nullptr) {
    return label;
  }
  const auto& members = family->members();
  const auto is_spelt_out = [&](const auto& entry) {
    return entry.first == label || stem_of(entry.first) == label;
  };
  if (!has_gaps && std::ranges::any_of(members, is_spelt_out)) {
    return with_literal_stars(label);
  }
  // A bare name is a pattern for all that have it.
  if (!has_gaps && label.find_first_of("<(") == std::string::npos) {
    return label;
  }
  family->shorten();
  const Pattern plain_pattern(with_literal_stars(label));
  std::vector<std::string_view> fitting;
  for (const auto& [name, member] : members) {
    if (std::ranges::count(member.shorter, label) > 0) {
      fitting = {name};
      break;
    }
    // It may be a label from among fewer kernels, as those of a compile are.
    if (has_gaps && plain_pattern.matches(MatchableName(member.plain))) {
      fitting.emplace_back(name);
    }
  }
  return fitting.size() == 1 ? sprint("{} #{}", label, hash_hex(fitting[0])) : label;
}

std::optional<std::string> source_in_label(std::string_view text) {
  text = trim(text);
  std::string_view rest = text.substr(without_circumstances(text).size());
  const std::size_t at = rest.find(" in ");
  if (at == std::string_view::npos) {
    return std::nullopt;
  }
  rest.remove_prefix(at + 4);
  for (const std::string_view after : {" [sm_", " (copy "}) {
    rest = rest.substr(0, rest.find(after));
  }
  return std::string(rest);
}

std::string label_with_arch(std::string_view label, std::string_view arch) {
  return arch.empty() ? std::string(label) : sprint("{} [{}]", label, printable(arch));
}

bool differ_in_parameters_alone(std::string_view one, std::string_view other) {
  return one != other && stem_of(one) == stem_of(other);
}

std::string label_beside(std::string_view name, std::string_view other) {
  Labels labels;
  labels.add(name);
  labels.add(other);
  return labels.of(name);
}

} // namespace kb
