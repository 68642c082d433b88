// Numbers as programs and spreadsheets write them. fast_float converts the digits, whatever the locale.
#include "dsl/files/csv_cell.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <limits>

namespace weft::files {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// The first letter settles nearly every cell, and spares a call of memcmp.
bool starts_with(std::string_view text, std::string_view prefix) {
  return text.starts_with(prefix.front()) && (prefix.size() == 1 || text.starts_with(prefix));
}

bool consume(std::string_view& text, std::string_view prefix) {
  if (!starts_with(text, prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Whether it was a minus.
bool consume_sign(std::string_view& text) { return !consume(text, "+") && (consume(text, "-") || consume(text, "−")); }

std::string_view consume_digits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

std::optional<double> parse_whole(std::string_view text, char decimal) {
  double value = 0;
  return parse_number(text, decimal, value) == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

/// The thousands separator that `text` starts with, if any. The last two are Windows-1252's.
std::string_view separator_at(std::string_view text, char decimal) {
  static constexpr std::array<std::string_view, 10> separators{",",      ".",      " ", "'",    "\u00a0",
                                                               "\u202f", "\u2009", "’", "\xa0", "\x92"};
  if (text.empty() || text.front() == decimal) return {};
  const auto found = std::ranges::find_if(separators, [&](std::string_view mark) { return starts_with(text, mark); });
  return found == separators.end() ? std::string_view() : *found;
}

/// `lead` is the digits before the first separator, and `text` the rest. Only for groups of exactly three digits, since
/// anything else is more likely a date, a list or a slip.
std::optional<double> parse_grouped(std::string_view lead, std::string_view text, std::string_view separator,
                                    char decimal) {
  std::array<char, 64> plain;
  if (lead.empty() || lead.size() > 3 || lead.front() == '0' || lead.size() + text.size() > plain.size()) return {};
  char* end = plain.data();
  const auto append = [&](std::string_view letters) {
    for (const char letter : letters) *end++ = letter;
  };
  append(lead);
  while (consume(text, separator)) {
    const std::string_view group = consume_digits(text);
    if (group.size() != 3) return {};
    append(group);
  }
  if (!text.empty() && text.front() != decimal) return {};
  append(text);
  return parse_whole({plain.data(), end}, decimal);
}

/// Up to eight letters in lower case as one word, which a `switch` can take; or 0 for more.
constexpr std::uint64_t packed(std::string_view text) {
  if (text.size() > 8) return 0;
  std::uint64_t word = text.size();
  for (const unsigned char letter : text)
    word = word << 8 | (letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
  return word;
}

}  // namespace

const char* parse_number(std::string_view text, char decimal, double& value) {
  const fast_float::parse_options options(fast_float::chars_format::general, decimal);
  // A number out of range has been rounded to 0 or an infinity, as any other is rounded.
  const auto [stop, error] = fast_float::from_chars_advanced(text.data(), text.data() + text.size(), value, options);
  return error == std::errc::invalid_argument ? nullptr : stop;
}

std::optional<double> read_number(std::string_view text, char decimal) {
  const bool negative = consume_sign(text);
  if (text.empty() || (!is_digit(text.front()) && text.front() != decimal) || text.back() == ',') return {};
  std::string_view rest = text;
  const std::string_view lead = consume_digits(rest), separator = separator_at(rest, decimal);
  const auto value = separator.empty() ? parse_whole(text, decimal) : parse_grouped(lead, rest, separator, decimal);
  return value && negative ? -*value : value;
}

std::optional<double> read_symbol(std::string_view text) {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN(), infinity = std::numeric_limits<double>::infinity();
  if (text.empty()) return nan;
  if (is_digit(text.back())) return {};
  switch (packed(text)) {
    case packed("na"):
    case packed("n/a"):
    case packed("#n/a"):
    case packed("<na>"):
    case packed("null"):
    case packed("none"):
    case packed("\\n"): return nan;
    case packed("true"):
    case packed("wahr"):
    case packed("vrai"): return 1;
    case packed("false"):
    case packed("falsch"):
    case packed("faux"): return 0;
    default: break;
  }
  const bool negative = consume_sign(text);
  switch (packed(text)) {
    case packed("nan"): return nan;
    case packed("inf"):
    case packed("infinity"): return negative ? -infinity : infinity;
    default: return {};
  }
}

bool is_placeholder(std::string_view text) {
  const bool is_error = text.starts_with('#') && (text.ends_with('!') || text.ends_with('?'));
  const bool is_bound = (text.starts_with('<') || text.starts_with('>')) && Readings(text.substr(1)).is_number();
  return is_error || is_bound || text.find_first_not_of("-.?*") == std::string_view::npos || text == "–" ||
         packed(text) == packed("nd") || packed(text) == packed("n.d.") || packed(text) == packed("n.a.");
}

}  // namespace weft::files
