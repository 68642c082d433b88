// What the text of one cell means.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace weft::files {

/// Reads the longest plain number that `text` starts with, correctly rounded. Gives its end, or null if there is none.
const char* parse_number(std::string_view text, char decimal, double& value);

/// How many bytes past the end of a number `parse_short_number` may look at.
inline constexpr std::size_t read_ahead = 8;

/// Appends the digits at `at` to `whole`, and gives their end. The first eight are taken as one word, since a loop
/// over them would be mispredicted at nearly every cell.
inline const char* append_digits(const char* at, std::uint64_t& whole) {
  static_assert(std::endian::native == std::endian::little);
  static constexpr std::array<std::uint32_t, 9> powers{1,       10,        100,        1000,       10'000,
                                                       100'000, 1'000'000, 10'000'000, 100'000'000};
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  std::uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  word ^= '0' * each_byte;
  const int count = std::countr_zero((word | (word + (0x80 - 10) * each_byte)) & 0x80 * each_byte) / 8;
  if (count == 0) return at;
  // Shifting in zeros pads the digits on the left. Neighbours are then joined in twos, fours and eights.
  word <<= 64 - 8 * count;
  word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
  word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
  whole = whole * powers[count] + static_cast<std::uint32_t>(word * 10'000 + (word >> 32));
  for (at += count; *at >= '0' && *at <= '9'; ++at) whole = 10 * whole + (*at - '0');
  return at;
}

struct NumberMarks {
  std::optional<char> decimal{}, thousands{};
};

/// Reads a number of up to 15 digits, short of any exponent. Gives its end; `start` if it has no leading digit; or null
/// if it is longer, or badly grouped. Its digits and its power of ten are both exact, so their quotient is correctly
/// rounded.
inline const char* parse_short_number(const char* start, NumberMarks marks, double& value) {
  static constexpr std::array<double, 16> powers{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  const bool negative = *start == '-';
  const char* digits = start + negative;
  std::uint64_t whole = 0;
  const char* mark = append_digits(digits, whole);
  if (mark == digits) return start;
  if (marks.thousands == *mark) [[unlikely]] {
    if (mark - digits > 3 || *digits == '0') return nullptr;
    while (marks.thousands == *mark) {
      const char* group = mark + 1;
      mark = append_digits(group, whole);
      if (mark - group != 3) return nullptr;
    }
  }
  const bool has_mark = marks.decimal == *mark;
  const char* stop = has_mark ? append_digits(mark + 1, whole) : mark;
  if (stop - digits - has_mark >= std::ssize(powers)) return nullptr;
  auto magnitude = static_cast<double>(static_cast<std::int64_t>(whole));
  if (has_mark) magnitude /= powers[stop - mark - 1];
  value = std::bit_cast<double>(std::bit_cast<std::uint64_t>(magnitude) | std::uint64_t{negative} << 63);
  return stop;
}

/// A number in digits, which may have a sign, an exponent, and its thousands set apart.
std::optional<double> read_number(std::string_view text, char decimal);

/// A value that is written without digits: NaN for a blank and for the likes of `n/a`, an infinity, true or false.
std::optional<double> read_symbol(std::string_view text);

/// What people put for a value that they lack, and so is no name of a column: `-`, `?`, `ND`, `<0.5` or `#DIV/0!`.
bool is_placeholder(std::string_view text);

/// A cell read both ways, for when the file's decimal mark is not known.
struct Readings {
  explicit Readings(std::string_view text) : point(read_number(text, '.')), comma(read_number(text, ',')) {}

  bool is_number() const { return point || comma; }
  /// As `1,234` is.
  bool is_ambiguous() const { return point && comma && *point != *comma; }
  /// The decimal mark, if only one makes the cell a number.
  std::optional<char> mark() const {
    return point.has_value() == comma.has_value() ? std::nullopt : std::optional(point ? '.' : ',');
  }

  std::optional<double> point, comma;
};

}  // namespace weft::files
