// An entry is written under a private name and then renamed, so none is seen half done. Its time is that of its last
// use.
//
// Listing a full folder takes longer than compiling. So each writer appends a byte to a tally for each block that it
// adds, which needs no lock, and the folder is listed only when the tally is longer than the cap.
#include "jit/cache_folder.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>
#include <system_error>
#include <tuple>

#include <weft/settings.hpp>

#include "ir/fail.hpp"
#include "ir/shape.hpp"

namespace weft::compiler {
namespace {

constexpr std::array<std::string_view, 2> extensions{".kernel", ".schedule"};
constexpr const char* tally_name = ".weft-tally";
/// What a file takes on most file systems, however short it is.
constexpr std::int64_t block_bytes = 4096;
constexpr std::int64_t max_entry_bytes = 256 << 20;
constexpr mode_t private_file = S_IRUSR | S_IWUSR;

std::int64_t blocks_for(std::int64_t bytes) { return std::max<std::int64_t>(ir::divide_up(bytes, block_bytes), 1); }

std::string name_of(Cached kind, const ir::Hash& key) {
  return fmt::format("{}{}", to_string(key), extensions[static_cast<std::size_t>(kind)]);
}

std::string unfinished_name(const std::string& name) {
  std::uint32_t chance = getpid();
  std::ignore = getrandom(&chance, sizeof chance, GRND_NONBLOCK);
  return fmt::format("{}.{:06x}", name, chance % (1U << 24));
}

/// Whether `text` starts with so many hexadecimal digits, which are then dropped.
bool skip_digits(std::string_view& text, std::size_t count) {
  if (std::min(text.find_first_not_of("0123456789abcdef"), text.size()) != count) return false;
  text.remove_prefix(count);
  return true;
}

bool is_unfinished_suffix(std::string_view text) {
  if (!text.starts_with('.')) return false;
  text.remove_prefix(1);
  return skip_digits(text, 6) && text.empty();
}

struct stat status_of(const Descriptor& file) {
  struct stat status{};
  fstat(file.get(), &status);
  return status;
}

/// Empty if nobody but this user and root can have put code there.
std::string distrust(const struct stat& status) {
  if (status.st_uid != geteuid() && status.st_uid != 0) return fmt::format("belongs to user {}", status.st_uid);
  if ((status.st_mode & S_IWOTH) != 0) return "can be written by anyone";
  return (status.st_mode & S_IWGRP) != 0 ? "can be written by its group" : "";
}

/// The clock is finer than the one that the file system would use. Only the owner of the file can do this.
void mark_used(const Descriptor& file) {
  std::array<timespec, 2> times{{{0, UTIME_OMIT}}};
  clock_gettime(CLOCK_REALTIME, &times[1]);
  futimens(file.get(), times.data());
}

/// A longer file would end the host with SIGXFSZ.
bool may_grow_to(std::int64_t bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && std::cmp_less_equal(bytes, limit.rlim_cur);
}

bool append(const Descriptor& file, std::span<const std::byte> bytes) {
  return may_grow_to(status_of(file).st_size + std::ssize(bytes)) &&
         write(file.get(), bytes.data(), bytes.size()) == std::ssize(bytes);
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

struct CacheFolder::Entry {
  std::string name;
  /// Nothing if it was never finished.
  std::optional<Cached> kind;
  std::int64_t bytes;
  timespec used;
};

CacheFolder::CacheFolder(const std::string& path)
    : path_(path), folder_(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)), error_(folder_ ? 0 : errno) {
  refusal_ = folder_ ? distrust(status_of(folder_)) : "cannot be opened: " + std::generic_category().message(error_);
}

std::optional<std::vector<std::byte>> CacheFolder::read(Cached kind, const ir::Hash& key) const {
  if (!refusal_.empty()) return {};
  const Descriptor file(openat(folder_.get(), name_of(kind, key).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) return {};
  const struct stat status = status_of(file);
  if (!S_ISREG(status.st_mode) || !distrust(status).empty() || status.st_size > max_entry_bytes) return {};
  std::vector<std::byte> contents(status.st_size);
  if (::read(file.get(), contents.data(), contents.size()) != status.st_size) return {};
  if (cache_limit() != 0) mark_used(file);
  return contents;
}

void CacheFolder::write(Cached kind, const ir::Hash& key, std::span<const std::byte> contents) const {
  const std::int64_t most = cache_limit() / block_bytes;
  const std::int64_t blocks = blocks_for(std::ssize(contents));
  if (!refusal_.empty() || blocks > most || std::ssize(contents) > max_entry_bytes) return;

  // Counted first, so that what a killed writer leaves is counted too.
  const Descriptor tally(openat(folder_.get(), tally_name,
                                O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, private_file));
  const bool is_tallied = status_of(tally).st_size != 0;
  const bool is_counted = append(tally, std::vector<std::byte>(blocks));
  const bool is_written = write_file(name_of(kind, key), contents);
  const std::int64_t counted = status_of(tally).st_size;
  if (is_counted ? is_tallied && counted <= most : !is_written) return;

  // It makes an eighth of the cap free, so as not to be needed again soon. What others add meanwhile stays counted.
  const std::int64_t left = evict_down_to(counted > most || !is_counted ? std::max(most - most / 8, blocks) : most);
  const std::int64_t total = left + std::max<std::int64_t>(status_of(tally).st_size - counted, 0);
  if (may_grow_to(total)) std::ignore = ftruncate(tally.get(), total);
}

bool CacheFolder::write_file(const std::string& name, std::span<const std::byte> contents) const {
  const std::string unfinished = unfinished_name(name);
  const Descriptor file(
      openat(folder_.get(), unfinished.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, private_file));
  if (!file) return false;
  if (append(file, contents)) {
    mark_used(file);
    if (renameat(folder_.get(), unfinished.c_str(), folder_.get(), name.c_str()) == 0) return true;
  }
  unlinkat(folder_.get(), unfinished.c_str(), 0);
  return false;
}

std::int64_t CacheFolder::evict_down_to(std::int64_t blocks) const {
  std::vector<Entry> found = entries();
  std::int64_t held = 0;
  for (const Entry& entry : found) held += blocks_for(entry.bytes);
  std::ranges::sort(found, {}, [](const Entry& entry) {
    return std::tuple(entry.kind == Cached::schedule, entry.used.tv_sec, entry.used.tv_nsec);
  });
  for (auto entry = found.begin(); held > blocks && entry != found.end(); ++entry) {
    if (unlinkat(folder_.get(), entry->name.c_str(), 0) == 0 || errno == ENOENT) held -= blocks_for(entry->bytes);
  }
  return held;
}

// Only files with the names that weft gives, since the folder may hold the user's own too.
std::vector<CacheFolder::Entry> CacheFolder::entries() const {
  if (error_ == ENOENT) return {};
  const std::unique_ptr<DIR, decltype([](DIR* open) { closedir(open); })> listing(
      folder_ ? fdopendir(openat(folder_.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC)) : nullptr);
  if (!listing) fail("cache: cannot read {}: {}", path_, std::generic_category().message(folder_ ? errno : error_));

  std::vector<Entry> found;
  while (const dirent* file = readdir(listing.get())) {
    std::string_view rest = file->d_name;
    if (!skip_digits(rest, 2 * sizeof(ir::Hash))) continue;
    const auto* extension = std::ranges::find(extensions, rest.substr(0, rest.find('.', 1)));
    struct stat status{};
    if (extension == extensions.end() ||
        (rest != *extension && !is_unfinished_suffix(rest.substr(extension->size()))) ||
        fstatat(folder_.get(), file->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode)) {
      continue;
    }
    found.push_back({file->d_name, {}, status.st_size, status.st_mtim});
    if (rest == *extension) found.back().kind = static_cast<Cached>(extension - extensions.begin());
  }
  return found;
}

CacheUsage CacheFolder::total(const std::vector<Entry>& entries) {
  CacheUsage usage;
  for (const Entry& entry : entries) {
    usage.kernels += entry.kind == Cached::kernel ? 1 : 0;
    usage.schedules += entry.kind == Cached::schedule ? 1 : 0;
    usage.bytes += entry.bytes;
  }
  return usage;
}

CacheUsage CacheFolder::usage() const { return total(entries()); }

CacheUsage CacheFolder::clear() const {
  const std::vector<Entry> found = entries();
  for (const Entry& entry : found) {
    if (unlinkat(folder_.get(), entry.name.c_str(), 0) != 0 && errno != ENOENT)
      fail("cache: cannot remove {}/{}: {}", path_, entry.name, std::generic_category().message(errno));
  }
  unlinkat(folder_.get(), tally_name, 0);
  return total(found);
}

}  // namespace weft::compiler
