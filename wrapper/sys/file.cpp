#include "sys/file.hpp"

#include "sys/error.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace kb {

namespace {

constexpr std::string_view k_temporary_prefix = ".kernel-budget-";

Error file_error(std::string_view action, std::string_view name) {
  const int code = errno;
  return Error("{}: cannot {} it: {}", name, action, std::strerror(code));
}

void check_size(std::size_t size, std::size_t limit, std::string_view name) {
  if (size > limit) {
    throw Error("{}: larger than the limit of {} MiB for this kind of file; is it the right one?", name,
                limit / k_mib);
  }
}

std::int64_t nanoseconds(const timespec& time) {
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

/// A process that has died but has not been waited for no longer has a program.
bool is_running(std::int64_t process) {
  return access(sprint("/proc/{}/exe", process).c_str(), F_OK) == 0 || errno != ENOENT;
}

void write_directly(const fs::path& path, std::string_view bytes) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (file.get() < 0 || !write_all(file.get(), bytes)) {
    throw file_error("write", path.native());
  }
}

} // namespace

Descriptor::Descriptor(Descriptor&& other) noexcept : m_fd(std::exchange(other.m_fd, -1)) {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(m_fd, other.m_fd);
  return *this;
}

Descriptor::~Descriptor() {
  if (m_fd >= 0) {
    close(m_fd);
  }
}

FolderLock::FolderLock(const fs::path& folder) : m_folder(open_for_reading(folder)) {
  if (TEMP_FAILURE_RETRY(flock(m_folder.get(), LOCK_EX)) != 0) {
    throw file_error("lock", folder.native());
  }
}

MappedFile::MappedFile(const fs::path& path, std::size_t limit) {
  const Descriptor file = open_for_reading(path);
  struct stat status {};
  if (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) {
    throw Error("{}: not a regular file", path.native());
  }
  const auto size = static_cast<std::size_t>(status.st_size);
  check_size(size, limit, path.native());
  if (size > 0) {
    const void* data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
    if (data == MAP_FAILED) {
      throw file_error("map", path.native());
    }
    m_bytes = {static_cast<const char*>(data), size};
  }
}

MappedFile::~MappedFile() {
  if (!m_bytes.empty()) {
    munmap(const_cast<char*>(m_bytes.data()), m_bytes.size());
  }
}

TemporaryDirectory::TemporaryDirectory() {
  std::string name = fs::temp_directory_path() / "kernel-budget-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw file_error("create", name);
  }
  m_path = name;
}

void TemporaryDirectory::remove() const {
  // A program that is still at work in it can add or remove a file under our feet.
  std::error_code error;
  for (int attempt = 0; attempt < 100 && (attempt == 0 || error); ++attempt) {
    fs::remove_all(m_path, error);
  }
}

Descriptor open_for_reading(const fs::path& path) {
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) {
    throw file_error("open", path.native());
  }
  return file;
}

bool read_some(int fd, std::string& buffer, std::size_t count, std::string_view name) {
  const std::size_t before = buffer.size();
  buffer.resize(before + count);
  const ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer.data() + before, count));
  if (got < 0) {
    throw file_error("read", name);
  }
  buffer.resize(before + static_cast<std::size_t>(got));
  return got > 0;
}

void read_rest(int fd, std::string& buffer, std::size_t limit, std::string_view name) {
  struct stat status {};
  const auto size = fstat(fd, &status) == 0 ? static_cast<std::size_t>(status.st_size) : 0;
  if (size <= limit) {
    buffer.reserve(size + 1);
    const auto step = [&] {
      return size >= buffer.size() && size > 0 ? std::min(size - buffer.size(), k_mib) + 1 : 65536;
    };
    // Each step asks for a byte more than is left, so to have exactly `size` bytes is to be at the end.
    while (buffer.size() <= limit && read_some(fd, buffer, step(), name) && buffer.size() != size) {
    }
  }
  check_size(std::max(size, buffer.size()), limit, name);
}

std::string read_file(const fs::path& path, std::size_t limit) {
  std::string text;
  read_rest(open_for_reading(path).get(), text, limit, path.native());
  return text;
}

std::string read_head(const fs::path& path, std::size_t count) {
  std::string head;
  read_some(open_for_reading(path).get(), head, count, path.native());
  return head;
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd ready{fd, POLLOUT, 0};
      poll(&ready, 1, -1);
    } else {
      return false;
    }
  }
  return true;
}

void write_file(const fs::path& path, std::string_view bytes) {
  struct stat old {};
  const bool existed = stat(path.c_str(), &old) == 0;
  if (existed && !S_ISREG(old.st_mode)) {
    write_directly(path, bytes);
    return;
  }
  const fs::path target = existed && fs::is_symlink(path) ? fs::canonical(path) : path;
  const fs::path temporary =
      target.parent_path() / sprint("{}{}-{}.tmp", k_temporary_prefix, getpid(), syscall(SYS_gettid));
  const int fd = open(temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0666);
  if (fd < 0) {
    throw file_error("write", path.native());
  }
  if (existed) {
    fchmod(fd, old.st_mode & 0777);
  }
  const bool written = write_all(fd, bytes);
  if (close(fd) != 0 || !written || rename(temporary.c_str(), target.c_str()) != 0) {
    const int code = errno;
    unlink(temporary.c_str());
    errno = code;
    throw file_error("write", path.native());
  }
}

void remove_abandoned_files(const fs::path& folder) {
  const auto remove_if_abandoned = [](const fs::path& file) {
    const std::string name = file.filename();
    std::string_view rest = name;
    const std::int64_t writer = consume(rest, k_temporary_prefix) ? consume_integer(rest).value_or(0) : 0;
    if (writer > 0 && rest.ends_with(".tmp") && !is_running(writer)) {
      remove_file(file);
    }
  };
  walk_files(
      folder, [](const fs::path&) { return false; }, remove_if_abandoned);
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

void remove_file(const fs::path& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
    unlink(path.c_str());
  }
}

void touch(const fs::path& path) {
  if (!is_file(path)) {
    write_file(path, "");
  }
  if (utimensat(AT_FDCWD, path.c_str(), nullptr, 0) != 0) {
    throw file_error("touch", path.native());
  }
  // File times advance in ticks of a few milliseconds. Whatever is written next must come out newer.
  const std::int64_t touched = now();
  timespec tick{};
  while (clock_gettime(CLOCK_REALTIME_COARSE, &tick) == 0 && nanoseconds(tick) <= touched &&
         touched <= now()) {
    usleep(500);
  }
}

std::int64_t now() {
  timespec time{};
  clock_gettime(CLOCK_REALTIME, &time);
  return nanoseconds(time);
}

bool has_changed_since(const FileState& state, std::int64_t time) {
  constexpr std::int64_t k_second = 1'000'000'000;
  const bool coarse = state.changed % k_second == 0; // Some file systems round down, by up to two seconds.
  return state.changed + (coarse ? 2 * k_second : 0) >= time;
}

std::optional<FileState> file_state(const char* path) {
  struct stat status {};
  if (stat(path, &status) != 0) {
    return std::nullopt;
  }
  return FileState{status.st_ino, status.st_size, nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)};
}

fs::path absolute_path(const fs::path& path) {
  const fs::path result = (path.empty() ? fs::current_path() : fs::absolute(path)).lexically_normal();
  return result.has_filename() ? result : result.parent_path();
}

bool is_inside(const fs::path& path, const fs::path& directory) {
  std::string_view rest = path.native();
  return !directory.empty() && consume(rest, directory.native()) &&
         (rest.empty() || rest[0] == '/' || directory == "/");
}

std::string display_path(const fs::path& path) {
  const fs::path here = fs::current_path();
  return is_inside(path, here) ? path.lexically_relative(here) : path;
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void walk_files(const fs::path& directory, const std::function<bool(const fs::path&)>& enter,
                const std::function<void(const fs::path&)>& visit) {
  std::error_code error;
  for (fs::directory_iterator it(directory, error), end; !error && it != end; it.increment(error)) {
    std::error_code ignored;
    if (it->is_symlink(ignored) || !it->is_directory(ignored)) {
      visit(it->path());
    } else if (enter(it->path())) {
      walk_files(it->path(), enter, visit);
    }
  }
}

} // namespace kb
