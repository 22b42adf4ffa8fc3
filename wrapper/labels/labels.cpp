#include "labels/labels.hpp"

#include "labels/elision.hpp"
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
constexpr std::size_t k_least_base_width = 12;
/// Bounds the search for the family that a cut name stands for.
constexpr std::size_t k_most_lookalikes = 64;

bool starts_column(char c) {
  return (c & 0xC0) != 0x80;
}

std::size_t count_columns(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_column));
}

bool fits_in(std::string_view text, std::size_t width) {
  return text.size() <= width || count_columns(text) <= width;
}

std::string_view first_columns(std::string_view text, std::size_t width) {
  std::size_t end = 0;
  for (std::size_t columns = 0; end < text.size(); ++end) {
    columns += starts_column(text[end]) ? 1 : 0;
    if (columns > width) {
      break;
    }
  }
  return text.substr(0, end);
}

std::string_view stem_of(std::string_view name) {
  return name.substr(0, split_name(name).arguments_end);
}

/// "gemm" for "ns::gemm<float>(float*)". A label may drop the namespaces, so they do not part families.
std::string_view family_name(std::string_view name) {
  const std::string_view base = name.substr(0, split_name(name).base_end);
  const std::size_t scope = base.rfind("::");
  return scope == std::string_view::npos ? base : base.substr(scope + 2);
}

std::string_view before_brackets(std::string_view text) {
  return text.substr(0, text.find_first_of("<("));
}

/// An elided name without its namespaces and the structure of its arguments.
std::string flattened(std::string_view name) {
  const NameParts parts = split_name(name);
  const std::string_view base = name.substr(0, parts.base_end);
  const std::size_t scope = before_brackets(base).rfind("::");
  return sprint("{}{}{}", scope == std::string_view::npos ? base : base.substr(scope + 2),
                without_inner_brackets(name.substr(parts.base_end, parts.arguments_end - parts.base_end)),
                without_inner_brackets(name.substr(parts.arguments_end)));
}

/// Both ends of `base`, since generated names tend to differ in their last words.
std::string without_middle(std::string_view base, std::size_t width) {
  std::string_view tail = base.substr(base.size() - std::min(base.size(), (width - 1) / 2));
  while (!tail.empty() && !starts_column(tail[0])) {
    tail.remove_prefix(1);
  }
  return sprint("{}…{}", first_columns(base, width - 1 - tail.size()), tail);
}

/// `text` in `width` columns, with an ellipsis for what is cut.
std::string cut_to(std::string_view text, std::size_t width) {
  if (fits_in(text, width)) {
    return std::string(text);
  }
  if (!fits_in(before_brackets(text), width - 1)) {
    return without_middle(before_brackets(text), width);
  }
  const std::string_view kept = first_columns(text, width - 1);
  return sprint("{}{}", kept, kept.ends_with("…") ? "" : "…");
}

/// `text` up to the " [sm_80]", " in a.cu", " (function)" or " (copy 2)" after a label.
std::string_view without_circumstances(std::string_view text) {
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    depth += text[i] == '<' || text[i] == '(' ? 1 : text[i] == '>' || text[i] == ')' ? -1 : 0;
    const std::string_view rest = text.substr(i);
    const auto is_next = [&](std::string_view start) { return rest.starts_with(start); };
    if (is_next(" #") && !text.substr(0, i).ends_with(',')) {
      depth = 0; // The label before a tag is cut, and so leaves its brackets open.
    }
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
    std::vector<std::string> shorter; ///< Longest first, and none that another member has too.
    std::string shortest;             ///< Whether or not another has it.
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
    }
  }

  Family(const Family&) = delete;
  Family& operator=(const Family&) = delete;

  const std::unordered_map<std::string, Member>& members() const { return m_members; }

  /// Gives each member its shorter forms.
  void shorten() {
    if (std::exchange(m_is_shortened, true)) {
      return;
    }
    for (const Elision elision : {Elision::shared, Elision::qualifiers, Elision::implied}) {
      add_forms(elision);
    }
    for (auto& [name, member] : m_members) {
      member.shortest = member.shorter.emplace_back(flattened(member.shorter.back()));
    }
    drop_shared_forms();
  }

private:
  void add_forms(Elision elision) {
    std::vector<std::string_view> stems;
    stems.reserve(m_overloads.size());
    for (const auto& [stem, overloads] : m_overloads) {
      stems.push_back(stem);
    }
    const std::vector<std::string> short_stems = elide(stems, elision);
    for (std::size_t i = 0; i < stems.size(); ++i) {
      const std::vector<std::string_view>& overloads = m_overloads.at(stems[i]);
      std::vector<std::string_view> parameters;
      parameters.reserve(overloads.size());
      for (const std::string_view name : overloads) {
        parameters.push_back(overloads.size() > 1 ? name.substr(stems[i].size()) : "");
      }
      const std::vector<std::string> short_parameters = elide(parameters, elision);
      for (std::size_t k = 0; k < overloads.size(); ++k) {
        m_members.at(std::string(overloads[k])).shorter.push_back(short_stems[i] + short_parameters[k]);
      }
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
  bool m_is_shortened = false;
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

  /// `form` with all its arguments, but without the middle of its name. Empty if that does not fit, or could
  /// be another family's. `width` is at least k_least_base_width.
  std::string with_cut_name(std::string_view form, std::size_t width) const {
    const std::string_view base = before_brackets(form);
    const std::string_view lists = form.substr(base.size());
    if (base != family_name(form) || !fits_in(lists, width - k_least_base_width)) {
      return "";
    }
    const std::string cut = without_middle(base, width - count_columns(lists));
    return family_cut_to(cut) == base ? sprint("{}{}", cut, lists) : "";
  }

  /// As much of the identity's hash as no other name shares.
  std::string tag_of(const std::string& name) const {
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
    return hash.substr(0, std::max({k_least_tag_digits, below, above}));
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
  if (fits_in(member.whole, width)) {
    return printable(member.whole);
  }
  // With no sibling to differ from, the outer arguments say the most.
  if (family->members().size() == 1 && split_name(key).base_end + 8 <= width) {
    return printable(short_name(name, width));
  }
  family->shorten();
  for (const std::string& form : member.shorter) {
    if (fits_in(form, width)) {
      return printable(form);
    }
  }
  if (width >= k_least_base_width && std::ranges::count(member.shorter, member.shortest) > 0) {
    if (const std::string form = index().with_cut_name(member.shortest, width); !form.empty()) {
      return printable(form);
    }
  }
  const std::string tag = " #" + index().tag_of(key);
  return printable(cut_to(member.shortest, std::max(width, tag.size() + 2) - tag.size())) + tag;
}

std::string Labels::with_arch(std::string_view name, std::string_view arch) const {
  return label_with_arch(of(name), arch);
}

std::string Labels::pattern(std::string_view text) const {
  std::string label(without_circumstances(trim(text)));
  if (!contains(label, "…") && !contains(label, "*")) {
    return label;
  }
  const std::string_view base = before_brackets(label);
  const std::string_view whole_base = index().family_cut_to(base);
  const std::string form = whole_base.empty() ? label : sprint("{}{}", whole_base, label.substr(base.size()));
  Family* family = index().family_of(form);
  if (family == nullptr) {
    return label;
  }
  family->shorten();
  for (const auto& [name, member] : family->members()) {
    if (member.whole == form || std::ranges::count(member.shorter, form) > 0) {
      return sprint("{} #{}", label, hash_hex(name));
    }
  }
  return label;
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

std::string pattern_of_label(std::string_view label, std::string_view name) {
  return contains(label, "…") ? tagged_label(label, name) : replace_all(label, "*", "\\*");
}

std::string tagged_label(std::string_view label, std::string_view name) {
  return sprint("{} #{}", label.substr(0, label.rfind(" #")), hash_hex(identity(name)).substr(0, 8));
}

std::string label_beside(std::string_view name, std::string_view other) {
  Labels labels;
  labels.add(name);
  labels.add(other);
  return labels.of(name);
}

} // namespace kb
