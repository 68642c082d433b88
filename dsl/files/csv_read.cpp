// Reads the rows of a CSV file into a matrix, in one pass over its text.
#include <cmath>
#include <limits>

#include <weft/factories.hpp>

#include "dsl/files/csv.hpp"
#include "dsl/files/csv_layout.hpp"
#include "dsl/files/csv_sample.hpp"
#include "dsl/files/csv_text.hpp"

namespace weft::files {
namespace {

using Fault = Table::Contents::Fault;

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

/// With one to spare for a row that proves blank or short. A whole row has a delimiter or a line end for each column,
/// so no shape of file can ask for more than about 16 times its own size.
std::size_t most_rows(std::string_view text, std::size_t width) {
  constexpr std::size_t block = 128;  // a fixed count, which the compiler turns into vectors
  const auto ends_line = [&](std::size_t i) {
    return int{text[i] == '\n'} | (int{text[i] == '\r'} & int{text[i + 1] != '\n'});
  };
  std::size_t lines = 1, at = 0;
  for (; at + block < text.size(); at += block) {
    std::uint8_t count = 0;
    for (std::size_t i = 0; i < block; ++i) count += ends_line(at + i);
    lines += count;
  }
  for (; at + 1 < text.size(); ++at) lines += ends_line(at);
  return std::min(lines, text.size() / width) + 1;
}

/// Reads up to `most` cells of one or two digits, each with a delimiter after it. Files of those have the most cells
/// for their size, and this is twice as fast on them as the general way. It would only slow a file of fractions.
std::size_t read_small_integers(Scanner& scanner, double* cells, std::size_t most) {
  const char delimiter = scanner.delimiter();
  const char* at = scanner.rest().data();
  std::size_t count = 0;
  for (; count < most; ++count) {
    const unsigned first = at[0] - '0', second = at[1] - '0', has_two = second < 10;
    if (first >= 10 || at[1 + has_two] != delimiter) break;
    cells[count] = static_cast<int>(first + has_two * (9 * first + second));
    at += 2 + has_two;
  }
  if (count != 0) scanner.finish_field_at(at - 1);
  return count;
}

/// Whether the rest of the text is a few notes, such as a table's source: rows that have no number, and no cell past
/// the first or too few fields.
bool has_only_notes(Scanner scanner, std::size_t width) {
  constexpr std::size_t most_bytes = 1 << 14;
  if (width == 1 || scanner.rest().size() > most_bytes) return false;
  while (scanner.start_row()) {
    const Row row = read_row(scanner);
    if (row.words != row.filled || (row.reach > 1 && row.fields >= width)) return false;
    if (row.reach > 0 && row.cells.front().text.starts_with('"')) return false;  // an open quote may hide rows
  }
  return true;
}

/// Whether the first cell that is not blank starts with a word for a total. `Summer` does not.
bool is_called_total(Scanner scanner) {
  std::string label;
  for (scanner.start_row(); scanner.in_row() && label.empty();) label = lower_case(scanner.next_field().text);
  constexpr std::array words{"total",  "totals",      "grand total",    "sum",      "somme", "summe",
                             "gesamt", "gesamtsumme", "gesamtergebnis", "insgesamt"};
  return std::ranges::any_of(words, [&](std::string_view word) {
    return label.starts_with(word) &&
           (label.size() == word.size() || label[word.size()] == ' ' || label[word.size()] == ':');
  });
}

class BodyReader {
 public:
  BodyReader(const Layout& layout, double* cells) : layout_(layout), cells_(cells) {
    if (layout.notation.decimal) settle(*layout.notation.decimal, layout.notation.contested);
  }

  /// Gives the number of rows.
  std::size_t read() {
    rows_ = 0;
    faults_ = std::vector<std::unique_ptr<Fault>>(layout_.width);
    Scanner scanner = layout_.body;
    std::string_view last_row;
    std::int64_t last_line = 0;
    for (bool met_gap = false; scanner.start_row();) {
      const std::string_view row = scanner.rest();
      const std::int64_t line = scanner.line();
      if (!read_values(scanner)) {
        // Only the first gap can end the table, since some files have one after every row.
        if (rows_ > 0 && !std::exchange(met_gap, true) && has_only_notes(scanner, layout_.width)) break;
        continue;
      }
      ++rows_;
      last_row = row;
      last_line = line;
      // At most once: a cell has shown what the ambiguous ones above it mean.
      if (decimal_ && std::exchange(met_ambiguity_, false)) return read();
    }
    if (rows_ > 2 && is_called_total({last_row, scanner.delimiter()}) && ends_in_sums()) {
      for (auto& fault : faults_) {
        if (fault && fault->line >= last_line) fault.reset();
      }
      --rows_;
    }
    return rows_;
  }

  /// The columns up to the last that has a cell which is not blank.
  std::size_t reach() const { return reach_; }
  std::vector<std::unique_ptr<Fault>> take_faults() { return std::move(faults_); }

 private:
  void settle(char decimal, bool contested) {
    decimal_ = decimal;
    contested_ = contested;
    quoted_marks_ = {decimal, contested ? std::nullopt : std::optional(decimal == '.' ? ',' : '.')};
    const auto bare = [&](std::optional<char> mark) { return mark == layout_.body.delimiter() ? std::nullopt : mark; };
    bare_marks_ = {bare(quoted_marks_.decimal), bare(quoted_marks_.thousands)};
  }

  /// False if it is blank.
  bool read_values(Scanner& scanner) {
    const std::size_t width = layout_.width;
    const std::int64_t first_line = scanner.line();
    double* row = cells_ + rows_ * width;
    std::size_t fields = 0, reach = 0;
    for (; scanner.in_row(); ++fields) {
      if (!decimal_ && fields < width) {
        if (const std::size_t count = read_small_integers(scanner, row + fields, width - fields))
          reach = fields += count;
        if (!scanner.in_row()) break;
      }
      if (fields < width && read_plain_number(scanner, row[fields])) {
        reach = fields + 1;
        continue;
      }
      if (fields < width && scanner.finish_field_at(scanner.field_start())) {
        row[fields] = nan;
        continue;
      }
      const std::int64_t line = scanner.line();
      const Field field = scanner.next_field();
      if (field.quotes == Field::Quotes::unclosed) {
        fail("line {}, column {}: a quote is not closed: {}", line, fields + 1, quote(field.text));
      }
      // A table of one column has only "" to tell a blank cell from a blank line.
      const bool marks_blank_cell = width == 1 && fields == 0 && field.quotes == Field::Quotes::closed;
      if (!field.text.empty() || marks_blank_cell) reach = fields + 1;
      if (fields < width) row[fields] = read_cell(field.text, line, faults_[fields]);
    }
    if (reach != 0 && (fields < width || reach > width)) refuse_row(first_line, fields < width ? fields : reach);
    reach_ = std::max(reach_, reach);
    return reach != 0;
  }

  /// The way that nearly all cells go: a number straight from the text, with no search for the end of its field.
  bool read_plain_number(Scanner& scanner, double& value) const {
    const char* start = scanner.field_start();
    const bool quoted = *start == '"';
    const NumberMarks marks = quoted ? quoted_marks_ : bare_marks_;
    const auto finish_at = [&](const char* stop) {
      return stop != nullptr && (!quoted || *stop++ == '"') && scanner.finish_padded_field_at(stop);
    };
    if (quoted) ++start;
    const char* stop = parse_short_number(start, marks, value);
    if (stop == start) return false;
    if (stop != nullptr && *stop != 'e' && *stop != 'E') return finish_at(stop);
    return marks.decimal && finish_at(parse_number(scanner.rest().substr(quoted), *marks.decimal, value));
  }

  double read_cell(std::string_view text, std::int64_t line, std::unique_ptr<Fault>& fault) {
    const auto refuse = [&](Fault::Cause cause) {
      if (!fault) fault = std::make_unique<Fault>(Fault{line, quote(text), cause, rows_ == 0});
      return nan;
    };
    if (const auto symbol = read_symbol(text)) return *symbol;
    if (decimal_) {
      if (const auto number = read_number(text, *decimal_)) {
        const bool doubtful =
            contested_ && text.find(*decimal_) == std::string_view::npos && Readings(text).is_ambiguous();
        return doubtful ? refuse(Fault::Cause::unknown_mark) : *number;
      }
      return fault ? nan : refuse(Readings(text).is_number() ? Fault::Cause::other_mark : Fault::Cause::text);
    }

    const Readings readings(text);
    if (!readings.is_number()) return refuse(Fault::Cause::text);
    if (!readings.is_ambiguous()) {
      if (const auto mark = readings.mark()) settle(*mark, mark == '.' && layout_.body.delimiter() == ';');
      return *(decimal_ == ',' ? readings.comma : readings.point);
    }
    if (layout_.notation.trusts_point && !met_ambiguity_ && text.find('.') != std::string_view::npos) {
      settle('.', /*contested=*/true);
      return *readings.point;
    }
    met_ambiguity_ = true;
    return refuse(Fault::Cause::unknown_mark);
  }

  [[noreturn]] void refuse_row(std::int64_t line, std::size_t fields) const {
    const bool commas = layout_.body.delimiter() == ',';
    std::string advice = commas && fields > layout_.width
                             ? "a cell with a comma in it needs quotes, or another delimiter"
                             : "if it is no part of the table, put it in skip_lines";
    if (commas && fields + layout_.width == 3 && layout_.names.size() < 2) {
      advice += "; if this is one column with decimal commas, set decimal";
    }
    fail("line {} has {} field{}, but the {} has {}; {}", line, fields, fields == 1 ? "" : "s",
         layout_.names.empty() ? "first row" : "header", layout_.width, advice);
  }

  bool ends_in_sums() const {
    const std::size_t width = layout_.width;
    const double* last = cells_ + (rows_ - 1) * width;
    std::vector<double> sums(width);
    for (const double* row = cells_; row != last; row += width) {
      for (std::size_t i = 0; i < width; ++i) sums[i] += std::isnan(row[i]) ? 0 : row[i];
    }
    // Spreadsheets round what they show, so the sum of the cells can miss their total by a little.
    std::size_t numbers = 0, totals = 0;
    for (std::size_t i = 0; i < width; ++i) {
      numbers += std::isfinite(last[i]) && last[i] != 0;
      totals += std::abs(sums[i] - last[i]) < 1e-3 * std::abs(last[i]);
    }
    return totals > 0 && 2 * totals >= numbers;
  }

  const Layout& layout_;
  double* cells_;
  std::optional<char> decimal_;
  bool contested_ = false;
  /// Those that `read_plain_number` may take.
  NumberMarks quoted_marks_, bare_marks_;
  bool met_ambiguity_ = false;
  std::size_t rows_ = 0, reach_ = 0;
  std::vector<std::unique_ptr<Fault>> faults_;
};

/// Drops the columns at the right that have neither a name nor anything in them, which a delimiter at the end of each
/// line makes. Gives the width that is left.
std::size_t drop_padding(const Layout& layout, double* cells, std::size_t rows, std::size_t reach) {
  const std::size_t width = layout.width;
  std::size_t kept = std::max<std::size_t>(layout.names.size(), 1);
  while (kept > 1 && layout.names[kept - 1].empty()) --kept;
  kept = std::max(kept, reach);
  for (std::size_t row = 1; row < rows && kept < width; ++row) {
    std::copy(cells + row * width, cells + row * width + kept, cells + row * kept);
  }
  return kept;
}

/// Excel takes the delimiter from a first line such as `sep=;`.
LoadOptions with_declared_delimiter(std::string_view text, LoadOptions options) {
  if (text.size() > 5 && text.starts_with("sep=") && (text[5] == '\r' || text[5] == '\n')) {
    options.delimiter = options.delimiter.value_or(text[4]);
    options.skip_lines.push_back(1);
  }
  std::ranges::sort(options.skip_lines);
  return options;
}

}  // namespace

void check_marks(std::optional<char> delimiter, std::optional<char> decimal) {
  if (delimiter && std::string_view(",;\t |:~^").find(*delimiter) == std::string_view::npos) {
    fail("the delimiter is a tab, a space or one of , ; | : ~ ^ and not {}", quote({&*delimiter, 1}));
  }
  if (decimal && decimal != '.' && decimal != ',') {
    fail("the decimal mark is a point or a comma, and not {}", quote({&*decimal, 1}));
  }
}

Table read_csv(InputFile& file, const std::string& path, const LoadOptions& options) {
  const Text text(file, options);
  const LoadOptions settings = with_declared_delimiter(text.view(), options);
  check_marks(settings.delimiter, settings.decimal);
  Layout layout = find_layout(text.view(), settings);
  // UTF-16 comes from spreadsheets, which write numbers as their locale shows them.
  if (text.was_utf16()) layout.notation.trusts_point = false;

  const std::size_t capacity = most_rows(layout.body.rest(), layout.width) * layout.width;
  check_size("the matrix", static_cast<double>(capacity * sizeof(double)), options);
  const Tensor cells = empty({capacity}, f64);
  BodyReader reader(layout, cells.data<double>());
  const std::size_t rows = reader.read();
  const std::size_t width = drop_padding(layout, cells.data<double>(), rows, reader.reach());

  if (!layout.names.empty()) layout.names.resize(width);
  const Tensor matrix = cells(slice(0, rows * width)).reshape({rows, width}).to(options.device);
  return Table(
      std::make_shared<Table::Contents>(Table::Contents{path, matrix, std::move(layout.names), reader.take_faults()}));
}

}  // namespace weft::files
