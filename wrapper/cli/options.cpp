#include "cli/options.hpp"

#include "budget/budget_file.hpp"
#include "sys/error.hpp"

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>

#include <algorithm>

namespace kb {

namespace po = boost::program_options;

namespace {

template <std::optional<std::string> Options::*Field>
void set_text(Options& options, const std::string& value) {
  options.*Field = value;
}

template <bool Options::*Field>
void set_switch(Options& options, const std::string&) {
  options.*Field = true;
}

void add_architecture(Options& options, const std::string& value) {
  options.arch = options.arch ? sprint("{},{}", *options.arch, value) : value;
}

void set_block_size(Options& options, const std::string& value) {
  options.block_size = parse_integer(value);
  if (!(options.block_size >= 1 && options.block_size <= 1024)) {
    throw Error("--block-size should be a number of threads from 1 to 1024, not '{}'", printable(value));
  }
}

void set_dynamic_shared_memory(Options& options, const std::string& value) {
  options.dynamic_shared_memory = parse_size(value);
  if (!options.dynamic_shared_memory) {
    throw Error("--dynamic-shared-memory should be bytes, or a size such as 32KiB, not '{}'",
                printable(value));
  }
}

/// Empty unless `text` is a number from 0 to a million, with or without `unit` after it.
std::optional<double> amount_in(const std::string& text, std::string_view unit) {
  char* end = nullptr;
  const double amount = std::strtod(text.c_str(), &end);
  const bool is_valid = end != text.c_str() && (*end == '\0' || end == unit) && amount >= 0 && amount <= 1e6;
  return is_valid ? std::optional(amount) : std::nullopt;
}

void set_threshold(Options& options, const std::string& value) {
  const std::optional<double> percent = amount_in(value, "%");
  if (!percent) {
    throw Error("--threshold should be in per cent, such as 10 or 2.5%, not '{}'", printable(value));
  }
  options.threshold = *percent / 100;
}

void set_time_limit(Options& options, const std::string& value) {
  options.time_limit = amount_in(value, "s");
  if (!options.time_limit) {
    throw Error("--time-limit should be a number of seconds, not '{}'", printable(value));
  }
}

struct OptionSpec {
  std::string_view name;
  std::string_view letter;
  std::string_view value; ///< Empty for a switch.
  std::string_view help;  ///< Empty if it is not for people.
  void (*set)(Options&, const std::string& value);
  std::string_view key; ///< What a command lists it as, if another option has the same name.
};

constexpr OptionSpec k_option_specs[] = {
    {"budget", "", "FILE", "the budget file (default: the build's, or the nearest)",
     set_text<&Options::budget>},
    {"mode", "", "MODE", "error (default), warn, record or off", set_text<&Options::mode>},
    {"variant", "", "NAME", "the build configuration, such as Release", set_text<&Options::variant>},
    {"format", "f", "FORMAT", "table (default), ", set_text<&Options::format>},
    {"output", "o", "FILE", "write the result there, not to standard output", set_text<&Options::output>},
    {"output", "o", "DIR", "the folder for the profile (default: kernel-budget.profile)",
     set_text<&Options::output>, "profile-output"},
    {"kernel", "", "PATTERN", "only the kernels that match", set_text<&Options::kernel>},
    {"source", "", "GLOB", "only the kernels of the sources that match", set_text<&Options::source>},
    {"arch", "", "ARCH", "only these: sm_90, sm_80,sm_90 or '>=sm_80'; PTX is compiled for them",
     add_architecture},
    {"sort", "", "METRIC", "worst first by registers, spills, stack, occupancy, ...",
     set_text<&Options::sort>},
    {"block-size", "", "N", "threads per block, for occupancy", set_block_size},
    {"dynamic-shared-memory", "", "SIZE", "dynamic shared memory per block, in bytes or as 32KiB",
     set_dynamic_shared_memory},
    {"caps", "", "N,N...", "the register caps to try (default: where occupancy changes)",
     set_text<&Options::caps>},
    {"against", "", "OLD", "show what changed since that other build", set_text<&Options::against>},
    {"good", "", "REV", "where the kernel was fine (default: its row's last change)",
     set_text<&Options::good>},
    {"bad", "", "REV", "where it is worse (default: HEAD)", set_text<&Options::bad>},
    {"metric", "", "METRIC", "go by this figure alone, not by the gate's judgement",
     set_text<&Options::metric>},
    {"build", "", "COMMAND", "the shell command that builds the project", set_text<&Options::build>},
    {"rev", "", "REV", "time that revision against the checkout", set_text<&Options::rev>},
    {"threshold", "", "PERCENT", "the change in time that counts (default: the budget's, or 5)",
     set_threshold},
    {"time-limit", "", "SECONDS", "start no further runs after so long (default: 120)", set_time_limit},
    {"reports", "", "DIR", "also write every format into this folder", set_text<&Options::reports>},
    {"cache", "", "DIR", "the folder for the fresh caches (default: .kernel-budget-cache)",
     set_text<&Options::cache>},
    {"range", "", "NAME", "record only while an NVTX range of this name is open", set_text<&Options::range>},
    {"skip-range", "", "NAME", "leave out what is started in this NVTX range, such as warm-up",
     set_text<&Options::skip_range>},
    {"cupti", "", "FILE", "the libcupti.so to load (default: the program's own, or the toolkit's)",
     set_text<&Options::cupti>},
    {"no-lines", "", "", "never compile again with -lineinfo to find source lines",
     set_switch<&Options::no_lines>},
    {"quick", "", "", "only estimate: no confirming compile, and no fast math", set_switch<&Options::quick>},
    {"hazards", "", "", "list what slows the kernels down, worst first", set_switch<&Options::hazards>},
    {"code", "", "", "exit 0 if no kernel's code changed, 1 if any did, 2 if unknown",
     set_switch<&Options::code>},
    {"embed-source", "", "", "put the kernels' source text in the HTML report",
     set_switch<&Options::embed_source>},
    {"strict", "", "", "fail all growth, not only costly growth", set_switch<&Options::strict>},
    {"partial", "", "", "the input is only part of the build", set_switch<&Options::partial>},
    {"verbose", "", "", "list every finding, and all that drifted or was left out",
     set_switch<&Options::verbose>},
    {"cmake-build", "", "DIR", "", set_text<&Options::cmake_build>},
    {"cmake-target", "", "NAME", "", set_text<&Options::cmake_target>},
    {"help", "h", "", "show this help", set_switch<&Options::help>},
};

std::vector<const OptionSpec*> specs_for(std::string_view allowed) {
  const auto names = split(allowed, ' ');
  std::vector<const OptionSpec*> specs;
  for (const OptionSpec& spec : k_option_specs) {
    if (spec.name == "help" || std::ranges::count(names, spec.key.empty() ? spec.name : spec.key) > 0) {
      specs.push_back(&spec);
    }
  }
  return specs;
}

} // namespace

void parse_options(const Argv& words, std::string_view allowed, Options& options) {
  if (words.empty()) {
    return;
  }
  const std::vector<const OptionSpec*> specs = specs_for(allowed);
  std::vector<std::string_view> names;
  po::options_description description;
  for (const OptionSpec* spec : specs) {
    names.push_back(spec->name);
    const std::string spelling = sprint("{}{}{}", spec->name, spec->letter.empty() ? "" : ",", spec->letter);
    description.add_options()(spelling.c_str(), new po::untyped_value(spec->value.empty()));
  }
  try {
    // No abbreviations: one that works today would break when an option is added.
    const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    for (const po::option& option :
         po::command_line_parser(words).options(description).style(style).run().options) {
      const std::string value = option.value.empty() ? "" : option.value.front();
      const auto spec = std::ranges::find(specs, option.string_key, &OptionSpec::name);
      if (spec == specs.end()) {
        options.operands.push_back(value);
      } else {
        (*spec)->set(options, value);
      }
    }
  } catch (const po::unknown_option& error) {
    const std::string given = error.get_option_name();
    throw Error("unknown option '{}'; did you mean --{}? See --help", printable(given),
                nearest(given.substr(0, given.find('=')), names));
  } catch (const po::error& error) {
    throw Error("{}; see --help", error.what());
  }
}

std::string describe_options(std::string_view allowed, std::string_view formats) {
  std::string text;
  for (const OptionSpec* spec : specs_for(allowed)) {
    const std::string letter = spec->letter.empty() ? "" : sprint("-{}, ", spec->letter);
    text += spec->help.empty()
                ? ""
                : sprint("  {:<29} {}{}\n", sprint("{}--{} {}", letter, spec->name, spec->value), spec->help,
                         spec->name == "format" ? formats : "");
  }
  return text;
}

std::size_t count_leading_options(std::span<const std::string> words) {
  std::size_t count = 0;
  while (count < words.size() && words[count].starts_with('-')) {
    const auto takes_next = [&](const OptionSpec& spec) {
      std::string_view word = words[count];
      return !spec.value.empty() && (consume(word, "--") ? word == spec.name : word.substr(1) == spec.letter);
    };
    count += std::ranges::any_of(k_option_specs, takes_next) ? 2 : 1;
  }
  return std::min(count, words.size());
}

} // namespace kb
