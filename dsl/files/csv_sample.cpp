// Finds the delimiter, by splitting the first rows with each in turn.
#include "dsl/files/csv_sample.hpp"

#include <tuple>

namespace weft::files {
namespace {

// The sample is of so many rows, or of fewer if they are long.
constexpr std::size_t most_rows = 200, least_rows = 4, most_bytes = 1 << 16;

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

/// Whether the rows are equally wide from a row of names down to the last, which has numbers.
bool has_names_above_numbers(Rows rows) {
  if (rows.empty() || rows.back().numbers == 0) return false;
  const auto is_badly_split = [](const Cell& cell) {
    return !cell.quoted && cell.text.find_first_of(";\t|") != std::string_view::npos;
  };
  const auto is_names = [&](const Row& row) {
    return row.numbers == 0 && row.words > 1 && std::ranges::none_of(row.cells, is_badly_split);
  };
  std::size_t top = rows.size();
  while (top > 0 && rows[top - 1].fields == rows.back().fields) --top;
  return std::ranges::any_of(rows.subspan(top), is_names) ||
         (top > 0 && is_names(rows[top - 1]) && lacks_corner(rows.subspan(top - 1)));
}

/// Of the delimiters that split most rows, one that gives a header, and then the one that leaves the most text in
/// numbers: `1,5;2,5` is two.
std::vector<Row> sample_by_best_delimiter(std::string_view text, const LoadOptions& options) {
  std::vector<Row> best;
  std::tuple<bool, bool, std::size_t, std::size_t> best_score;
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
    const std::tuple score(2 * split > rows.size(), has_names_above_numbers(rows), digits, split);
    if (delimiter != ',' && score <= best_score) continue;
    best = std::move(rows);
    best_score = score;
  }
  return best;
}

/// Spaces are everywhere in text, so they count only as a last resort: between numbers, as numpy.savetxt puts them,
/// or below a header that they split alike.
std::vector<Row> sample_by_any_delimiter(std::string_view text, const LoadOptions& options) {
  std::vector<Row> rows = sample_by_best_delimiter(text, options);
  if (rows.empty() || rows.back().fields > 1) return rows;
  std::vector<Row> spaced = sample({text, ' ', options.skip_lines});
  const auto later_half = [](Rows all) { return all.subspan(all.size() / 2); };
  const auto is_split = [](const Row& row) { return row.fields > 1 && row.words == 0; };
  if (has_names_above_numbers(spaced)) return spaced;
  if (spaced.empty() || !std::ranges::all_of(later_half(spaced), is_split)) return rows;
  if (!std::ranges::all_of(later_half(rows), &Row::numbers)) return spaced;
  fail("the spaces in line {} could set apart columns or thousands; set delimiter to a space, or to a semicolon",
       rows.back().start.line());
}

}  // namespace

Row read_row(Scanner& scanner) {
  Row row{scanner};
  while (scanner.in_row()) {
    const Field field = scanner.next_field();
    ++row.fields;
    if (!field.text.empty() || (field.quotes == Field::Quotes::closed && row.fields == 1 && !scanner.in_row())) {
      row.reach = row.fields;
    }
    if (row.fields > Row::most_cells) continue;
    const Cell& cell = row.cells.emplace_back(field);
    row.filled += !cell.text.empty();
    row.numbers += cell.is_number();
    row.words += cell.is_word();
  }
  return row;
}

std::vector<Row> sample_rows(std::string_view text, const LoadOptions& options) {
  return options.delimiter ? sample({text, *options.delimiter, options.skip_lines})
                           : sample_by_any_delimiter(text, options);
}

bool lacks_corner(Rows table) {
  const Row& header = table.front();
  const Rows body = table.subspan(1);
  // A comma or a space that is loose in a cell makes a field too many as well.
  const bool needs_quotes = header.start.delimiter() == ',' || header.start.delimiter() == ' ';
  const auto has_label = [&](const Row& row) {
    const Cell& label = row.cells.front();
    return row.fields == header.fields + 1 && (label.quoted || !needs_quotes) && (label.is_word() || label.is_digits());
  };
  return std::ranges::all_of(body, has_label) &&
         std::ranges::any_of(body, [](const Row& row) { return row.reach == row.fields; });
}

}  // namespace weft::files
