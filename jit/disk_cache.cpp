// The cache's settings, and the form of an entry: a checksum followed by the binary. The checksum covers the key too,
// so a file that is truncated, damaged or under the wrong name misses.
#include "jit/disk_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include <weft/settings.hpp>

#include "ir/fork.hpp"
#include "ir/limit.hpp"
#include "ir/per_thread.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;
using compiler::CacheFolder;

constexpr std::string_view off = "off";

constinit Limit limit("set_cache_limit", "WEFT_CACHE_LIMIT", [] { return std::int64_t{256} << 20; });

struct Location {
  std::string folder{off};
  /// Empty if there is a folder.
  std::string why_off{};
};

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// A relative folder is pinned now, so that it does not move when the host changes directory.
Location named(const std::string& folder) {
  if (folder == off) return {.why_off = "it was turned off"};
  std::error_code error;
  const fs::path absolute = fs::absolute(folder, error);
  if (error) return {.why_off = fmt::format("{} cannot be found: {}", folder, error.message())};
  return {absolute.string()};
}

Location default_location() {
  if (const std::string folder = environment("WEFT_CACHE_DIR"); !folder.empty()) return named(folder);
  if (const std::string base = environment("XDG_CACHE_HOME"); base.starts_with('/')) return {base + "/weft"};
  if (const std::string home = environment("HOME"); home.starts_with('/')) return {home + "/.cache/weft"};
  return {.why_off = "WEFT_CACHE_DIR is not set, and neither XDG_CACHE_HOME nor HOME is an absolute path"};
}

struct Setting {
  Mutex mutex;
  Location location = default_location();
};

Location location() {
  auto& setting = immortal<Setting>();
  const std::scoped_lock lock(setting.mutex);
  return setting.location;
}

void create_privately(const fs::path& folder) {
  fs::path ancestor;
  for (const fs::path& part : folder) mkdir((ancestor /= part).c_str(), S_IRWXU);
}

/// Why this process could not add a file to the folder, creating it if need be; empty if it could.
std::string why_unwritable(fs::path folder) {
  while (faccessat(AT_FDCWD, folder.c_str(), W_OK | X_OK, AT_EACCESS) != 0) {
    if (errno != ENOENT || !folder.has_relative_path()) return std::generic_category().message(errno);
    if (std::error_code ignored; fs::is_symlink(folder, ignored)) return folder.string() + " is a link to nothing";
    folder = folder.parent_path();
  }
  return "";
}

using Checksum = std::array<std::byte, sizeof(ir::Hash)>;

Checksum checksum(const ir::Hash& key, std::span<const std::byte> binary) {
  ir::Hasher hasher;
  hasher.add(key, ir::hash_bytes(binary));
  return std::bit_cast<Checksum>(hasher.finish());
}

}  // namespace

void set_cache_dir(const std::string& folder) {
  if (folder.empty()) fail("set_cache_dir: the folder is empty; pass \"{}\" to keep no kernels on disk", off);
  auto& setting = immortal<Setting>();
  const std::scoped_lock lock(setting.mutex);
  setting.location = named(folder);
}

std::string cache_dir() { return location().folder; }

void set_cache_limit(std::int64_t bytes) { limit.set(bytes); }
std::int64_t cache_limit() { return limit.get(); }

CacheStatus cache_status() {
  using Mode = CacheStatus::Mode;
  const auto [path, why_off] = location();
  if (!why_off.empty()) return {Mode::off, why_off};
  const std::string unwritable = why_unwritable(path);
  if (std::error_code ignored; !fs::exists(path, ignored)) {
    if (!unwritable.empty()) return {Mode::off, fmt::format("{} cannot be created: {}", path, unwritable)};
  } else if (const CacheFolder folder(path); !folder.refusal().empty()) {
    return {Mode::off, fmt::format("{} {}", path, folder.refusal())};
  }
  if (!unwritable.empty()) return {Mode::read_only, "it cannot be written: " + unwritable};
  return cache_limit() == 0 ? CacheStatus{Mode::read_only, "its limit is 0"} : CacheStatus{Mode::on, ""};
}

CacheUsage cache_usage() {
  const std::string path = cache_dir();
  return path == off ? CacheUsage() : CacheFolder(path).usage();
}

CacheUsage clear_cache() {
  const std::string path = cache_dir();
  return path == off ? CacheUsage() : CacheFolder(path).clear();
}

std::optional<backends::Binary> compiler::read_cached(Cached kind, const ir::Hash& key) {
  const std::string path = cache_dir();
  const std::optional<std::vector<std::byte>> entry = path == off ? std::nullopt : CacheFolder(path).read(kind, key);
  if (!entry || entry->size() < sizeof(Checksum)) return {};
  const std::span binary = std::span(*entry).subspan(sizeof(Checksum));
  if (!std::ranges::equal(checksum(key, binary), std::span(*entry).first<sizeof(Checksum)>())) return {};
  return backends::Binary(binary.begin(), binary.end());
}

void compiler::write_cached(Cached kind, const ir::Hash& key, std::span<const std::byte> binary) {
  const std::string path = cache_dir();
  if (path == off || cache_limit() == 0) return;
  std::vector<std::byte> entry(sizeof(Checksum) + binary.size());
  std::ranges::copy(binary, std::ranges::copy(checksum(key, binary), entry.begin()).out);
  create_privately(path);
  try {
    CacheFolder(path).write(kind, key, entry);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a later writer evicts, once the folder can be listed
  }
}

}  // namespace weft
