// Numbers as programs and spreadsheets write them. fast_float converts the digits, whatever the locale.
#include "dsl/files/csv_cell.hpp"

#include <fast_float/fast_float.h>

#include <array>
#include <limits>
#include <string>

namespace weft::files {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// The first letter settles nearly every cell, and spares a call of memcmp.
bool starts_with(std::string_view text, std::string_view prefix) {
  return text.starts_with(prefix.front()) && text.starts_with(prefix);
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

/// Only for groups of exactly three digits, since anything else is more likely a date, a list or a slip.
std::optional<double> parse_grouped(std::string_view text, char decimal) {
  const std::string_view lead = consume_digits(text);
  if (lead.empty() || lead.size() > 3 || lead.front() == '0') return {};
  std::string digits(lead);
  const std::array<std::string_view, 7> separators{
      decimal == '.' ? "," : ".", " ", "\u00a0", "\u202f", "\u2009", "'", "’"};
  for (const std::string_view separator : separators) {
    if (!starts_with(text, separator)) continue;
    while (consume(text, separator)) {
      const std::string_view group = consume_digits(text);
      if (group.size() != 3) return {};
      digits += group;
    }
    if (text.empty() || text.front() == decimal) return parse_whole(digits.append(text), decimal);
    break;
  }
  return {};
}

bool equals_in_any_case(std::string_view text, std::string_view lower) {
  return std::equal(text.begin(), text.end(), lower.begin(), lower.end(),
                    [](char a, char b) { return (a >= 'A' && a <= 'Z' ? a - 'A' + 'a' : a) == b; });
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
  std::optional<double> value = parse_whole(text, decimal);
  if (!value) value = parse_grouped(text, decimal);
  return value && negative ? -*value : value;
}

std::optional<double> read_symbol(std::string_view text) {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN(), infinity = std::numeric_limits<double>::infinity();
  if (text.empty()) return nan;
  static constexpr std::array<std::string_view, 7> missing{"na", "n/a", "#n/a", "<na>", "null", "none", "\\n"};
  for (const std::string_view word : missing) {
    if (equals_in_any_case(text, word)) return nan;
  }
  if (equals_in_any_case(text, "true")) return 1;
  if (equals_in_any_case(text, "false")) return 0;
  const bool negative = consume_sign(text);
  if (equals_in_any_case(text, "nan")) return nan;
  if (equals_in_any_case(text, "inf") || equals_in_any_case(text, "infinity")) return negative ? -infinity : infinity;
  return {};
}

}  // namespace weft::files
