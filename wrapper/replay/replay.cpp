#include "replay/replay.hpp"

#include "model/arch.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb {

namespace {

enum class Keep : std::uint8_t { flag, setting, macro, path };

struct KeptOption {
  std::string_view long_name;
  std::string_view short_name;
  Keep keep;
};

constexpr KeptOption k_kept_for_front_end[] = {
    {"--define-macro", "-D", Keep::macro},
    {"--undefine-macro", "-U", Keep::macro},
    {"--include-path", "-I", Keep::path},
    {"--system-include", "-isystem", Keep::path},
    {"--pre-include", "-include", Keep::path},
    {"--std", "-std", Keep::setting},
    {"--optimize", "-O", Keep::setting},
    {"--default-stream", "-default-stream", Keep::setting},
    {"--ftemplate-depth", "-ftemplate-depth", Keep::setting},
    {"--static-global-template-stub", "-static-global-template-stub", Keep::setting},
    {"--device-entity-has-hidden-visibility", "-device-entity-has-hidden-visibility", Keep::setting},
    {"--expt-relaxed-constexpr", "-expt-relaxed-constexpr", Keep::flag},
    {"--expt-extended-lambda", "-expt-extended-lambda", Keep::flag},
    {"--extended-lambda", "-extended-lambda", Keep::flag},
    {"--no-exceptions", "-noeh", Keep::flag},
    {"--no-host-device-initializer-list", "-nohdinitlist", Keep::flag},
    {"--no-host-device-move-forward", "-nohdmoveforward", Keep::flag},
    {"--allow-unsupported-compiler", "-allow-unsupported-compiler", Keep::flag},
    {"--restrict", "-restrict", Keep::flag},
};

constexpr KeptOption k_kept_for_code[] = {
    {"--maxrregcount", "-maxrregcount", Keep::setting},
    {"--ftz", "-ftz", Keep::setting},
    {"--prec-div", "-prec-div", Keep::setting},
    {"--prec-sqrt", "-prec-sqrt", Keep::setting},
    {"--fmad", "-fmad", Keep::setting},
    {"--dopt", "-dopt", Keep::setting},
    {"--Ofast-compile", "-Ofc", Keep::setting},
    {"--split-compile", "-split-compile", Keep::setting},
    {"--jump-table-density", "-jtd", Keep::setting},
    {"--device-stack-protector", "-device-stack-protector", Keep::setting},
    {"--use_fast_math", "-use_fast_math", Keep::flag},
    {"--device-debug", "-G", Keep::flag},
    {"--generate-line-info", "-lineinfo", Keep::flag},
    {"--extra-device-vectorization", "-extra-device-vectorization", Keep::flag},
    {"--extensible-whole-program", "-ewp", Keep::flag},
    {"--keep-device-functions", "-keep-device-functions", Keep::flag},
};

constexpr KeptOption k_kept_for_ptxas[] = {
    {"--opt-level", "-O", Keep::setting},
    {"--maxrregcount", "-maxrregcount", Keep::setting},
    {"--device-function-maxrregcount", "-func-maxrregcount", Keep::setting},
    {"--register-usage-level", "-regUsageLevel", Keep::setting},
    {"--allow-expensive-optimizations", "-allow-expensive-optimizations", Keep::setting},
    {"--def-load-cache", "-dlcm", Keep::setting},
    {"--def-store-cache", "-dscm", Keep::setting},
    {"--force-load-cache", "-flcm", Keep::setting},
    {"--force-store-cache", "-fscm", Keep::setting},
    {"--fmad", "-fmad", Keep::setting},
    {"--Ofast-compile", "-Ofc", Keep::setting},
    {"--disable-optimizer-constants", "-disable-optimizer-consts", Keep::flag},
    {"--dont-merge-basicblocks", "-no-bb-merge", Keep::flag},
    {"--return-at-end", "-ret-end", Keep::flag},
    {"--device-debug", "-g", Keep::flag},
};

/// The host compiler only preprocesses here, so all that counts is what defines a macro.
constexpr std::string_view k_kept_host_prefixes[] = {
    "-D",     "-U",      "-O",    "-std=", "-stdlib=", "-march=",
    "-mcpu=", "-mtune=", "-mavx", "-msse", "-mfma",    "-mf16c"};
constexpr std::string_view k_kept_host_flags[] = {
    "-fPIC",           "-fpic",     "-fPIE",         "-fpie",           "-fopenmp",    "-pthread",
    "-fno-exceptions", "-fno-rtti", "-fsigned-char", "-funsigned-char", "-ffast-math", "-fpermissive"};

/// Options that cannot change device code, and so are dropped without a word.
constexpr std::string_view k_quiet_prefixes[] = {"-W",
                                                 "--W",
                                                 "-warn",
                                                 "--warn",
                                                 "-g",
                                                 "--debug",
                                                 "--disable-warnings",
                                                 "-diag-",
                                                 "--diag-",
                                                 "-forward-unknown",
                                                 "--forward-unknown",
                                                 "-Xcudafe",
                                                 "-Xfatbin",
                                                 "-Xlinker",
                                                 "-cudart",
                                                 "--cudart",
                                                 "-m64",
                                                 "-v",
                                                 "--verbose",
                                                 "-fvisibility",
                                                 "-fdiagnostics",
                                                 "-compress-mode",
                                                 "--compress-mode"};

bool is_plain(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return is_word(c) || contains("=.+-", {&c, 1});
  });
}

bool has_prefix_in(std::span<const std::string_view> prefixes, std::string_view word) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return word.starts_with(prefix); });
}

/// nvcc (12.0 to 13.2) puts a value in double quotes for the shell, in which $ and ` still act. It escapes
/// the quotes of a macro, but a backslash that survives its own parsing would undo that. The host compiler
/// reads further options from a word that starts with @.
bool stays_text(std::string_view value, Keep keep) {
  const std::string bare = replace_all(value, "\\", "");
  const auto is_control = [](char c) { return static_cast<unsigned char>(c) < ' '; };
  return value.find_first_of(keep == Keep::path ? "$`\\\"," : "$`") == std::string_view::npos &&
         !contains(value, "\\\\") && !value.ends_with('\\') && !trim(bare).starts_with('@') &&
         !contains(replace_all(bare, " ", ""), ",@") && std::ranges::none_of(value, is_control);
}

std::string checked(std::string value, Keep keep) {
  if (keep == Keep::setting ? !is_plain(value) : !stays_text(value, keep)) {
    throw Error(
        "the recorded command holds {}, which nvcc's shell or the host compiler could take for more "
        "than text; kernel-budget will not run it. Build the file without that argument, and try again",
        printable(shell_quote(value)));
  }
  return value;
}

/// An option of `table` with its value, which may be the next argument.
struct Kept {
  const KeptOption* option = nullptr;
  std::string value;
};

Kept take_kept(std::span<const KeptOption> table, const std::vector<Argument>& arguments,
               std::size_t& index) {
  const Argument& argument = arguments[index];
  const std::string_view word = argument.words.front();
  const std::string_view name = word.substr(0, word.find('='));
  for (const KeptOption& option : table) {
    if (name != option.long_name && name != option.short_name) {
      continue;
    }
    if (name.size() < word.size()) {
      return {&option, std::string(word.substr(name.size() + 1))};
    }
    const bool follows =
        option.keep != Keep::flag && argument.words.size() == 1 && index + 1 < arguments.size();
    return {&option, follows ? arguments[++index].words.front() : argument.value};
  }
  const auto joined = std::ranges::find_if(table, [&](const KeptOption& option) {
    return option.keep != Keep::flag && option.short_name.size() == 2 && word.starts_with(option.short_name);
  });
  return joined == table.end() ? Kept() : Kept{&*joined, std::string(word.substr(2))};
}

/// The virtual architecture that the command compiled `arch` from.
std::string virtual_arch_of(const Invocation& invocation, std::string_view arch) {
  std::string found = replace_all(arch, "sm_", "compute_");
  const auto name_at = [](std::string_view text, std::size_t at) {
    return text.substr(at, static_cast<std::size_t>(std::ranges::find_if_not(text.substr(at), is_word) -
                                                    text.substr(at).begin()));
  };
  for (const Argument& argument : invocation.arguments) {
    const std::string_view text = argument.value;
    const std::size_t from = text.find("compute_");
    if (from == std::string_view::npos) {
      continue;
    }
    if (argument.role == Role::architecture && invocation.has(Role::code)) {
      found = name_at(text, from);
    }
    for (std::size_t at = text.find("sm_");
         argument.role == Role::generate_code && at != std::string_view::npos;
         at = text.find("sm_", at + 1)) {
      if (name_at(text, at) == arch) {
        return std::string(name_at(text, from));
      }
      found = same_chip(name_at(text, at), arch) ? name_at(text, from) : found;
    }
  }
  return found;
}

class ReplayPlanner {
public:
  ReplayPlanner(const SourceCommand& recorded, const fs::path& local_source)
      : m_invocation(parse_recorded(recorded.command)) {
    const std::string& was = recorded.path.native();
    const std::string tail = "/" + recorded.source;
    if (!is_file(recorded.path) && was.ends_with(tail) && local_source.native().ends_with(tail)) {
      m_old_root = was.substr(0, was.size() - tail.size() + 1);
      m_new_root = local_source.native().substr(0, local_source.native().size() - tail.size() + 1);
    }
    m_replay.source = located(recorded.path.native());
  }

  Replay plan(std::string_view arch) {
    refuse_unsuitable();
    const std::vector<Argument>& arguments = m_invocation.arguments;
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      add_argument(arguments, index);
    }
    add_ptxas_arguments();
    m_replay.virtual_arch = checked(virtual_arch_of(m_invocation, arch), Keep::setting);
    m_replay.relocatable = m_invocation.relocatable;
    m_replay.fast_math = m_invocation.has(Role::fast_math);
    if (m_replay.relocatable) {
      m_replay.code_generation.emplace_back("-rdc=true");
    }
    return std::move(m_replay);
  }

private:
  void refuse_unsuitable() const {
    if (m_invocation.launch.tool != Tool::nvcc) {
      throw Error("it was compiled by {}, and kernel-budget runs only nvcc again",
                  printable(m_invocation.launch.compiler));
    }
    if (m_invocation.lto) {
      throw Error("with link-time optimisation its registers are assigned at the link, which cannot be "
                  "repeated; build the file without -dlto");
    }
    if (m_replay.source.extension() == ".ptx") {
      throw Error("its source is PTX, not CUDA C++");
    }
    if (!is_file(m_replay.source)) {
      throw Error("its source, {}, is not here; run this in a checkout of the project",
                  display_path(m_replay.source));
    }
  }

  std::string located(std::string_view name) const {
    const std::string path = absolute_path(m_invocation.directory / name).native() + "/";
    const bool moved = !m_old_root.empty() && path.starts_with(m_old_root);
    return checked(absolute_path(moved ? m_new_root + path.substr(m_old_root.size()) : path), Keep::path);
  }

  void add_kept(const Kept& kept, Argv& to) const {
    const auto& [long_name, short_name, keep] = *kept.option;
    if (keep == Keep::flag) {
      to.emplace_back(short_name);
    } else if (keep != Keep::path) {
      const bool joins = short_name.size() == 2 && !kept.value.empty();
      to.push_back(sprint("{}{}{}", short_name, joins ? "" : "=", checked(kept.value, keep)));
    } else {
      for (const std::string_view name : split(kept.value, ',')) {
        const std::string path = located(name);
        // A pre-included header that is not beside the command is one on the include path.
        const bool searched = short_name == "-include" && !is_file(path);
        to.insert(to.end(), {std::string(short_name), searched ? checked(std::string(name), keep) : path});
      }
    }
  }

  void add_argument(const std::vector<Argument>& arguments, std::size_t& index) {
    const Argument& argument = arguments[index];
    if (argument.role == Role::input || argument.role == Role::output) {
      return;
    }
    if (argument.role == Role::host_compiler) {
      m_replay.host_compiler = argument.value;
    } else if (argument.role == Role::options_file) {
      drop(argument.words.front());
    } else if (argument.role == Role::host_options) {
      const std::string words = replace_all(argument.value, ",", " ");
      for (const std::string_view word : split(words, ' ')) {
        add_host_option(replace_all(word, "\"", ""));
      }
    } else if (const Kept front = take_kept(k_kept_for_front_end, arguments, index);
               front.option != nullptr) {
      add_kept(front, m_replay.front_end);
    } else if (const Kept code = take_kept(k_kept_for_code, arguments, index); code.option != nullptr) {
      add_kept(code, m_replay.code_generation);
    } else if (argument.role == Role::other) {
      add_host_option(join(argument.words, " ")); // CMake has nvcc forward what it does not know.
    }
  }

  void add_host_option(std::string_view word) {
    const bool known = std::ranges::count(k_kept_host_flags, word) > 0 ||
                       (word.size() > 2 && has_prefix_in(k_kept_host_prefixes, word));
    if (known && is_plain(word)) {
      m_replay.front_end.push_back(sprint("-Xcompiler={}", word));
    } else if (word.size() > 2 && consume(word, "-I")) {
      m_replay.front_end.insert(m_replay.front_end.end(), {"-I", located(word)});
    } else {
      drop(word);
    }
  }

  void add_ptxas_arguments() {
    const std::vector<Argument>& arguments = m_invocation.ptxas_arguments;
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      if (const Kept kept = take_kept(k_kept_for_ptxas, arguments, index); kept.option != nullptr) {
        Argv words;
        add_kept(kept, words);
        m_replay.code_generation.push_back("-Xptxas=" + words.front());
      } else {
        drop(join(arguments[index].words, " "));
      }
    }
  }

  void drop(std::string_view word) {
    if (word != "-w" && !has_prefix_in(k_quiet_prefixes, word)) {
      m_replay.dropped.emplace_back(word);
    }
  }

  Invocation m_invocation;
  std::string m_old_root; ///< These two end in a slash, and are empty unless the project has moved.
  std::string m_new_root;
  Replay m_replay;
};

} // namespace

Replay plan_replay(const SourceCommand& recorded, const fs::path& local_source, std::string_view arch) {
  return ReplayPlanner(recorded, local_source).plan(checked(std::string(arch), Keep::setting));
}

} // namespace kb
