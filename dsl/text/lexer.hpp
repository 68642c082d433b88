// Splitting text into Python's tokens.
#pragma once

#include <cstdint>
#include <vector>

#include "dsl/text/source.hpp"

namespace weft::text {

/// Of brackets, blocks, and operators that nest to the right.
inline constexpr int max_nesting = 200;

struct Token {
  enum class Kind : std::uint8_t {
    name,
    /// A keyword, an operator or a bracket.
    symbol,
    number,
    /// With its prefix and its quotes.
    string,
    newline,
    indent,
    dedent,
    end,
    /// In place of `end`: the bracket, quotes or backslash that more text would have to finish.
    unfinished,
  };

  Kind kind;
  /// Part of the source's text.
  std::string_view text;
};

std::vector<Token> tokenise(const Source& source);
/// Reads `part` of the source as if it stood between brackets.
std::vector<Token> tokenise_expression(const Source& source, std::string_view part);

/// The length of the string literal whose opening quote is at `text[0]`, or 0 if it does not end.
std::size_t length_of_string(std::string_view text, bool is_formatted = false);

std::span<const std::string_view> keywords();
bool is_name(std::string_view text);

inline Place place_of(const Source& source, std::string_view part) {
  return {&source, static_cast<std::size_t>(part.data() - source.text.data())};
}

}  // namespace weft::text
