// Parsing numbers, strings and f-strings.
#include <algorithm>

#include "dsl/text/numbers.hpp"
#include "dsl/text/parser.hpp"

namespace weft::text {
namespace {

constexpr std::size_t absent = std::string_view::npos;

void append_utf8(std::string& text, std::int64_t code) {
  const int following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>((following == 0 ? 0 : 0xff80 >> following) | code >> 6 * following);
  for (int i = following; i-- > 0;) text += static_cast<char>(0x80 | (code >> 6 * i & 0x3f));
}

/// Moves the first character of `rest`, or the escape that starts there, to `text`.
void read_character(const Source& source, std::string_view& rest, bool is_raw, std::string& text) {
  constexpr std::string_view letters = "\\'\"abfnrtv", meanings = "\\'\"\a\b\f\n\r\t\v";
  const char next = !is_raw && rest[0] == '\\' && rest.size() > 1 ? rest[1] : '\0';
  std::size_t length = 2;
  if (next == 'N') fail_at(place_of(source, rest), "\\N{...} escapes are not supported");
  if (const std::size_t simple = letters.find(next); simple != absent) {
    text += meanings[simple];
  } else if (next == 'x' || next == 'u' || next == 'U') {
    length += next == 'x' ? 2 : next == 'u' ? 4 : 8;
    const std::string_view digits = rest.substr(2, length - 2);
    const bool is_whole = digits.size() == length - 2 && digits.find_first_not_of("0123456789abcdefABCDEF") == absent;
    if (!is_whole || *read_integer(digits, 16) > 0x10ffff) fail_at(place_of(source, rest), "invalid escape");
    append_utf8(text, *read_integer(digits, 16));
  } else if (next >= '0' && next <= '7') {
    length = std::min({rest.find_first_not_of("01234567", 1), rest.size(), std::size_t{4}});
    append_utf8(text, *read_integer(rest.substr(1, length - 1), 8));
  } else if (next != '\n') {
    text += rest[0];
    length = 1;
  }
  rest.remove_prefix(length);
}

/// Of the expression that starts a field: up to a `}`, `:`, `!` or `=` that is not part of it.
std::size_t length_of_field_value(std::string_view text) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"' || c == '\'') {
      const std::size_t length = length_of_string(text.substr(at));
      if (length == 0) break;
      at += length - 1;
    } else if (std::string_view("=!<>").find(c) != absent && text.substr(at + 1).starts_with('=')) {
      ++at;
    } else if (depth == 0 && std::string_view("}:!=").find(c) != absent) {
      return at;
    } else {
      depth += c == '(' || c == '[' || c == '{' ? 1 : c == ')' || c == ']' || c == '}' ? -1 : 0;
    }
  }
  return text.size();
}

Value value_of_number(std::string_view text, bool is_negated) {
  const std::size_t radix = text.size() > 2 && text[0] == '0' ? std::string_view("bBoOxX").find(text[1]) : absent;
  if (radix != absent) {
    if (const auto value = read_integer(text.substr(text[2] == '_' ? 3 : 2), radix < 2 ? 2 : radix < 4 ? 8 : 16))
      return *value;
  } else if (text.find_first_not_of("0123456789_") == absent) {
    if (text[0] == '0' && text.find_first_not_of("0_") != absent) fail("an integer cannot start with 0; octal is 0o");
    if (const auto value = read_integer((is_negated ? "-" : "") + std::string(text), 10)) return *value;
  } else {
    const bool is_imaginary = (text.back() | 0x20) == 'j';
    if (const auto value = read_real(text.substr(0, text.size() - is_imaginary))) {
      return is_imaginary ? Value(Complex{0, *value}) : Value(*value);
    }
  }
  fail("'{}' is not a number", text.substr(0, 40));
}

}  // namespace

Node* Parser::number(bool is_negated) {
  const Place place = here();
  try {
    return make_constant(place, value_of_number(take().text, is_negated));
  } catch (...) {
    rethrow_at(place);
  }
}

Node* Parser::strings() {
  Node* joined = make(Form::joined, here());
  while (peek().kind == Kind::string) {
    const Place place = here();
    std::string_view rest = take().text;
    const std::string_view prefix = rest.substr(0, rest.find_first_of("'\""));
    if (prefix.find_first_of("bB") != absent) fail_at(place, "bytes literals are not supported");
    const bool is_raw = prefix.find_first_of("rR") != absent;
    rest.remove_prefix(prefix.size());
    const std::size_t quotes = rest.size() >= 6 && rest[0] == rest[1] ? 3 : 1;
    rest = rest.substr(quotes, rest.size() - 2 * quotes);
    if (prefix.find_first_of("fF") != absent) {
      formatted(joined, rest, is_raw, false);
      continue;
    }
    std::string text;
    while (!rest.empty()) read_character(program_.source, rest, is_raw, text);
    add(joined, make_constant(place, std::move(text)));
  }
  return joined->children.size() == 1 && (*joined)[0].form == Form::constant ? joined->children[0] : joined;
}

void Parser::formatted(Node* joined, std::string_view& rest, bool is_raw, bool is_spec) {
  std::string text;
  const auto end_text = [&] {
    if (!text.empty()) add(joined, make_constant(joined->place, std::exchange(text, {})));
  };
  while (!rest.empty() && (!is_spec || rest[0] != '}')) {
    if (!is_spec && (rest.starts_with("{{") || rest.starts_with("}}"))) {
      text += rest[0];
      rest.remove_prefix(2);
    } else if (rest[0] == '}') {
      fail_at(place_of(program_.source, rest), "a single '}' in an f-string must be written '}}'");
    } else if (rest[0] == '{') {
      end_text();
      field(joined, rest, is_raw);
    } else {
      read_character(program_.source, rest, is_raw, text);
    }
  }
  end_text();
}

void Parser::field(Node* joined, std::string_view& rest, bool is_raw) {
  const Nesting nesting(*this);
  const Place place = place_of(program_.source, rest);
  const auto skip = [&](char c) {
    const bool is_there = rest.starts_with(c);
    rest.remove_prefix(is_there);
    return is_there;
  };
  skip('{');
  const std::string_view whole = rest;
  const std::string_view written = rest.substr(0, length_of_field_value(rest));
  rest.remove_prefix(written.size());

  std::vector<Token> outer = std::move(tokens_);
  const std::size_t outer_next = next_;
  read_from(tokenise_expression(program_.source, written));
  Node* value = whole_expression();
  tokens_ = std::move(outer);
  next_ = outer_next;

  std::string_view conversion;
  if (skip('=')) {
    while (skip(' ')) continue;
    add(joined, make_constant(place, std::string(whole.substr(0, whole.size() - rest.size()))));
    if (rest.starts_with('}')) conversion = "r";
  }
  if (skip('!')) {
    conversion = rest.substr(0, 1);
    if (!skip('r') && !skip('s')) fail_at(place_of(program_.source, rest), "a conversion is !r or !s");
  }
  Node* spec = make(Form::joined, place);
  if (skip(':')) formatted(spec, rest, is_raw, true);
  if (!skip('}')) fail_at(place, "this '{' is never closed");
  add(joined, make_named(Form::field, value->place, conversion, {value, spec}));
}

}  // namespace weft::text
