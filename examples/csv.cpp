// A small, strict CSV reader: what it cannot read with certainty, it refuses.
#include "csv.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <fstream>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string_view>
#include <system_error>

namespace {

using Fields = std::vector<std::string_view>;

std::string_view trim(std::string_view text, std::string_view padding) {
  text.remove_prefix(std::min(text.find_first_not_of(padding), text.size()));
  return text.substr(0, text.find_last_not_of(padding) + 1);
}

/// Splits at each `separator` that is not in quotes. Spreadsheets pad rows with empty fields, so those at the end go.
Fields split(std::string_view line, char separator) {
  Fields fields;
  bool quoted = false;
  for (std::size_t start = 0, end = 0; end <= line.size(); ++end) {
    if (end < line.size() && line[end] == '"') quoted = !quoted;
    if (end < line.size() && (quoted || line[end] != separator)) continue;
    fields.push_back(trim(line.substr(start, end - start), " \t\r\""));
    start = end + 1;
  }
  if (quoted) throw std::runtime_error("a quote is not closed on this line");
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return fields;
}

/// Commas come last, because files that use another separator may have them in names.
char separator_of(std::string_view line) {
  for (const char separator : {';', '\t'}) {
    if (split(line, separator).size() > 1) return separator;
  }
  return ',';
}

std::optional<double> parse_number(std::string_view field) {
  if (field.starts_with('+')) field.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), number);
  if (error == std::errc::invalid_argument || end != field.data() + field.size()) return {};
  return error == std::errc() ? number : std::numeric_limits<double>::quiet_NaN();
}

float parse_value(std::string_view field, std::size_t column) {
  const std::optional<double> number = parse_number(field);
  if (number && std::abs(*number) <= std::numeric_limits<float>::max()) return static_cast<float>(*number);
  if (field.empty()) throw std::runtime_error(fmt::format("column {} is empty", column));
  const bool has_comma = field.find(',') != std::string_view::npos;
  throw std::runtime_error(fmt::format("column {} holds '{:.40}', which is not a {}", column, field,
                                       number      ? "finite 32-bit float"
                                       : has_comma ? "number: write a decimal point, and no thousands separator"
                                                   : "number"));
}

/// Names, rather than numbers that are mistyped or missing.
bool is_header(std::span<const std::string_view> fields) {
  const auto is_name = [](std::string_view field) { return field.find_first_not_of("0123456789+-.,eE") != field.npos; };
  const auto is_number = [](std::string_view field) { return parse_number(field).has_value(); };
  return std::ranges::any_of(fields, is_name) && std::ranges::none_of(fields, is_number);
}

class Reader {
 public:
  explicit Reader(bool labelled) : labelled_(labelled) {}

  void read_line(std::string_view line) {
    if (line.find('\0') != std::string_view::npos) throw std::runtime_error("this is not UTF-8 text: save it as such");
    if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
    if (trim(line, " \t\r,;\"").empty()) return;
    if (trim(line, "\r").find('\r') != std::string_view::npos) {
      throw std::runtime_error("lines end in a lone CR: save the file with LF or CRLF");
    }
    const bool first = separator_ == 0;
    if (first) separator_ = separator_of(line);
    const Fields fields = split(line, separator_);
    if (first) {
      table_.columns = fields.size() - labelled_;
      if (table_.columns == 0) {
        throw std::runtime_error(
            "found only one field: remove any title, and separate fields by commas, semicolons or tabs");
      }
      if (is_header(std::span(fields).first(table_.columns))) return check_names(fields);
    }
    add_row(fields);
  }

  Table finish() && { return std::move(table_); }

 private:
  /// pandas and R write row numbers under an empty name, and those would outweigh every real column.
  static void check_names(const Fields& names) {
    if (names.front().empty()) throw std::runtime_error("column 1 has no name: remove it if it holds row numbers");
  }

  void add_row(const Fields& fields) {
    if (const std::size_t expected = table_.columns + labelled_; fields.size() != expected) {
      throw std::runtime_error(fmt::format("found {} fields, but the first row has {}", fields.size(), expected));
    }
    for (std::size_t i = 0; i < table_.columns; ++i) table_.values.push_back(parse_value(fields[i], i + 1));
    if (labelled_) add_label(fields.back());
    ++table_.rows;
  }

  void add_label(std::string_view field) {
    const std::optional<double> number = parse_number(field);  // 7 and 7.0 are one label
    const std::string name = number ? fmt::format("{}", *number) : std::string(field);
    table_.labels.push_back(label_places_.try_emplace(name, table_.distinct_labels).first->second);
    table_.distinct_labels = static_cast<int>(label_places_.size());
  }

  bool labelled_;
  char separator_ = 0;
  std::map<std::string, int> label_places_;
  Table table_;
};

}  // namespace

Table read_csv(const std::string& path, bool labelled) {
  std::ifstream file(path);
  Reader reader(labelled);
  std::string line;
  for (std::size_t number = 1; std::getline(file, line); ++number) {
    try {
      reader.read_line(line);
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("{}, line {}: {}", path, number, error.what()));
    }
  }
  if (!file.eof()) throw std::system_error(errno, std::generic_category(), path);
  Table table = std::move(reader).finish();
  if (table.rows == 0) throw std::runtime_error(fmt::format("{} has no rows of numbers", path));
  return table;
}
