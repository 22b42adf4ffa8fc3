#include "store/profile.hpp"

#include "inputs/profile_folder.hpp"
#include "inputs/reader.hpp"

namespace kb {

namespace {

/// The file in it stands for the folder.
fs::path profile_named(const Input& input) {
  const fs::path path = absolute_path(input.name);
  return input.is_folder ? path : path.parent_path();
}

/// One whose file is damaged must not pass as a folder of cubins, so the names are enough here.
bool is_profile_input(const Input& input) {
  const fs::path folder = profile_named(input);
  const bool has_names =
      is_file(folder / k_profile_file) && is_folder(cubin_in_profile(folder, "").parent_path());
  return (input.is_folder || fs::path(input.name).filename() == k_profile_file) &&
         (has_names || is_profile(folder));
}

bool read_profile_input(Input& input, const InputOptions& options, RawInputs& inputs) {
  read_profile_folder(profile_named(input), options, inputs);
  return true;
}

} // namespace

extern const InputReader k_profile_reader{"a profile", is_profile_input, read_profile_input};

} // namespace kb
