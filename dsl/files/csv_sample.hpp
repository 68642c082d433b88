// The first rows of a CSV file, from which its layout is told.
#pragma once

#include "dsl/files/csv_cell.hpp"
#include "dsl/files/csv_scanner.hpp"
#include "dsl/files/file.hpp"

namespace weft::files {

struct Cell {
  explicit Cell(const Field& field)
      : text(field.text), quoted(field.quotes == Field::Quotes::closed), readings(field.text) {}

  bool is_number() const { return readings.is_number(); }
  bool is_digits() const { return is_number() && text.find_first_not_of("0123456789") == std::string_view::npos; }
  bool is_word() const { return !is_number() && !read_symbol(text); }
  /// A word that does not just stand where a value is lacking.
  bool is_name() const { return is_word() && !is_placeholder(text); }

  std::string_view text;
  bool quoted;
  Readings readings;
};

struct Row {
  static constexpr std::size_t most_cells = 256;

  Scanner start;
  bool after_gap = false;
  /// The first `most_cells`.
  std::vector<Cell> cells{};
  std::size_t fields = 0;
  /// The fields up to the last that is not blank.
  std::size_t reach = 0;
  std::size_t filled = 0, numbers = 0, words = 0;
};
using Rows = std::span<const Row>;

/// Of a scanner that has started a row.
Row read_row(Scanner& scanner);

/// The first rows that are not blank, split by the delimiter of the options, or else by the likeliest.
std::vector<Row> sample_rows(std::string_view text, const LoadOptions& options);

/// Whether the first row lacks a field for the rows' labels, which R's write.table leaves out.
bool lacks_corner(Rows table);

}  // namespace weft::files
