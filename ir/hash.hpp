// 128-bit hashes, which key every cache.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <weft/shape.hpp>

namespace weft::ir {

struct Hash {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  friend bool operator==(const Hash&, const Hash&) = default;

  /// For unordered containers.
  struct Bucket {
    std::size_t operator()(const Hash& hash) const { return hash.low; }
  };
};

Hash hash_bytes(std::span<const std::byte> bytes);

/// 32 hexadecimal digits.
std::string to_string(const Hash& hash);

/// Collects fields and hashes them together. Once it has grown, `clear` and `add` allocate nothing.
class Hasher {
 public:
  template <class... Fields>
  void add(const Fields&... fields) {
    (add_one(fields), ...);
  }
  void clear() { words_.clear(); }
  Hash finish() const { return hash_bytes(std::as_bytes(std::span(words_))); }

 private:
  template <class T>
    requires std::is_integral_v<T> || std::is_enum_v<T>
  void add_one(T field) {
    words_.push_back(static_cast<std::uint64_t>(field));
  }
  void add_one(const Dims& dims) {
    add_one(dims.size());
    for (const std::int64_t item : dims) add_one(item);
  }
  void add_one(const Hash& hash) { add(hash.low, hash.high); }
  void add_one(std::string_view text) { add_one(hash_bytes(std::as_bytes(std::span(text)))); }

  std::vector<std::uint64_t> words_;
};

}  // namespace weft::ir
