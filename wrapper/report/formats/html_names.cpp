#include "report/formats/html_names.hpp"

#include "report/terminal_text.hpp"
#include "sys/hash.hpp"
#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

/// Text that sorts as people expect: without regard to case, and "k<9>" before "k<10>".
std::string natural_key(std::string_view name) {
  std::string key;
  while (!name.empty()) {
    const std::size_t digits = std::min(name.find_first_not_of("0123456789"), name.size());
    const std::size_t taken = std::max<std::size_t>(digits, 1);
    key += digits > 0 ? sprint("{:0>20}", name.substr(0, digits)) : name.substr(0, 1);
    name.remove_prefix(taken);
  }
  return lowercase(key);
}

bool ends_in_tag(std::string_view label) {
  return label.substr(0, label.find_last_not_of("0123456789abcdef") + 1).ends_with(" #");
}

/// The labels that a kernel has in terminals of other widths. As patterns they may fit its siblings too, so
/// the search box must know them. One that ends in a tag is found by that.
std::vector<std::string> elided_labels(const Labels& labels, std::string_view name) {
  constexpr std::size_t k_most_forms = 3; // One for each kind of elision.
  std::vector<std::string> forms;
  std::size_t width = columns_of(labels.of(name, SIZE_MAX));
  while (forms.size() < k_most_forms && width > 1) {
    std::string form = labels.of(name, width - 1);
    if (ends_in_tag(form)) {
      break;
    }
    width = columns_of(form);
    forms.push_back(std::move(form));
  }
  return forms;
}

} // namespace

HtmlNames::HtmlNames(const std::vector<Kernel>& kernels, const Labels& labels) : m_labels(labels) {
  std::vector<std::pair<std::string, std::string_view>> keyed;
  for (const Kernel& kernel : kernels) {
    if (m_ranks.try_emplace(kernel.name).second) {
      keyed.emplace_back(natural_key(kernel.name), kernel.name);
    }
  }
  std::ranges::sort(keyed);
  for (std::size_t rank = 0; rank < keyed.size(); ++rank) {
    m_ranks[keyed[rank].second] = rank;
  }
}

void HtmlNames::write(JsonWriter& json, const Kernel& kernel) const {
  json.begin_object().key("id").text(kernel_id(kernel)).key("name").text(kernel.name);
  json.key("label").text(m_labels.of(kernel.name)).key("hash").text(hash_hex(identity(kernel.name)));
  json.key("otherLabels").begin_array();
  for (const std::string& label : elided_labels(m_labels, kernel.name)) {
    json.text(label);
  }
  json.end_array().key("rank").number(m_ranks.at(kernel.name));
  json.key("template").text(kernel.name.substr(0, split_name(kernel.name).base_end));
  json.key("isFunction").boolean(kernel.is_function).end_object();
}

} // namespace kb
