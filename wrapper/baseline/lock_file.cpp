#include "baseline/lock_file.hpp"

#include "model/hazard.hpp"
#include "store/signatures.hpp"
#include "sys/error.hpp"

#include <algorithm>
#include <charconv>

namespace kb {

namespace {

constexpr auto k_no_place = std::string_view::npos;

/// Percent-encodes what could end or split a field. `also` are further characters to encode.
std::string encoded(std::string_view text, std::string_view also) {
  std::string result;
  for (const char c : text) {
    if (static_cast<unsigned char>(c) < 0x20 || c == '%' || also.find(c) != k_no_place) {
      result += sprint("%{:02X}", static_cast<int>(c));
    } else {
      result += c;
    }
  }
  return result;
}

std::string decoded(std::string_view text) {
  std::string result;
  for (std::size_t at = text.find('%'); at != k_no_place; at = text.find('%')) {
    unsigned code = 0;
    const char* digits = text.data() + at + 1;
    if (at + 3 > text.size() || std::from_chars(digits, digits + 2, code, 16).ptr != digits + 2) {
      throw Error("'%' should be followed by two hexadecimal digits");
    }
    result.append(text.substr(0, at)).push_back(static_cast<char>(code));
    text.remove_prefix(at + 3);
  }
  result += text;
  return result;
}

/// `absent` is written for an empty field, so the field's own first character is encoded if it looks like
/// that.
std::string field_text(std::string_view text, std::string_view absent, std::string_view also) {
  return text.empty() ? std::string(absent) : encoded(text, text == absent ? absent : also);
}

std::string field_value(std::string_view text, std::string_view absent) {
  return text == absent ? "" : decoded(text);
}

/// The next line that is neither blank nor a comment; empty if there is none.
std::string_view take_line(std::string_view& text) {
  while (!text.empty()) {
    const std::size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
    const std::string_view line = trim(text.substr(0, length));
    text.remove_prefix(length);
    if (!line.empty() && line[0] != '#') {
      return line;
    }
  }
  return text;
}

std::string_view take_word(std::string_view& line) {
  const std::string_view word =
      line.substr(0, static_cast<std::size_t>(std::ranges::find_if(line, is_blank) - line.begin()));
  line = {std::find_if_not(word.end(), line.end(), is_blank), line.end()};
  return word;
}

/// False if `text` is no figure.
bool read_figure(std::string_view text, Reading& figure) {
  const Figure value = consume_integer(text);
  figure = {value, text == "+"};
  return value ? value >= 0 && value <= k_max_figure * 1024 && (text.empty() || text == "+") : text == "?";
}

void read_hazards(std::string_view text, BaselineRow& row) {
  if (!parse_hazard_summary(text)) {
    throw Error("expected hazards such as v1,cost:1500,fp64:85, but found '{}'",
                printable(text.substr(0, 60)));
  }
  row.hazards.insert(std::ranges::upper_bound(row.hazards, text), std::string(text));
}

void read_advisories(std::string_view codes, BaselineRow& row) {
  row.advisories.emplace();
  for (const std::string_view code : split(codes, ',')) {
    row.advisories->insert(decoded(code));
  }
  if (codes == "?") {
    row.advisories.reset();
  }
}

/// False if one of them is unknown.
bool read_blind_spots(std::string_view names, BaselineRow& row) {
  return std::ranges::all_of(split(names, ','), [&](std::string_view name) {
    const auto* found = std::ranges::find(k_blind_spot_names, name);
    row.blind_spots.insert(static_cast<BlindSpot>(found - k_blind_spot_names.begin()));
    return found != k_blind_spot_names.end();
  });
}

/// False if the word is no fact in that version of the file.
bool read_fact(std::string_view word, std::int64_t version, BaselineRow& row) {
  if (word == "provisional") {
    row.provisional = true;
    return true;
  }
  const std::size_t equals = word.find('=');
  if (equals == k_no_place) {
    return false;
  }
  const std::string_view key = word.substr(0, equals);
  const std::string_view value = word.substr(equals + 1);
  if (const Metric* metric = find_metric(key)) {
    return read_figure(value, row.figures[metric->id]);
  }
  if (version < 2 || key.empty() || !std::ranges::all_of(key, is_word)) {
    return false;
  }
  if (key == "hazards") {
    read_hazards(value, row);
  } else if (key == "tiles") {
    row.tiles = value;
  } else if (key == "code") {
    row.digest = value;
  } else if (key == "advisories") {
    read_advisories(value, row);
  } else if (key == "unchecked") {
    return read_blind_spots(value, row);
  } else if (key == "launch_bound" || key == "tensor_memory") {
    Figure& figure = key == "launch_bound" ? row.launch_bound : row.tensor_memory;
    figure = parse_integer(value);
    return figure > 0 && figure <= k_max_figure;
  } else if (version < 3 || !read_usage_fact(key, value, row.usage)) {
    row.later_facts.append(1, ' ').append(word);
  }
  return true;
}

/// A misspelt figure looks like a fact from a later version, but leaves its own place empty.
void refuse_misspelt_figure(std::string_view line, const BaselineRow& row) {
  for (const Metric& metric : metrics()) {
    if (metric.ratcheted && (metric.is_spill || !row.is_function) &&
        !contains(line, sprint("{}=", metric.name))) {
      throw Error("the row has '{}' but no {}", printable(trim(row.later_facts).substr(0, 40)), metric.name);
    }
  }
}

BaselineRow read_row(const std::string_view whole, const std::string& source, std::int64_t version) {
  std::string_view line = whole;
  BaselineRow row{source};
  if (version >= 3) {
    row.advisories.emplace(); // Earlier versions did not record them.
  }
  row.arch = field_value(take_word(line), "*");
  row.toolkit = field_value(take_word(line), "*");
  row.variant = field_value(take_word(line), "-");
  std::string_view word = take_word(line);
  for (; word != "kernel" && word != "function"; word = take_word(line)) {
    if (!read_fact(word, version, row)) {
      throw Error("expected a figure such as registers=40, or 'kernel' and a name, but found '{}'",
                  printable(word.substr(0, 40)));
    }
  }
  row.is_function = word == "function";
  row.name = decoded(line);
  if (row.name.empty()) {
    throw Error("the row has no name");
  }
  if (!row.later_facts.empty()) {
    refuse_misspelt_figure(whole, row);
  }
  // Versions 1 and 2 say these only by their other facts.
  if (row.provisional) {
    row.blind_spots.insert(BlindSpot::unlinked);
  }
  if (row.hazards.size() > 1 && version < 3) {
    row.blind_spots.insert(BlindSpot::shared_row);
  }
  if (row.hazards.empty() && version < 3 && !row.provisional && !row.is_function) {
    row.blind_spots.insert(BlindSpot::no_code);
  }
  const Reading& stores = row.figures[MetricId::spill_stores];
  const Reading& loads = row.figures[MetricId::spill_loads];
  if (stores.value || loads.value) {
    row.figures[MetricId::spill_bytes] = {stores.value.value_or(0) + loads.value.value_or(0),
                                          !stores.exact() || !loads.exact()};
  }
  return row;
}

/// All of a row between its figures and its name.
std::string facts_text(const BaselineRow& row) {
  std::string text;
  const auto add = [&](std::string_view key, std::string_view value) {
    text += value.empty() ? "" : sprint(" {}={}", key, value);
  };
  add("launch_bound", row.launch_bound ? std::to_string(*row.launch_bound) : "");
  add("tensor_memory", row.tensor_memory ? std::to_string(*row.tensor_memory) : "");
  for (const std::string& summary : row.hazards) {
    add("hazards", summary);
  }
  std::vector<std::string> codes;
  for (const std::string& code : row.advisories.value_or(std::set<std::string>())) {
    codes.push_back(encoded(code, " ,?"));
  }
  add("advisories", row.advisories ? join(codes, ",") : "?");
  std::vector<std::string> spots;
  spots.reserve(row.blind_spots.size());
  for (const BlindSpot spot : row.blind_spots) {
    spots.emplace_back(k_blind_spot_names[static_cast<std::size_t>(spot)]);
  }
  add("unchecked", join(spots, ","));
  add("tiles", row.tiles);
  add("code", row.digest);
  return text + (row.usage ? usage_text(*row.usage) : "") + row.later_facts;
}

/// One side of a file with conflict markers. Other lines are left blank, to keep the line numbers.
std::string conflict_side(std::string_view text, bool ours) {
  std::string result;
  bool keep = true;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    const std::string_view start = line.substr(0, 7);
    if (start == "<<<<<<<" || start == "|||||||" || start == "=======" || start == ">>>>>>>") {
      keep = start[0] == '>' || start[0] == (ours ? '<' : '=');
      result += '\n';
    } else {
      result += keep ? line : "\n";
    }
  }
  return result;
}

/// For the line that has the character `at`.
Error error_in(std::string_view text, std::string_view name, const char* at, std::string_view problem) {
  return Error("{}:{}: {}", name, 1 + std::count(text.data(), at, '\n'), problem);
}

struct Body {
  std::int64_t version = 0;
  std::string_view blocks;
};

/// What lies between the version and the end.
Body body_of(std::string_view text, std::string_view name) {
  require_utf8(text, name);
  if (contains(text.substr(0, 256), "\rversion")) {
    throw error_in(text, name, text.data(),
                   "its lines end in carriage returns alone; save it with LF or CRLF");
  }
  std::string_view rest = trim(without_bom(text));
  std::string_view line = take_line(rest);
  if (line.empty()) {
    return {};
  }
  const std::int64_t version = consume(line, "version ") ? parse_integer(trim(line)).value_or(0) : 0;
  if (version > k_baseline_version) {
    throw error_in(text, name, line.data(),
                   sprint("version {} is from a newer kernel-budget; upgrade", version));
  }
  if (version < 1) {
    throw error_in(
        text, name, line.data(),
        "expected 'version 3'; is this a baseline? `kernel-budget baseline accept BUILD_DIR` writes one");
  }
  if (!trim(text).ends_with("\nend")) {
    throw error_in(text, name, text.data() + text.size(),
                   "the last line should be 'end', so the file is cut off; restore it from version control");
  }
  rest.remove_suffix(std::string_view("end").size());
  return {version, rest};
}

/// Reads the blocks of the `wanted` sources or, if that is null, all.
Baseline read_rows(std::string_view text, std::string_view name, const std::set<std::string>* wanted) {
  auto [version, rest] = body_of(text, name);
  Baseline rows;
  std::optional<std::string> source;
  std::string_view line;
  try {
    for (line = take_line(rest); !line.empty(); line = take_line(rest)) {
      if (line.starts_with('[') && line.ends_with(']')) {
        source = field_value(line.substr(1, line.size() - 2), "*");
      } else if (!source) {
        throw Error("expected a source in brackets before the first row");
      } else if (wanted == nullptr || wanted->contains(*source)) {
        rows.push_back(read_row(line, *source, version));
      } else {
        // Every compile passes over nearly all the file, and only a line with a bracket can start a block.
        rest.remove_prefix(rest.rfind('\n', rest.find('[')) + 1);
      }
    }
  } catch (const Error& error) {
    throw error_in(text, name, line.data(),
                   sprint("{}; fix the line, or delete it and run `kernel-budget baseline accept BUILD_DIR`",
                          error.what()));
  }
  return rows;
}

} // namespace

std::int64_t require_readable(std::string_view text, std::string_view name) {
  const std::size_t marker = text.starts_with("<<<<<<< ") ? 0 : text.find("\n<<<<<<< ");
  if (marker != k_no_place) {
    throw error_in(text, name, text.data() + marker + 1,
                   "it has merge conflict markers; `kernel-budget baseline accept BUILD_DIR` resolves them");
  }
  return body_of(text, name).version;
}

Baseline parse_baseline(std::string_view text, std::string_view name, bool mend) {
  if (!mend || !contains(text, "<<<<<<<")) {
    require_readable(text, name);
    return read_rows(text, name, nullptr);
  }
  Baseline rows = parse_baseline(conflict_side(text, true), name);
  std::ranges::move(parse_baseline(conflict_side(text, false), name), std::back_inserter(rows));
  normalise(rows);
  return rows;
}

Baseline parse_blocks(std::string_view text, std::string_view name, const std::set<std::string>& sources) {
  return read_rows(text, name, &sources);
}

Baseline undisputed_rows(std::string_view text, std::string_view name) {
  Baseline ours = parse_baseline(conflict_side(text, true), name);
  Baseline theirs = parse_baseline(conflict_side(text, false), name);
  normalise(theirs);
  std::erase_if(ours, [&](const BaselineRow& row) {
    const BaselineRow* twin = row_with_key(theirs, row);
    return twin == nullptr || !same_facts(*twin, row);
  });
  normalise(ours);
  return ours;
}

FolderLock lock_baseline(const fs::path& path) {
  // The file itself will not do: writing it puts another in its place.
  const fs::path folder = fs::weakly_canonical(path).parent_path();
  fs::create_directories(folder);
  FolderLock lock(folder);
  remove_abandoned_files(folder);
  return lock;
}

Baseline read_baseline(const fs::path& path) {
  return parse_baseline(MappedFile(path, k_max_baseline_bytes).bytes(), display_path(path));
}

std::string baseline_text(Baseline rows) {
  normalise(rows);
  // A blank line ends each block and a fixed line the file, so that no two blocks' rows touch in a merge.
  std::string text = sprint("{}. Commit it; change it with `kernel-budget baseline`.\nversion {}\n",
                            k_lock_title, k_baseline_version);
  for (const BaselineRow& row : rows) {
    if (&row == rows.data() || row.source != (&row - 1)->source) {
      text += sprint("\n[{}]\n", field_text(row.source, "*", ""));
    }
    text += sprint("{} {} {}", field_text(row.arch, "*", " #[<=>|"), field_text(row.toolkit, "*", " "),
                   field_text(row.variant, "-", " "));
    for (const Metric& metric : metrics()) {
      const Reading& figure = row.figures[metric.id];
      if (figure.value && metric.id != MetricId::spill_bytes) {
        text += sprint(" {}={}{}", metric.name, static_cast<std::int64_t>(*figure.value),
                       figure.at_least ? "+" : "");
      } else if (metric.ratcheted && (metric.is_spill || !row.is_function)) {
        text += sprint(" {}=?", metric.name);
      }
    }
    text += facts_text(row);
    text +=
        sprint("{} {} {}\n", row.provisional ? " provisional" : "", row.is_function ? "function" : "kernel",
               encoded(row.name, trim(row.name).size() == row.name.size() ? "" : " "));
  }
  return text + "\nend\n";
}

} // namespace kb
