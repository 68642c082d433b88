// The files of the disk cache: where they are, whether they can be trusted, and keeping them under the cap.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <weft/system.hpp>

#include "ir/hash.hpp"

namespace weft::compiler {

/// In the order in which they are evicted: a kernel takes milliseconds to make again, and a schedule takes seconds.
enum class Cached : std::uint8_t { kernel, schedule };

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }

 private:
  int number_;
};

/// An open folder. All access goes through its descriptor, so the folder that was checked is the one that is used.
/// Other threads and processes may be changing it, and none waits for another.
class CacheFolder {
 public:
  explicit CacheFolder(const std::string& path);

  /// Why nothing may be loaded from it or stored in it; empty if that is allowed.
  const std::string& refusal() const { return refusal_; }

  /// Nothing unless only this user and root can have written it. Reading counts as a use.
  std::optional<std::vector<std::byte>> read(Cached kind, const ir::Hash& key) const;
  /// Replaces the entry whole, or not at all. Then evicts others, if the folder is over `cache_limit()`.
  void write(Cached kind, const ir::Hash& key, std::span<const std::byte> contents) const;

  // These throw if they fail. A folder that does not exist is empty.
  CacheUsage usage() const;
  CacheUsage clear() const;

 private:
  struct Entry;

  static CacheUsage total(const std::vector<Entry>& entries);
  std::vector<Entry> entries() const;
  bool write_file(const std::string& name, std::span<const std::byte> contents) const;
  /// Gives the blocks that are left.
  std::int64_t evict_down_to(std::int64_t blocks) const;

  std::string path_;
  Descriptor folder_;
  /// From opening it.
  int error_ = 0;
  std::string refusal_;
};

}  // namespace weft::compiler
