// What the text of one cell means.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace weft::files {

/// Reads the longest plain number at `start`, correctly rounded. Gives its end, or null if there is none.
const char* parse_number(const char* start, const char* end, char decimal, double& value);

/// A number in digits, which may have a sign, an exponent, and its thousands set apart.
std::optional<double> read_number(std::string_view text, char decimal);

/// A value that is written without digits: NaN for a blank and for the likes of `n/a`, an infinity, true or false.
std::optional<double> read_symbol(std::string_view text);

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
