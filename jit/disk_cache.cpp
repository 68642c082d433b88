// An entry is a checksum followed by the binary. The checksum covers the key too, so a file that is truncated, damaged
// or under the wrong name misses. An entry is written under a private name and then renamed, so none is seen half done.
#include "jit/disk_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <mutex>

#include <weft/settings.hpp>
#include <weft/system.hpp>

#include "ir/per_thread.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view off = "off";
constexpr std::string_view extension = ".kernel";
constexpr std::string_view unfinished_suffix = ".XXXXXX";
constexpr off_t max_entry_bytes = 256 << 20;

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// A relative folder is pinned now, so that it does not move when the host changes directory.
std::string pinned(const std::string& folder) {
  std::error_code error;
  const fs::path absolute = fs::absolute(folder, error);
  return folder == off || error ? std::string(off) : absolute.string();
}

std::string default_folder() {
  if (const std::string named = environment("WEFT_CACHE_DIR"); !named.empty()) return pinned(named);
  if (const std::string base = environment("XDG_CACHE_HOME"); base.starts_with('/')) return base + "/weft";
  if (const std::string home = environment("HOME"); home.starts_with('/')) return home + "/.cache/weft";
  return std::string(off);
}

struct Setting {
  std::mutex mutex;
  std::string folder = default_folder();
};

class File {
 public:
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  int descriptor() const { return descriptor_; }

  /// The size, if nobody but this user and root can have put code there.
  std::optional<off_t> trusted_size() const {
    struct stat status{};
    if (fstat(descriptor_, &status) != 0 || (status.st_uid != geteuid() && status.st_uid != 0)) return {};
    return (status.st_mode & (S_IWGRP | S_IWOTH)) == 0 ? std::optional(status.st_size) : std::nullopt;
  }

  bool read_into(std::span<std::byte> bytes) const {
    return read(descriptor_, bytes.data(), bytes.size()) == std::ssize(bytes);
  }
  bool write_from(std::span<const std::byte> bytes) const {
    return write(descriptor_, bytes.data(), bytes.size()) == std::ssize(bytes);
  }

 private:
  int descriptor_;
};

File open_folder(const std::string& folder) { return File(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)); }

std::string name_of(const ir::Hash& key) { return to_string(key) + std::string(extension); }

/// Whether `name_of` gives this name, perhaps with the suffix of an entry that was never finished.
bool is_ours(std::string_view name) {
  const std::size_t digits = std::min(name.find_first_not_of("0123456789abcdef"), name.size());
  if (digits != 2 * sizeof(ir::Hash) || !name.substr(digits).starts_with(extension)) return false;
  const std::string_view suffix = name.substr(digits + extension.size());
  return suffix.empty() || (suffix.size() == unfinished_suffix.size() && suffix.starts_with('.'));
}

/// Totals the entries, and calls `visit` on each. Other processes may be adding and removing them.
CacheUsage for_each_entry(const std::function<void(const fs::path&)>& visit) {
  CacheUsage usage;
  const std::string folder = cache_dir();
  if (folder == off) return usage;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != end(entry); entry.increment(error)) {
    struct stat status{};
    const fs::path& path = entry->path();
    if (!is_ours(path.filename().native()) || lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    visit(path);
    usage.kernels += path.extension() == extension ? 1 : 0;
    usage.bytes += status.st_size;
  }
  if (error && error != std::errc::no_such_file_or_directory)
    fail("cache: cannot read {}: {}", folder, error.message());
  return usage;
}

ir::Hash checksum(const ir::Hash& key, std::span<const std::byte> binary) {
  ir::Hasher hasher;
  hasher.add(key, ir::hash_bytes(binary));
  return hasher.finish();
}

}  // namespace

void set_cache_dir(const std::string& folder) {
  if (folder.empty()) fail("set_cache_dir: the folder is empty; pass \"{}\" to keep no kernels on disk", off);
  auto& setting = immortal<Setting>();
  const std::scoped_lock lock(setting.mutex);
  setting.folder = pinned(folder);
}

std::string cache_dir() {
  auto& setting = immortal<Setting>();
  const std::scoped_lock lock(setting.mutex);
  return setting.folder;
}

CacheUsage cache_usage() {
  return for_each_entry([](const fs::path& /*entry*/) {});
}

CacheUsage clear_cache() {
  return for_each_entry([](const fs::path& entry) {
    std::error_code error;
    fs::remove(entry, error);
    if (error) fail("cache: cannot remove {}: {}", entry.string(), error.message());
  });
}

std::optional<backends::Binary> compiler::read_cached(const ir::Hash& key) {
  const std::string path = cache_dir();
  if (path == off) return {};
  const File folder = open_folder(path);
  if (!folder.trusted_size()) return {};
  const File file(openat(folder.descriptor(), name_of(key).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  ir::Hash recorded;
  const off_t size = file.trusted_size().value_or(0) - static_cast<off_t>(sizeof recorded);
  if (size <= 0 || size > max_entry_bytes) return {};
  backends::Binary binary(size);
  if (!file.read_into(std::as_writable_bytes(std::span(&recorded, 1))) || !file.read_into(binary)) return {};
  return recorded == checksum(key, binary) ? std::optional(std::move(binary)) : std::nullopt;
}

void compiler::write_cached(const ir::Hash& key, std::span<const std::byte> binary) {
  const std::string path = cache_dir();
  if (path == off) return;
  fs::path ancestor;
  for (const fs::path& part : fs::path(path)) mkdir((ancestor /= part).c_str(), S_IRWXU);
  if (!open_folder(path).trusted_size()) return;

  const std::string name = path + "/" + name_of(key);
  std::string unfinished = name + std::string(unfinished_suffix);
  const File file(mkostemp(unfinished.data(), O_CLOEXEC));
  if (file.descriptor() < 0) return;
  const ir::Hash recorded = checksum(key, binary);
  if (!file.write_from(std::as_bytes(std::span(&recorded, 1))) || !file.write_from(binary) ||
      rename(unfinished.c_str(), name.c_str()) != 0) {
    unlink(unfinished.c_str());
  }
}

}  // namespace weft
