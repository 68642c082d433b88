// Files through POSIX calls, which read straight into a tensor and say exactly what went wrong.
#include "dsl/files/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <climits>
#include <system_error>
#include <tuple>

#include "dsl/recording.hpp"

namespace weft::files {
namespace {

/// The result of a system call, which is made again if a signal interrupts it.
auto checked(const auto& call) {
  while (true) {
    if (const auto result = call(); result >= 0) return result;
    if (errno != EINTR) fail("{}", std::generic_category().message(errno));
  }
}

struct stat status_of(const Descriptor& file) {
  struct stat status{};
  checked([&] { return fstat(file.number(), &status); });
  return status;
}

const char* c_path(const std::string& path) {
  if (path.find('\0') != std::string::npos) fail("the name holds a NUL character");
  return path.c_str();
}

Descriptor drain(const Descriptor& pipe, const LoadOptions& options) {
  Descriptor copy(memfd_create("weft", MFD_CLOEXEC));
  std::vector<std::byte> block(1 << 16);
  double total = 0;
  while (const ssize_t count = checked([&] { return ::read(pipe.number(), block.data(), block.size()); })) {
    check_size("what the pipe has given", total += static_cast<double>(count), options);
    copy.write(std::span(block).first(count));
  }
  return copy;
}

Descriptor open_input(const std::string& path, const LoadOptions& options) {
  Descriptor file(open(c_path(path), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  const mode_t mode = status_of(file).st_mode;
  if (S_ISFIFO(mode)) return drain(file, options);
  if (!S_ISREG(mode)) fail("this is a {}, not a file", S_ISDIR(mode) ? "folder" : "device");
  return file;
}

/// With its last slash, so that it is empty for a bare name.
std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

/// The file that writing to `path` would change, which need not exist yet. Renaming would replace a link itself, and
/// would pass over a file's own permissions.
std::string writable_target(std::string path) {
  struct stat status{};
  if (stat(c_path(path), &status) == 0) {
    if (!S_ISREG(status.st_mode)) fail("something other than a file has this name");
    checked([&] { return faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS); });
  } else if (errno != ENOENT) {
    fail("{}", std::generic_category().message(errno));
  }
  std::string link(PATH_MAX, '\0');
  for (ssize_t length = 0; (length = readlink(path.c_str(), link.data(), link.size())) > 0;) {
    path = (link.front() == '/' ? "" : folder_of(path)) + link.substr(0, length);
  }
  return path;
}

/// Only the owner can read the draft of a file that exists, until `commit` gives it that file's permissions.
Descriptor create_draft(const std::string& target, std::string& draft) {
  const mode_t mode = access(target.c_str(), F_OK) == 0 ? 0600 : 0666;
  while (true) {
    const auto now = std::chrono::steady_clock::now().time_since_epoch();
    draft = fmt::format("{}.weft-{}-{:x}.part", folder_of(target), getpid(), now.count());
    const int number = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (number >= 0 || errno != EEXIST) return Descriptor(number);
  }
}

}  // namespace

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 40;
  return fmt::format("{:?}{}", text.substr(0, longest), text.size() > longest ? "..." : "");
}

std::string quote_all(std::span<const std::string> names) {
  constexpr std::size_t most = 20;
  std::string list;
  for (const std::string& name : names.first(std::min(names.size(), most))) {
    list += (list.empty() ? "" : ", ") + quote(name);
  }
  return names.size() > most ? fmt::format("{} and {} more", list, names.size() - most) : list;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
  return lower;
}

std::string extension_of(std::string_view path) {
  const std::size_t dot = path.find_last_of("./");
  return dot == std::string_view::npos || path[dot] == '/' ? "" : lower_case(path.substr(dot));
}

void check_size(std::string_view what, double bytes, const LoadOptions& options) {
  static const std::uint64_t memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (const std::uint64_t limit = options.max_bytes.value_or(memory / 2); bytes > static_cast<double>(limit)) {
    fail("{} takes {:.0f} bytes, and the limit is {}; max_bytes sets it", what, bytes, limit);
  }
}

Descriptor::Descriptor(int number) : number_(number) {
  if (number < 0) fail("{}", std::generic_category().message(errno));
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

void Descriptor::write(std::span<const std::byte> bytes) const {
  while (!bytes.empty()) bytes = bytes.subspan(checked([&] { return ::write(number_, bytes.data(), bytes.size()); }));
}

InputFile::InputFile(const std::string& path, const LoadOptions& options)
    : descriptor_(open_input(path, options)), size_(status_of(descriptor_).st_size) {}

void InputFile::read(std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = checked([&] { return pread(descriptor_.number(), bytes.data(), bytes.size(), position_); });
    if (count == 0) fail("the file became shorter while it was being read");
    position_ += count;
    bytes = bytes.subspan(count);
  }
}

std::string InputFile::peek(std::size_t count) {
  std::string start(std::min<std::uint64_t>(count, remaining()), '\0');
  read(std::as_writable_bytes(std::span(start)));
  position_ -= start.size();
  return start;
}

Replacement::Replacement(const std::string& path)
    : target_(writable_target(path)), descriptor_(create_draft(target_, draft_)) {}

Replacement::~Replacement() {
  if (!draft_.empty()) unlink(draft_.c_str());
}

void Replacement::commit() {
  // By name, since a library may have put a file of its own there.
  const Descriptor draft(open(draft_.c_str(), O_RDONLY | O_CLOEXEC));
  if (struct stat old{}; stat(target_.c_str(), &old) == 0) {
    // Only root may give a file away, and some file systems have no permissions. Neither is a reason not to save.
    std::ignore = fchown(draft.number(), geteuid() == 0 ? old.st_uid : -1, old.st_gid);
    std::ignore = fchmod(draft.number(), old.st_mode & ACCESSPERMS);
  }
  checked([&] { return fsync(draft.number()); });
  checked([&] { return rename(draft_.c_str(), target_.c_str()); });
  draft_.clear();
}

Tensor on_host(const Expr& x) {
  detail::Tracing::forbid("save");
  // A tensor that is already in order needs no copy, unless it holds bools, which may be borrowed bytes of any value.
  if (const auto* reading = std::get_if<detail::Reading>(&detail::term_of(x).data); reading && !reading->is_stale()) {
    const Tensor held = detail::Access::tensor(detail::relaid(reading->array(), x.shape(), reading->array().strides));
    if (held.is_contiguous() && held.dtype() != bool_) return held.to(cpu());
  }
  return Tensor(x).to(cpu());
}

std::span<std::byte> bytes_of(const Tensor& tensor) {
  return {detail::array_of(tensor).data, tensor.size() * size_of(tensor.dtype())};
}

}  // namespace weft::files
