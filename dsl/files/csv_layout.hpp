// Tells from the first rows of a CSV file how it is written, and where its table starts.
#pragma once

#include "dsl/files/csv_scanner.hpp"
#include "dsl/files/file.hpp"

namespace weft::files {

/// What the first rows show of how numbers are written. A cell such as `1,234` needs it.
struct Notation {
  std::optional<char> decimal{};
  /// There are signs of the other mark too, so neither is taken for a thousands separator in such a cell.
  bool contested = false;
  /// While no cell has shown the mark, `1.234` is a fraction.
  bool trusts_point = false;
};

struct Layout {
  /// At the first row of values.
  Scanner body;
  /// Every row has at least this many fields, and nothing in any others.
  std::size_t width = 0;
  /// One for each column, or none.
  std::vector<std::string> names{};
  Notation notation{};
};

/// Throws where the file could be read in two ways. The layout refers to `text` and to `options.skip_lines`, which
/// must be in order.
Layout find_layout(std::string_view text, const LoadOptions& options);

}  // namespace weft::files
