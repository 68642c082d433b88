// What the formats share: reading a file, replacing one, and a tensor's bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <weft/files.hpp>

#include "ir/fail.hpp"
#include "ir/float_mode.hpp"

namespace weft::files {

/// Runs `action` in the default floating-point mode, and starts the message of any error with `subject`.
auto about(std::string_view subject, const auto& action) {
  const DefaultFloatEnvironment environment;
  try {
    return action();
  } catch (const Error& error) {
    fail("{}: {}", subject, error.what());
  }
}

/// Text from a file as a message may show it: in quotes, cut short, and with nothing that a terminal would obey.
std::string quote(std::string_view text);
/// The first few of them, quoted.
std::string quote_all(std::span<const std::string> names);
/// Of the ASCII letters only, whatever the locale.
std::string lower_case(std::string_view text);
/// In lower case, and with its dot.
std::string extension_of(std::string_view path);

/// Refuses more bytes than the options allow. `what` is the subject of the message.
void check_size(std::string_view what, double bytes, const LoadOptions& options);

class Descriptor {
 public:
  /// Throws what `errno` says if `number` is negative.
  explicit Descriptor(int number);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor();

  int number() const { return number_; }
  /// Gives up ownership.
  void release() { number_ = -1; }
  void write(std::span<const std::byte> bytes) const;

 private:
  int number_;
};

/// Bytes to be read in order, whose number is known before any memory is spent on them.
class Source {
 public:
  virtual ~Source() = default;
  virtual std::uint64_t remaining() const = 0;
  /// Fills all of `bytes`, or throws.
  virtual void read(std::span<std::byte> bytes) = 0;
};

/// A file, or all that a pipe gave.
class InputFile final : public Source {
 public:
  InputFile(const std::string& path, const LoadOptions& options);

  std::uint64_t remaining() const override { return size_ - position_; }
  void read(std::span<std::byte> bytes) override;
  /// Up to `count` bytes, which stay unread.
  std::string peek(std::size_t count);
  Descriptor& descriptor() { return descriptor_; }

 private:
  Descriptor descriptor_;
  std::uint64_t size_ = 0;
  std::uint64_t position_ = 0;
};

/// A new file that takes the place of another at `commit`, and is removed if it never gets that far.
class Replacement {
 public:
  explicit Replacement(const std::string& path);
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement();

  void write(std::span<const std::byte> bytes) const { descriptor_.write(bytes); }
  /// For a library that opens files itself.
  const std::string& draft_path() const { return draft_; }
  void commit();

 private:
  std::string target_;
  std::string draft_;
  Descriptor descriptor_;
};

/// The value of `x` on the CPU, in row-major order. It may share the storage of a tensor.
Tensor on_host(const Expr& x);
/// Of a contiguous tensor on the CPU.
std::span<std::byte> bytes_of(const Tensor& tensor);

}  // namespace weft::files
