// The guesses, in order: the columns that hold numbers, the header, and the decimal mark. No row with a
// number in it is ever passed over, unless a header follows it.
#include "dsl/files/csv_layout.hpp"

#include <bitset>
#include <cmath>
#include <map>
#include <tuple>

#include "dsl/files/csv_sample.hpp"
#include "dsl/files/csv_text.hpp"

namespace weft::files {
namespace {

/// What the rows of values have in common.
class Profile {
 public:
  explicit Profile(Rows rows) {
    std::map<std::size_t, std::size_t> fields_in_rows_of;
    for (const Row& row : rows) fields_in_rows_of[row.fields] += row.fields;
    for (std::size_t most = 0; const auto& [width, fields] : fields_in_rows_of) {
      if (fields >= most) std::tie(width_, most) = std::pair(width, fields);
    }
    std::vector<int> numbers(Row::most_cells), words(Row::most_cells);
    for (const Row& row : rows) {
      if (row.numbers == 0 || row.fields < width_) continue;
      reach_ = std::max(reach_, row.reach);
      for (std::size_t i = 0; i < row.cells.size(); ++i) {
        numbers[i] += row.cells[i].is_number();
        words[i] += row.cells[i].is_word();
      }
    }
    for (std::size_t i = 0; i < Row::most_cells; ++i) {
      if (numbers[i] > 0 && numbers[i] >= words[i]) numeric_.push_back(i);
    }
  }

  /// The first column of numbers in which this row has a name.
  std::optional<std::size_t> stray_name(const Row& row) const {
    for (const std::size_t i : numeric_) {
      if (i < row.cells.size() && row.cells[i].is_name()) return i;
    }
    return {};
  }

  /// Rather than a note such as `Year,2024`, which starts with a word and fills few of the columns.
  bool surely_has_values(const Row& row) const {
    if (row.numbers == 0) return false;
    const auto first = std::ranges::find_if(row.cells, [](const Cell& cell) { return !cell.text.empty(); });
    return !first->is_word() || (row.fields >= width_ && 2 * row.reach > width_ && !stray_name(row));
  }

  /// Of `rows.front()`.
  bool could_be_title(Rows rows) const {
    const Row& row = rows.front();
    return rows.size() > 1 && row.numbers == 0 && row.words > 0 &&
           (row.fields < width_ || stray_name(row) || rows[1].after_gap);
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
      // A name such as Na reads as a value, so every cell counts.
      const bool has_names = row.words > 0 && row.filled > (row.fields < width_ || width_ > 2);
      if (row.numbers > 0 || !has_names || (set_apart && (row.fields < width_ || row.reach < reach_))) continue;
      if (numeric_.empty() && row.fields >= width_) return i;
      const std::pair score(row.reach <= width_, row.filled);
      if (!stray_name(row) || (header && (gap ? score < best : score <= best))) continue;
      std::tie(header, best, gap) = std::tuple(i, score, false);
    }
    return header;
  }

 private:
  std::size_t width_ = 0, reach_ = 0;
  std::vector<std::size_t> numeric_;
};

/// Whether the numbers of the first row look like names, and those below do not: they count columns, as pandas does
/// from 0, or rise or fall like years or wavelengths.
bool counts_columns(Rows table) {
  const Row &row = table[0], &next = table[1];
  const auto is_year = [](const Cell& cell) {
    return cell.is_digits() && std::abs(*cell.readings.point - 2000) <= 100;
  };
  std::vector<double> counts;
  bool years = true, above_fractions = true;
  for (std::size_t i = 0; i < std::min(row.cells.size(), next.cells.size()); ++i) {
    const Cell& cell = row.cells[i];
    if (!cell.is_number()) continue;
    if (!cell.is_digits()) return false;
    years &= is_year(cell) && !is_year(next.cells[i]);
    above_fractions &= !next.cells[i].is_digits();
    counts.push_back(*cell.readings.point);
  }
  if (counts.empty()) return false;
  const bool has_corner = row.cells.front().text.empty();
  const bool from_zero = counts.front() == 0 && row.words == 0;
  if (counts.size() == 1)
    return row.fields == 2 && (has_corner ? from_zero : years && above_fractions && row.words > 0);

  const double step = counts[1] - counts[0];
  bool even = true;
  for (std::size_t i = 1; i < counts.size(); ++i) {
    if ((counts[i] - counts[i - 1]) * step <= 0) return false;
    even &= counts[i] - counts[i - 1] == step;
  }
  if (years || (has_corner && next.cells.front().is_word())) return true;
  if (even && from_zero && step == 1) return has_corner || above_fractions;
  // A few rows typed by hand often start with 1,2,3.
  const auto has_fractions = [&](const Row& below) {
    return std::ranges::count_if(below.cells, &Cell::is_digits) <= 1 + std::ssize(counts) / 4;
  };
  return even && above_fractions && counts.size() > 2 && table.size() > 4 &&
         std::ranges::all_of(table.subspan(1), has_fractions);
}

/// R and `save` put each name in quotes, even one that is a number, and never a value.
bool quotes_numbers(const Row& row, const Row& next) {
  const auto has_idle_quotes = [&](const Cell& cell) {
    return cell.quoted && (!cell.is_number() || cell.text.find(row.start.delimiter()) == std::string_view::npos);
  };
  const auto is_bare_number = [](const Cell& cell) { return !cell.quoted && cell.is_number(); };
  return row.numbers > 0 && std::ranges::all_of(row.cells, has_idle_quotes) &&
         std::ranges::any_of(next.cells, is_bare_number);
}

/// For the first row of a table in which no row is just names.
bool is_header_of_numbers(Rows table, const Profile& profile) {
  const Row& row = table.front();
  if (table.size() > 1 && quotes_numbers(row, table[1])) return true;
  const std::optional<std::size_t> word = profile.stray_name(row);
  const bool counts = table.size() > 1 && counts_columns(table);
  // Below a blank corner, pandas writes the rows' labels, or counts them too.
  const auto labels = [&](std::size_t i) {
    return i >= table.size() || table[i].cells.front().is_word() ||
           table[i].cells.front().text == std::to_string(i - 1);
  };
  if (counts && (word || (row.cells.front().text.empty() && labels(1) && labels(2) && labels(3)))) return true;
  if (counts) {
    fail("line {} could be values, or a header of years or other numbers; set header to say which", row.start.line());
  }
  if (word) {
    fail("line {}, column {}: {} is not a number, though its row has numbers; set header to say whether it is one",
         row.start.line(), *word + 1, quote(row.cells[*word].text));
  }
  return false;
}

/// Rows like `1,5` with no header are two columns, unless a lone name is above them, or they are written as no two
/// numbers would be: `0,05` and `1.234,50`.
void refuse_split_numbers(Rows above, Rows table) {
  const auto is_one_number = [](const Row& row) {
    return row.fields > 1 && row.numbers == row.fields &&
           Readings({row.cells.front().text.begin(), row.cells.back().text.end()}).is_number();
  };
  const auto is_odd = [](const Row& row) {
    const Cell& second = row.cells[1];
    return second.text.size() > 1 && second.is_digits() &&
           (second.text.front() == '0' || (second.text.size() == 2 && row.cells[0].readings.is_ambiguous()));
  };
  if (table.front().start.delimiter() != ',' || !std::ranges::all_of(table, is_one_number)) return;
  if ((!above.empty() && above.back().fields == 1) || std::ranges::any_of(table, is_odd)) {
    fail(
        "the commas in line {} could set apart columns, or be part of one number; set delimiter to a comma, or to a "
        "semicolon",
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
    names[i] = as_utf8(names[i]);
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

Notation find_notation(Rows rows, char delimiter) {
  int points = 0, commas = 0;
  bool unclear_commas = false;
  std::bitset<Row::most_cells> unclear_points, round_thousands, integers;
  for (const Row& row : rows) {
    for (std::size_t i = 0; const Cell& cell : row.cells) {
      const bool has_comma = cell.text.find(',') != std::string_view::npos;
      points += cell.readings.mark() == '.';
      commas += cell.readings.mark() == ',';
      unclear_commas |= cell.readings.is_ambiguous() && has_comma;
      if (cell.readings.is_ambiguous() && !has_comma) unclear_points.set(i);
      if (cell.readings.is_ambiguous() && cell.text.ends_with('0')) round_thousands.set(i);
      if (cell.is_number() && cell.text.find_first_of(".,") == std::string_view::npos) integers.set(i);
      ++i;
    }
  }
  // Commas and spaces are the custom where a point is the decimal mark, and semicolons where a comma is. What goes
  // against the custom is more often a list such as "1,2", or a month such as 10.2024.
  const bool custom_is_point = delimiter == ',' || delimiter == ' ', custom_is_comma = delimiter == ';';
  if (points + commas == 0) {
    // What writes 1.230 for a fraction would write 987.000, and not 987. With tabs, even 1.234 is in doubt.
    const bool like_thousands = (integers & (custom_is_point ? round_thousands : unclear_points)).any();
    return {.trusts_point =
                !unclear_commas && !like_thousands && !custom_is_comma && (custom_is_point || unclear_points.any())};
  }
  const bool point = custom_is_point ? points > 0 : custom_is_comma ? commas == 0 : points >= commas;
  return {.decimal = point ? '.' : ',', .contested = points > 0 && (commas > 0 || custom_is_comma)};
}

}  // namespace

Layout find_layout(std::string_view text, const LoadOptions& options) {
  const std::vector<Row> rows = sample_rows(text, options);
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
    if (!has_header && !options.delimiter && !options.decimal) {
      refuse_split_numbers(Rows(rows).first(rows.size() - table.size()), table);
    }
  }

  const Row& first = table.front();
  Layout layout{first.start};
  layout.width = std::max(first.reach, std::ranges::min(table, {}, &Row::fields).fields);
  if (has_header) {
    layout.names = read_names(first.start, layout.width);
    if (lacks_corner(table)) {
      layout.names.emplace(layout.names.begin());
      ++layout.width;
    }
    while (layout.body.in_row()) layout.body.next_field();
  } else if (!options.header) {
    layout.names = names_in_comment(first, layout.width);
  }
  layout.notation =
      options.decimal ? Notation{options.decimal} : find_notation(table.subspan(has_header), first.start.delimiter());
  return layout;
}

}  // namespace weft::files
