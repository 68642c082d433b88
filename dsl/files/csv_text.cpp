// Encodings, through iconv.
#include "dsl/files/csv_text.hpp"

#include <iconv.h>

#include <algorithm>

#include <weft/factories.hpp>

#include "dsl/files/csv_cell.hpp"

namespace weft::files {
namespace {

/// Gives the part of `room` that it filled, unless `text` is not in `encoding`.
std::optional<std::span<char>> convert(const char* encoding, std::string_view text, std::span<char> room) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) fail("this system cannot read {}; save it as UTF-8", encoding);
  char *from = const_cast<char*>(text.data()), *to = room.data();
  std::size_t from_left = text.size(), to_left = room.size();
  iconv(converter, &from, &from_left, &to, &to_left);
  iconv_close(converter);
  return from_left == 0 ? std::optional(std::span(room.data(), to)) : std::nullopt;
}

}  // namespace

Text::Text(InputFile& file, const LoadOptions& options) {
  check_size("the text", static_cast<double>(file.remaining()), options);
  allocate(file.remaining());
  file.read(std::as_writable_bytes(letters_));
  was_utf16_ = view().starts_with("\xff\xfe") || view().starts_with("\xfe\xff");
  if (was_utf16_) {
    const Tensor keep_alive = storage_;
    const std::string_view original = view();
    allocate(original.size() / 2 * 3);
    const auto converted = convert("UTF-16", original, letters_);
    if (!converted) fail("the text starts as UTF-16, but is truncated or damaged");
    letters_ = *converted;
  }
  if (view().starts_with("\xef\xbb\xbf")) letters_ = letters_.subspan(3);
  // DOS's mark for the end of a file, which instruments still write.
  if (view().ends_with('\x1a')) letters_ = letters_.first(letters_.size() - 1);
  letters_ = {letters_.data(), letters_.size() + 1};
  std::fill_n(&letters_.back(), 1 + read_ahead, '\n');
  if (view().substr(0, view().find_first_of("\r\n")).find('\0') != std::string_view::npos) {
    fail("this is not a NumPy file, UTF-8, or UTF-16 with a byte-order mark: its first line holds a NUL byte");
  }
}

/// With room for the LF and for reading ahead. A tensor's memory comes in huge pages, which fill much faster.
void Text::allocate(std::size_t size) {
  storage_ = empty({size + 1 + read_ahead}, u8);
  letters_ = {reinterpret_cast<char*>(bytes_of(storage_).data()), size};
}

std::string as_utf8(const std::string& name) {
  if (std::ranges::all_of(name, [](unsigned char letter) { return letter < 0x80; })) return name;
  std::string room(3 * name.size(), '\0');
  for (const char* encoding : {"UTF-8", "WINDOWS-1252"}) {
    if (const auto converted = convert(encoding, name, room)) return {converted->begin(), converted->end()};
  }
  return name;
}

}  // namespace weft::files
