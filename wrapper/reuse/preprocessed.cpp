#include "reuse/preprocessed.hpp"

#include "sys/hash.hpp"
#include "sys/log.hpp"
#include "sys/scratch.hpp"
#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

using TextVisitor = std::function<void(std::string_view)>;

/// nvcc writes one .ii file for the host and one for each virtual architecture.
std::string digest_of_folder(const fs::path& folder, const TextVisitor& visit) {
  std::vector<std::string> hashes;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".ii") {
      const MappedFile text(entry.path());
      hashes.push_back(hash_hex(text.bytes()));
      visit(text.bytes());
    }
  }
  std::ranges::sort(hashes);
  return hashes.empty() ? "" : hash_hex(join(hashes, " "));
}

/// The command without what names its phase and its outputs.
Argv preprocessing_command(const Invocation& invocation) {
  Argv command{invocation.launch.compiler};
  for (const Argument& argument : invocation.arguments) {
    using enum Role;
    const auto dropped = {compile,
                          cubin,
                          fatbin,
                          output,
                          output_directory,
                          all_dependencies,
                          user_dependencies,
                          dependency_file,
                          dependency_detail,
                          end_of_options};
    if (argument.role == compile_relocatable) {
      command.emplace_back("-rdc=true");
    } else if (std::ranges::count(dropped, argument.role) == 0) {
      command.insert(command.end(), argument.words.begin(), argument.words.end());
    }
  }
  return command;
}

/// Whether the text is all that the compiler reads of its sources, and none of them is newer than `started`.
bool is_whole_and_settled(std::string_view text, std::int64_t started) {
  if (contains(text, ".incbin") || contains(text, ".include \\\"")) {
    return false;
  }
  constexpr std::string_view k_start_of_file = "\n# 1 \"";
  for (auto at = text.find(k_start_of_file); at != std::string_view::npos; at = text.find(k_start_of_file)) {
    text.remove_prefix(at + k_start_of_file.size());
    const std::string name(text.substr(0, text.find('"')));
    if (const auto state = file_state(name.c_str());
        state && is_file(name) && has_changed_since(*state, started)) {
      return false;
    }
  }
  return true;
}

} // namespace

bool KeptText::is_possible() {
  return shell_quote(environment("TMPDIR") + "/").front() != '\'';
}

// In a variable, so that the command in the log and in the record stays the user's own.
Variables KeptText::variables(const Invocation& invocation) const {
  return {{"NVCC_APPEND_FLAGS",
           sprint("{} --keep --keep-dir {}", invocation.extra.append, m_folder.path().native())}};
}

std::string KeptText::digest() const {
  return digest_of_folder(m_folder.path(), [](std::string_view) {});
}

std::string preprocess_again(const Invocation& invocation, std::int64_t started) {
  const Scratch folder;
  Argv command = preprocessing_command(invocation);
  // -E takes one architecture only. -M preprocesses for all, as a compile does.
  command.insert(command.end(),
                 {"-M", "-o", folder.path() / "dependencies", "--keep", "--keep-dir", folder.path()});
  log_info("preprocess " + command_text(command));
  const Variables no_extra_flags{{"NVCC_PREPEND_FLAGS", ""}, {"NVCC_APPEND_FLAGS", ""}};
  bool is_proof = run_captured(command, {}, no_extra_flags, &folder.guardian()).exit.ok();
  const std::string digest = digest_of_folder(folder.path(), [&](std::string_view text) {
    is_proof = is_proof && is_whole_and_settled(text, started);
  });
  return is_proof ? digest : "";
}

} // namespace kb
