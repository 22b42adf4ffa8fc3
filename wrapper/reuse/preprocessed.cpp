#include "reuse/preprocessed.hpp"

#include "sys/hash.hpp"
#include "sys/log.hpp"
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
  Argv command = invocation.launch.launchers;
  std::erase_if(command, is_cache);
  command.push_back(invocation.launch.compiler);
  const std::vector<fs::path> programs = find_programs(command[0]);
  command[0] = programs.empty() ? command[0] : programs.front().native();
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
    if (argument.role == compile_relocatable && invocation.launch.tool == Tool::nvcc) {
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

bool KeptText::is_possible(const Invocation& invocation) {
  const auto is_sccache = [](const std::string& word) { return fs::path(word).filename() == "sccache"; };
  // The variable has no way to quote a folder's name.
  const bool is_plain_folder = shell_quote(environment("TMPDIR") + "/").front() != '\'';
  return invocation.launch.tool == Tool::nvcc && !invocation.has(Role::side_files) && is_plain_folder &&
         std::ranges::none_of(invocation.launch.launchers, is_sccache);
}

// In a variable and not among the arguments, where a name that is new each time would defeat a cache.
Variables KeptText::variables(const Invocation& invocation) const {
  return {{"NVCC_APPEND_FLAGS",
           sprint("{} --keep --keep-dir {}", invocation.extra.append, m_folder.path().native())}};
}

std::string KeptText::take_digest() const {
  std::string digest = digest_of_folder(m_folder.path(), [](std::string_view) {});
  remove();
  return digest;
}

std::string preprocess_again(const Invocation& invocation, std::int64_t started) {
  const TemporaryDirectory folder;
  const Guardian guardian([&] { folder.remove(); });
  Argv command = preprocessing_command(invocation);
  const bool is_nvcc = invocation.launch.tool == Tool::nvcc;
  if (is_nvcc) {
    // -E takes one architecture only. -M preprocesses for all, as a compile does.
    command.insert(command.end(),
                   {"-M", "-o", folder.path() / "dependencies", "--keep", "--keep-dir", folder.path()});
  } else {
    command.insert(command.end(), {"-E", "-w"});
  }
  log_line("preprocess " + command_text(command));
  const Captured result =
      run_captured(command, {}, {{"NVCC_PREPEND_FLAGS", ""}, {"NVCC_APPEND_FLAGS", ""}}, &guardian);
  bool is_proof = result.exit.ok();
  const TextVisitor inspect = [&](std::string_view text) {
    is_proof = is_proof && is_whole_and_settled(text, started);
  };
  inspect(result.output);
  const std::string digest = is_nvcc ? digest_of_folder(folder.path(), inspect) : hash_hex(result.output);
  return is_proof ? digest : "";
}

} // namespace kb
