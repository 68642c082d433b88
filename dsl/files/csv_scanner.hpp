// Splits the text of a CSV file into rows and fields.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

namespace weft::files {

struct Field {
  enum class Quotes : std::uint8_t { absent, closed, unclosed };

  /// Without its padding and its outer quotes. Inner ones are still doubled.
  std::string_view text;
  Quotes quotes = Quotes::absent;
};

/// A place in the text, and cheap to copy. Lines end in LF, CRLF or CR. A space as the delimiter means a run of them.
class Scanner {
 public:
  /// `text` ends in LF, which stops every loop here. `skipped` holds the numbers of lines to pass over, in order.
  Scanner(std::string_view text, char delimiter, std::span<const std::int64_t> skipped = {})
      : at_(text.data()), end_(text.data() + text.size()), skipped_(skipped), delimiter_(delimiter) {}

  std::int64_t line() const { return line_; }
  char delimiter() const { return delimiter_; }
  std::string_view rest() const { return {at_, end_}; }
  bool in_row() const { return in_row_; }
  /// The comment that `start_row` last passed over, if that was on the line above.
  std::string_view comment() const { return comment_; }

  /// Passes over skipped lines and comments. False at the end of the text.
  bool start_row() {
    comment_ = {};
    while (at_ != end_) {
      while (!skipped_.empty() && skipped_.front() < line_) skipped_ = skipped_.subspan(1);
      const bool skipped = !skipped_.empty() && skipped_.front() == line_;
      if (!skipped && (*at_ != '#' || !is_comment())) return in_row_ = true;
      const char* start = at_;
      pass_line_end(std::find_if(at_, end_, ends_line));
      comment_ = skipped ? std::string_view() : std::string_view(start, at_);
    }
    return false;
  }

  /// Where the next field starts.
  const char* field_start() {
    while (*at_ == ' ' || is_padding(*at_)) ++at_;
    return at_;
  }

  /// Moves on to the following field, if the next one can end at `stop`.
  bool finish_field_at(const char* stop) {
    if (*stop == delimiter_) {
      at_ = stop + 1;
      if (delimiter_ == ' ' && ends_line(*field_start())) pass_line_end(at_);
      return true;
    }
    if (!ends_line(*stop)) return false;
    pass_line_end(stop);
    return true;
  }

  bool finish_padded_field_at(const char* stop) {
    while (is_padding(*stop)) ++stop;
    return finish_field_at(stop);
  }

  Field next_field() {
    if (*field_start() == '"') return quoted_field();
    return {trim(take_to_delimiter(at_))};
  }

 private:
  static bool ends_line(char letter) { return letter == '\n' || letter == '\r'; }
  bool is_padding(char letter) const { return (letter == ' ' || letter == '\t') && letter != delimiter_; }

  /// Of a line that starts with `#`. Cells such as #N/A and #ff8000 start no comment, and nor does the ######## that a
  /// spreadsheet shows for what does not fit.
  bool is_comment() const {
    if (delimiter_ == ' ') return !rest().starts_with("#N/A");
    const char next = rest()[rest().find_first_not_of('#')];
    return next != delimiter_ && (at_[1] == '#' || next == ' ' || ends_line(next));
  }

  static std::string_view trim(std::string_view text) {
    while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
    while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
    return text;
  }

  void pass_line_end(const char* stop) {
    at_ = stop + (stop[0] == '\r' && stop[1] == '\n' ? 2 : 1);
    ++line_;
    in_row_ = false;
  }

  std::string_view take_to_delimiter(const char* start) {
    const char* stop = start;
    while (!finish_field_at(stop)) ++stop;
    return {start, stop};
  }

  Field quoted_field() {
    const char* open = at_;
    const char* close = open + 1;
    std::int64_t lines = 0;
    for (; close != end_ && (close[0] != '"' || close[1] == '"'); close += *close == '"' ? 2 : 1) {
      lines += close[0] == '\n' || (close[0] == '\r' && close[1] != '\n');
    }
    if (close == end_) {
      pass_line_end(end_ - 1);
      return {{open, end_}, Field::Quotes::unclosed};
    }
    line_ += lines;
    const std::string_view after = trim(take_to_delimiter(close + 1));
    if (after.empty()) return {trim({open + 1, close}), Field::Quotes::closed};
    // On one line this is text that starts with a quotation. Over several, a stray quote has swallowed rows.
    return {{open, after.data() + after.size()}, lines == 0 ? Field::Quotes::absent : Field::Quotes::unclosed};
  }

  const char* at_;
  const char* end_;
  std::span<const std::int64_t> skipped_;
  std::string_view comment_;
  std::int64_t line_ = 1;
  char delimiter_;
  bool in_row_ = false;
};

}  // namespace weft::files
