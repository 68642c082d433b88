// The lexer.
#include "dsl/text/lexer.hpp"

#include <algorithm>
#include <array>

namespace weft::text {
namespace {

using namespace std::string_view_literals;
using Kind = Token::Kind;

constexpr std::array keyword_list{
    "False"sv, "None"sv,     "True"sv,  "and"sv,    "as"sv,   "assert"sv, "async"sv,  "await"sv,    "break"sv,
    "class"sv, "continue"sv, "def"sv,   "del"sv,    "elif"sv, "else"sv,   "except"sv, "finally"sv,  "for"sv,
    "from"sv,  "global"sv,   "if"sv,    "import"sv, "in"sv,   "is"sv,     "lambda"sv, "nonlocal"sv, "not"sv,
    "or"sv,    "pass"sv,     "raise"sv, "return"sv, "try"sv,  "while"sv,  "with"sv,   "yield"sv};

/// The longer ones first.
constexpr std::array long_symbols{"**="sv, "//="sv, ">>="sv, "<<="sv, "..."sv, "**"sv, "//"sv, ">>"sv,
                                  "<<"sv,  "<="sv,  ">="sv,  "=="sv,  "!="sv,  "+="sv, "-="sv, "*="sv,
                                  "/="sv,  "%="sv,  "&="sv,  "|="sv,  "^="sv,  "@="sv, "->"sv, ":="sv};
constexpr std::string_view short_symbols = "+-*/%@&|^~<>()[]{},:;.=";
constexpr std::string_view openers = "([{", closers = ")]}";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_quote(char c) { return c == '"' || c == '\''; }
bool is_triple_quote(std::string_view text) { return text.starts_with("'''") || text.starts_with(R"(""")"); }

/// Of the character at `text[0]` if it can be part of a name, and otherwise 0. Beyond ASCII, those are the letters that
/// take two bytes: Latin, Greek and Cyrillic. That leaves out the dashes, quotes and spaces of pasted text.
std::size_t length_of_letter(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  if (first < 0x80) return is_digit(text[0]) || first == '_' || ((first | 0x20) >= 'a' && (first | 0x20) <= 'z');
  const bool is_letter = first >= 0xc3 && first <= 0xd3 && !text.starts_with("×") && !text.starts_with("÷");
  return is_letter && text.size() > 1 && !starts_character(text[1]) ? 2 : 0;
}

std::size_t length_of_word(std::string_view text) {
  std::size_t length = 0;
  while (length < text.size() && length_of_letter(text.substr(length)) != 0) {
    length += length_of_letter(text.substr(length));
  }
  return length;
}

/// With whatever letters follow, so that `2x` is reported as one bad number.
std::size_t length_of_number(std::string_view text) {
  const bool is_hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  std::size_t length = length_of_word(text);
  if (text.substr(length).starts_with('.')) length += 1 + length_of_word(text.substr(length + 1));
  const bool has_signed_exponent = !is_hexadecimal && (text[length - 1] | 0x20) == 'e' && length < text.size() &&
                                   (text[length] == '+' || text[length] == '-');
  return has_signed_exponent ? length + 1 + length_of_word(text.substr(length + 1)) : length;
}

class Lexer {
 public:
  Lexer(const Source& source, std::string_view text, bool has_lines)
      : source_(source), rest_(text), has_lines_(has_lines) {}

  std::vector<Token> run() && {
    if (has_lines_) start_line();
    while (!rest_.empty()) {
      if (!read_next()) return std::move(tokens_);
    }
    if (!brackets_.empty()) {
      tokens_.push_back({Kind::unfinished, brackets_.back()});
      return std::move(tokens_);
    }
    if (has_lines_) end_line();
    for (std::size_t level = 1; level < indents_.size(); ++level) take(Kind::dedent, 0);
    take(Kind::end, 0);
    return std::move(tokens_);
  }

 private:
  [[noreturn]] void refuse(std::string_view message) const { fail_at(place_of(source_, rest_), message); }
  void skip(std::size_t length) { rest_.remove_prefix(std::min(length, rest_.size())); }

  /// Gives whether there is more to read.
  bool take(Kind kind, std::size_t length) {
    tokens_.push_back({kind, rest_.substr(0, length)});
    skip(length);
    return kind != Kind::unfinished;
  }

  bool read_next() {
    const char first = rest_[0];
    if (first == ' ' || first == '\t' || first == '\f') {
      skip(1);
    } else if (first == '#') {
      skip(rest_.find('\n'));
    } else if (first == '\n') {
      const bool is_break = has_lines_ && brackets_.empty();
      if (is_break) end_line();
      skip(1);
      if (is_break) start_line();
    } else if (rest_ == "\\" || rest_ == "\\\n") {
      return take(Kind::unfinished, 1);
    } else if (rest_.starts_with("\\\n")) {
      skip(2);
    } else if (is_digit(first) || (first == '.' && rest_.size() > 1 && is_digit(rest_[1]))) {
      take(Kind::number, length_of_number(rest_));
    } else if (const std::size_t length = length_of_word(rest_); length <= 2 && is_string_after(length)) {
      return read_string(length);
    } else if (length != 0) {
      take(is_name(rest_.substr(0, length)) ? Kind::name : Kind::symbol, length);
    } else {
      read_symbol();
    }
    return true;
  }

  bool is_string_after(std::size_t prefix) const {
    return prefix < rest_.size() && is_quote(rest_[prefix]) && rest_.find_first_not_of("rRfFbBuU") == prefix;
  }

  bool read_string(std::size_t prefix) {
    const std::size_t length = length_of_string(rest_.substr(prefix), rest_.find_first_of("fF'\"") < prefix);
    if (length != 0) return take(Kind::string, prefix + length);
    if (!is_triple_quote(rest_.substr(prefix))) refuse("this string is never closed");
    return take(Kind::unfinished, prefix + 3);
  }

  void read_symbol() {
    for (const std::string_view symbol : long_symbols) {
      if (rest_.starts_with(symbol)) return static_cast<void>(take(Kind::symbol, symbol.size()));
    }
    if (short_symbols.find(rest_[0]) == std::string_view::npos) refuse_character();
    if (openers.find(rest_[0]) != std::string_view::npos) {
      if (brackets_.size() == max_nesting) refuse(fmt::format("brackets are nested more than {} deep", max_nesting));
      brackets_.push_back(rest_.substr(0, 1));
    } else if (const std::size_t kind = closers.find(rest_[0]); kind != std::string_view::npos) {
      if (brackets_.empty()) refuse(fmt::format("this '{}' closes nothing", rest_[0]));
      if (brackets_.back()[0] != openers[kind]) {
        refuse(fmt::format("'{}' does not close the '{}' before it", rest_[0], brackets_.back()));
      }
      brackets_.pop_back();
    }
    take(Kind::symbol, 1);
  }

  [[noreturn]] void refuse_character() const {
    const auto first = static_cast<unsigned char>(rest_[0]);
    const auto length = std::find_if(rest_.begin() + 1, rest_.end(), starts_character) - rest_.begin();
    if (first < ' ' || first == 0x7f || (first >= 0x80 && (length == 1 || length > 4))) {
      refuse(fmt::format("unexpected byte {:#04x}; a script is UTF-8 text", first));
    }
    refuse(fmt::format("unexpected character '{}'", rest_.substr(0, length)));
  }

  void end_line() {
    if (!tokens_.empty() && tokens_.back().kind != Kind::newline) take(Kind::newline, 0);
  }

  void start_line() {
    const std::string_view indent = rest_.substr(0, rest_.find_first_not_of(" \t"));
    skip(indent.size());
    if (rest_.empty() || rest_[0] == '\n' || rest_[0] == '#') return;
    if (!indent.starts_with(indents_.back()) && !indents_.back().starts_with(indent)) {
      refuse("the indentation mixes tabs and spaces");
    }
    if (indent.size() > indents_.back().size()) {
      indents_.push_back(indent);
      take(Kind::indent, 0);
    }
    for (; indent.size() < indents_.back().size(); indents_.pop_back()) take(Kind::dedent, 0);
    if (indent != indents_.back()) refuse("this indentation matches no outer block");
  }

  const Source& source_;
  std::string_view rest_;
  bool has_lines_;
  std::vector<Token> tokens_;
  std::vector<std::string_view> brackets_;
  std::vector<std::string_view> indents_{""};
};

}  // namespace

std::vector<Token> tokenise(const Source& source) { return Lexer(source, source.text, true).run(); }

std::vector<Token> tokenise_expression(const Source& source, std::string_view part) {
  return Lexer(source, part, false).run();
}

std::size_t length_of_string(std::string_view text, bool is_formatted) {
  const std::string_view quotes = text.substr(0, is_triple_quote(text) ? 3 : 1);
  int open_fields = 0;
  for (std::size_t at = quotes.size(); at < text.size(); ++at) {
    const std::string_view rest = text.substr(at);
    // A field may hold strings of its own, in any quotes.
    if (const std::size_t inner = open_fields > 0 && is_quote(rest[0]) ? length_of_string(rest) : 0) {
      at += inner - 1;
    } else if (rest.starts_with(quotes)) {
      return at + quotes.size();
    } else if (rest[0] == '\n' && quotes.size() == 1) {
      break;
    } else if ((rest[0] == '\\' && !rest.starts_with("\\{")) || (open_fields == 0 && rest.starts_with("{{"))) {
      ++at;
    } else if (is_formatted) {
      open_fields += rest[0] == '{' ? 1 : rest[0] == '}' && open_fields > 0 ? -1 : 0;
    }
  }
  return 0;
}

std::span<const std::string_view> keywords() { return keyword_list; }

bool is_name(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && length_of_word(text) == text.size() &&
         !std::ranges::binary_search(keyword_list, text);
}

}  // namespace weft::text
