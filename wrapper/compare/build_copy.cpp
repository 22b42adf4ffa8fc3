#include "compare/build_copy.hpp"

#include "sys/error.hpp"
#include "sys/process.hpp"

#include <poll.h>
#include <unistd.h>

#include <cstring>

namespace kb {

namespace {

/// A build that was interrupted may still remove its outputs. A daemon that it started never ends.
constexpr int k_milliseconds_for_build_to_end = 5000;

void walk_plain_files(const fs::path& folder, const std::function<void(const fs::path&)>& visit) {
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (fs::is_regular_file(entry.symlink_status())) {
      visit(entry.path().lexically_relative(folder));
    }
  }
}

} // namespace

BuildCopy::BuildCopy(const fs::path& build)
    : m_build(fs::canonical(build)), m_aside(m_build.native() + ".kernel-budget-tune") {
  int ends[2] = {-1, -1};
  if (pipe(ends) != 0) {
    throw Error("cannot make a pipe: {}", std::strerror(errno));
  }
  m_all_ended = Descriptor(ends[0]);
  m_running = Descriptor(ends[1]);
  if (std::error_code error; !fs::create_directory(m_aside, error)) {
    throw Error(
        "{}: {}", display_path(m_aside),
        error ? "cannot make this folder: " + error.message()
              : "another `tune` is at work. If none is, move any folder 'original' in there back to be the "
                "build, and remove the rest");
  }
  m_guardian.emplace([this] { restore(); });
  const Captured copied =
      run_captured({"cp", "-a", "--reflink=auto", m_build, m_aside / "copy"}, {}, {}, &guardian());
  if (!copied.exit.ok()) {
    throw Error("{}: cannot copy the build: {}", display_path(build), printable(trim(copied.errors)));
  }
  fs::rename(m_build, m_aside / "original");
  fs::rename(m_aside / "copy", m_build);
}

void BuildCopy::restore() {
  m_running = Descriptor();
  pollfd all_ended{m_all_ended.get(), POLLIN, 0};
  poll(&all_ended, 1, k_milliseconds_for_build_to_end);
  std::error_code error;
  if (is_folder(m_aside / "original")) {
    fs::rename(m_build, m_aside / "used", error);
    fs::rename(m_aside / "original", m_build, error);
  }
  if (!error) {
    fs::remove_all(m_aside, error);
  }
}

void BuildCopy::keep(const std::string& name, std::int64_t time) const {
  const fs::path folder = m_aside / "kept" / name;
  fs::create_directories(folder);
  walk_plain_files(m_build, [&](const fs::path& file) {
    if (const auto state = file_state((m_build / file).c_str()); state && has_changed_since(*state, time)) {
      fs::create_directories(folder / file.parent_path());
      fs::copy_file(m_build / file, folder / file);
    }
  });
}

void BuildCopy::bring_back(const std::string& name) const {
  const fs::path folder = m_aside / "kept" / name;
  walk_plain_files(folder, [&](const fs::path& file) {
    fs::create_directories(m_build / file.parent_path());
    fs::remove(m_build / file);
    fs::create_hard_link(folder / file, m_build / file);
  });
}

} // namespace kb
