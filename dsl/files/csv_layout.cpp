// The guesses, in order: the delimiter, the columns that hold numbers, the header, and the decimal mark. No row with a
// number in it is ever passed over, unless a header follows it.
#include "dsl/files/csv_layout.hpp"

#include <cmath>
#include <map>
#include <tuple>

#include "dsl/files/csv_cell.hpp"

namespace weft::files {
namespace {

// The sample is of so many rows, or of fewer if they are long, and of the first cells of each.
constexpr std::size_t most_rows = 200, least_rows = 4, most_bytes = 1 << 16, most_cells = 256;

struct Cell {
  explicit Cell(std::string_view field) : text(field), readings(field) {}
  bool is_number() const { return readings.is_number(); }
  bool is_word() const { return !is_number() && !read_symbol(text); }
  bool is_digits() const { return is_number() && text.find_first_not_of("0123456789") == std::string_view::npos; }

  std::string_view text;
  Readings readings;
};

/// One that is not blank.
struct Row {
  Scanner start;
  bool after_gap = false;
  std::vector<Cell> cells{};
  std::size_t fields = 0;
  /// The fields up to the last that is not blank.
  std::size_t reach = 0;
  std::size_t numbers = 0, words = 0;
};
using Rows = std::span<const Row>;

Row read_row(Scanner& scanner) {
  Row row{scanner};
  while (scanner.in_row()) {
    const Field field = scanner.next_field();
    ++row.fields;
    if (!field.text.empty() || (field.quotes == Field::Quotes::closed && row.fields == 1 && !scanner.in_row())) {
      row.reach = row.fields;
    }
    if (row.fields > most_cells) continue;
    const Cell& cell = row.cells.emplace_back(field.text);
    row.numbers += cell.is_number();
    row.words += cell.is_word();
  }
  return row;
}

std::vector<Row> sample(Scanner scanner) {
  std::vector<Row> rows;
  std::size_t bytes = 0;
  for (bool gap = false; rows.size() < (bytes < most_bytes ? most_rows : least_rows) && scanner.start_row();) {
    Row row = read_row(scanner);
    row.after_gap = std::exchange(gap, row.reach == 0);
    if (gap) continue;
    bytes += row.start.rest().size() - scanner.rest().size();
    rows.push_back(std::move(row));
  }
  return rows;
}

/// The delimiter that splits most rows, and of those the one that leaves the most text in numbers: `1,5;2,5` is two.
std::vector<Row> sample_by_best_delimiter(std::string_view text, const LoadOptions& options) {
  std::vector<Row> best;
  std::tuple<bool, std::size_t, std::size_t> best_score;
  for (const char delimiter : {',', ';', '\t', '|'}) {
    // With a decimal comma, even one column is better read as if semicolons split it.
    const bool trusted = delimiter == ';' && options.decimal == ',';
    if (delimiter != ',' && !trusted && text.find(delimiter) == std::string_view::npos) continue;
    std::vector<Row> rows = sample({text, delimiter, options.skip_lines});
    std::size_t split = 0, digits = 0;
    for (const Row& row : rows) {
      if (row.fields == 1 && !trusted) continue;
      ++split;
      for (const Cell& cell : row.cells) digits += cell.is_number() ? cell.text.size() : 0;
    }
    const std::tuple score(2 * split > rows.size(), digits, split);
    if (delimiter != ',' && score <= best_score) continue;
    best = std::move(rows);
    best_score = score;
  }
  return best;
}

/// Spaces are everywhere in text, so they count only as a last resort and between numbers, as numpy.savetxt puts them.
std::vector<Row> sample_by_any_delimiter(std::string_view text, const LoadOptions& options) {
  std::vector<Row> rows = sample_by_best_delimiter(text, options);
  if (rows.empty() || rows.back().fields > 1) return rows;
  std::vector<Row> spaced = sample({text, ' ', options.skip_lines});
  const auto later_half = [](Rows all) { return all.subspan(all.size() / 2); };
  const auto is_split = [](const Row& row) { return row.fields > 1 && row.words == 0; };
  if (spaced.empty() || !std::ranges::all_of(later_half(spaced), is_split)) return rows;
  if (!std::ranges::all_of(later_half(rows), &Row::numbers)) return spaced;
  fail("the spaces in line {} could set apart columns or thousands; set delimiter to a space, or to a semicolon",
       rows.back().start.line());
}

/// What the rows of values have in common.
class Profile {
 public:
  explicit Profile(Rows rows) {
    std::map<std::size_t, std::size_t> fields_in_rows_of;
    for (const Row& row : rows) fields_in_rows_of[row.fields] += row.fields;
    for (std::size_t most = 0; const auto& [width, fields] : fields_in_rows_of) {
      if (fields >= most) std::tie(width_, most) = std::pair(width, fields);
    }
    std::vector<int> numbers(most_cells), words(most_cells);
    for (const Row& row : rows) {
      if (row.numbers == 0 || row.fields < width_) continue;
      for (std::size_t i = 0; i < row.cells.size(); ++i) {
        numbers[i] += row.cells[i].is_number();
        words[i] += row.cells[i].is_word();
      }
    }
    for (std::size_t i = 0; i < most_cells; ++i) {
      if (numbers[i] > 0 && numbers[i] >= words[i]) numeric_.push_back(i);
    }
  }

  std::size_t width() const { return width_; }

  /// The first column of numbers in which this row has a word.
  std::optional<std::size_t> stray_word(const Row& row) const {
    for (const std::size_t i : numeric_) {
      if (i < row.cells.size() && row.cells[i].is_word()) return i;
    }
    return {};
  }

  /// Rather than a note such as `Year,2024`, which starts with a word and fills few of the columns.
  bool surely_has_values(const Row& row) const {
    if (row.numbers == 0) return false;
    const auto first = std::ranges::find_if(row.cells, [](const Cell& cell) { return !cell.text.empty(); });
    return !first->is_word() || (row.fields >= width_ && 2 * row.reach > width_ && !stray_word(row));
  }

  /// Of `rows.front()`.
  bool could_be_title(Rows rows) const {
    const Row& row = rows.front();
    return rows.size() > 1 && row.numbers == 0 && row.words > 0 &&
           (row.fields < width_ || stray_word(row) || rows[1].after_gap);
  }

  /// The row above the values that has the most names. Of equals it is the first after the last gap, since a title has
  /// a gap below it, and a row of units has not.
  std::optional<std::size_t> find_header(Rows rows) const {
    std::optional<std::size_t> header;
    std::pair<bool, std::size_t> best;
    bool gap = false;
    for (std::size_t i = 0; i < rows.size() && !surely_has_values(rows[i]); ++i) {
      const Row& row = rows[i];
      gap |= row.after_gap;
      const bool set_apart = i + 1 < rows.size() && rows[i + 1].after_gap;
      const bool has_names = row.fields >= width_ ? row.words > (width_ > 2) : row.words > 1 && !set_apart;
      if (row.numbers > 0 || !has_names) continue;
      if (numeric_.empty() && row.fields >= width_) return i;
      const std::pair score(row.reach <= width_, row.words);
      if (!stray_word(row) || (header && (gap ? score < best : score <= best))) continue;
      std::tie(header, best, gap) = std::tuple(i, score, false);
    }
    return header;
  }

 private:
  std::size_t width_ = 0;
  std::vector<std::size_t> numeric_;
};

/// Whether the numbers of `row` count columns, as pandas does from 0, or years; and those of the next row do not.
bool counts_columns(const Row& row, const Row& next) {
  const auto is_year = [](const Cell& cell) {
    return cell.is_digits() && std::abs(*cell.readings.point - 2000) <= 100;
  };
  std::vector<double> counts;
  bool years = true, indices = true;
  const bool has_corner = row.cells.front().text.empty();
  for (std::size_t i = 0; i < std::min(row.cells.size(), next.cells.size()); ++i) {
    const Cell& cell = row.cells[i];
    if (!cell.is_number()) continue;
    if (!cell.is_digits()) return false;
    years &= is_year(cell) && !is_year(next.cells[i]);
    indices &= *cell.readings.point == static_cast<double>(counts.size()) && (has_corner || !next.cells[i].is_digits());
    counts.push_back(*cell.readings.point);
  }
  if (counts.size() < 2) return has_corner && indices && row.fields == 2 && counts.size() == 1;
  const double step = counts[1] - counts[0];
  for (std::size_t i = 1; i < counts.size(); ++i) years &= step != 0 && counts[i] - counts[i - 1] == step;
  return (years && std::abs(step) <= 10) || (indices && row.words == 0);
}

/// For the first row of a table in which no row is just names.
bool is_header_of_numbers(Rows table, const Profile& profile) {
  const Row& row = table.front();
  const std::optional<std::size_t> word = profile.stray_word(row);
  const bool counts = table.size() > 1 && counts_columns(row, table[1]);
  // Below a blank corner, pandas writes the rows' labels, or counts them too.
  const auto labels = [&](std::size_t i) {
    return i >= table.size() || table[i].cells.front().is_word() ||
           table[i].cells.front().text == std::to_string(i - 1);
  };
  if (counts && (word || (row.cells.front().text.empty() && labels(1) && labels(2) && labels(3)))) return true;
  if (counts) {
    fail("line {} could be values, or a header that counts years or columns; set header to say which",
         row.start.line());
  }
  if (word) {
    fail("line {}, column {}: {} is not a number, though its row has numbers; set header to say whether it is one",
         row.start.line(), *word + 1, quote(row.cells[*word].text));
  }
  return false;
}

/// `price` above `1,5` is a title above two columns, or the header of one.
void refuse_lone_decimal_commas(const Row& above, Rows table) {
  const auto is_pair = [](const Row& row) { return row.fields == 2 && row.numbers == 2 && row.cells[1].is_digits(); };
  if (above.fields == 1 && table.front().start.delimiter() == ',' && std::ranges::all_of(table, is_pair)) {
    fail("line {} could be two columns, or one with a decimal comma; set delimiter or decimal to say which",
         table.front().start.line());
  }
}

std::vector<std::string> read_names(Scanner scanner, std::size_t width) {
  std::vector<std::string> names(width);
  for (std::size_t i = 0; i < width && scanner.in_row(); ++i) {
    const auto [text, quotes] = scanner.next_field();
    if (quotes == Field::Quotes::unclosed) fail("the header has a quote that is not closed: {}", quote(text));
    for (std::size_t at = 0; at < text.size(); at += quotes == Field::Quotes::closed && text[at] == '"' ? 2 : 1) {
      names[i] += text[at];
    }
  }
  return names;
}

/// numpy.savetxt writes its header as a comment.
std::vector<std::string> names_in_comment(const Row& first, std::size_t width) {
  if (first.start.comment().empty() || width < 2) return {};
  const std::string line = std::string(first.start.comment().substr(1)) + '\n';
  Scanner scanner(line, first.start.delimiter());
  if (!scanner.start_row() || line.find('"') != std::string::npos) return {};
  const Row row = read_row(scanner);
  return row.reach == width && row.numbers == 0 ? read_names(row.start, width) : std::vector<std::string>();
}

std::optional<char> commoner_mark(Rows rows) {
  int points = 0, commas = 0;
  for (const Row& row : rows) {
    for (const Cell& cell : row.cells) {
      if (const std::optional<char> mark = cell.readings.mark()) ++(mark == '.' ? points : commas);
    }
  }
  if (points + commas == 0) return {};
  // Between commas, "1,2" is more often a list than a number, so any point outweighs it.
  return points >= commas || (points > 0 && rows.front().start.delimiter() == ',') ? '.' : ',';
}

}  // namespace

Layout find_layout(std::string_view text, const LoadOptions& options) {
  const std::vector<Row> rows = options.delimiter ? sample({text, *options.delimiter, options.skip_lines})
                                                  : sample_by_any_delimiter(text, options);
  if (rows.empty()) fail("the file has no rows");
  const Profile profile(rows);

  // From the header, if there is one.
  Rows table = rows;
  bool has_header = false;
  if (options.header != false) {
    const std::optional<std::size_t> header = profile.find_header(rows);
    table = table.subspan(header.value_or(0));
    while (!header && profile.could_be_title(table)) table = table.subspan(1);
    has_header = header || options.header || is_header_of_numbers(table, profile);
    if (!has_header && !options.delimiter && table.size() < rows.size()) {
      refuse_lone_decimal_commas(rows[rows.size() - table.size() - 1], table);
    }
  }

  const Row& first = table.front();
  Layout layout{first.start};
  layout.width = std::max(first.reach, std::ranges::min(table, {}, &Row::fields).fields);
  if (has_header) {
    layout.names = read_names(first.start, layout.width);
    while (layout.body.in_row()) layout.body.next_field();
  } else if (!options.header) {
    layout.names = names_in_comment(first, layout.width);
  }
  layout.decimal = options.decimal ? options.decimal : commoner_mark(table.subspan(has_header));
  return layout;
}

}  // namespace weft::files
