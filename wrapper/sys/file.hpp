#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace kb {

namespace fs = std::filesystem;

constexpr std::size_t k_mib = std::size_t{1} << 20;

/// Owns a file descriptor.
class Descriptor {
public:
  Descriptor() = default;
  explicit Descriptor(int fd) : m_fd(fd) {}
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  int get() const { return m_fd; }

private:
  int m_fd = -1;
};

/// Keeps other processes out of a folder's read-change-write until it is destroyed. It waits for its turn,
/// leaves no file behind, and ends with the process.
class FolderLock {
public:
  explicit FolderLock(const fs::path& folder);

private:
  Descriptor m_folder;
};

/// A regular file's bytes, mapped read-only.
class MappedFile {
public:
  explicit MappedFile(const fs::path& path, std::size_t limit = SIZE_MAX);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return m_bytes; }

private:
  std::string_view m_bytes;
};

/// A new directory under the system's temporary one, removed with its contents on destruction.
class TemporaryDirectory {
public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() { remove(); }

  void remove() const;

  const fs::path& path() const { return m_path; }

private:
  fs::path m_path;
};

Descriptor open_for_reading(const fs::path& path);
/// Appends at most `count` bytes to `buffer`; false at the end of the input. `name` is for errors.
bool read_some(int fd, std::string& buffer, std::size_t count, std::string_view name);
/// Appends the rest of the input to `buffer`, refusing it once `buffer` is longer than `limit`.
void read_rest(int fd, std::string& buffer, std::size_t limit, std::string_view name);
std::string read_file(const fs::path& path, std::size_t limit);
/// At most the first `count` bytes, to tell what kind of file it is.
std::string read_head(const fs::path& path, std::size_t count);

/// Writes all of `bytes`; on failure returns false and leaves errno set.
bool write_all(int fd, std::string_view bytes);
/// Replaces the file in one step: a reader sees the old contents or the new, never a part. A symbolic link is
/// followed, and a device or pipe is written directly.
void write_file(const fs::path& path, std::string_view bytes);

/// Removes the temporary files in `folder` that write_file() had under way when its process was killed.
void remove_abandoned_files(const fs::path& folder);

bool is_file(const fs::path& path);
bool is_folder(const fs::path& path);
/// Removes `path` if it is a regular file; never a device, a link or a directory.
void remove_file(const fs::path& path);
/// Sets the modification time to now, creating the file if needed.
void touch(const fs::path& path);

/// What changes when a file does. Times are in nanoseconds since the epoch.
struct FileState {
  std::uint64_t inode = 0;
  std::int64_t size = 0;
  std::int64_t modified = 0;
  std::int64_t changed = 0; ///< Unlike `modified`, no program can set it back.

  bool operator==(const FileState&) const = default;
};
std::optional<FileState> file_state(const char* path);
std::int64_t now();
/// Whether the file may have changed at or after `time`, which is from now().
bool has_changed_since(const FileState& state, std::int64_t time);

/// Absolute, without "." and "..", and with no trailing slash. Links are not followed.
fs::path absolute_path(const fs::path& path);
bool is_inside(const fs::path& path, const fs::path& directory);
/// `path` for a message: relative if it is below the working directory.
std::string display_path(const fs::path& path);

/// Visits the files and links of `directory`, and of each real subdirectory that `enter` agrees to.
void walk_files(const fs::path& directory, const std::function<bool(const fs::path&)>& enter,
                const std::function<void(const fs::path&)>& visit);

/// An environment variable; empty if it is not set.
std::string environment(const char* name);

} // namespace kb
