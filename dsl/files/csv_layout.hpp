// Tells from the first rows of a CSV file how it is written, and where its table starts.
#pragma once

#include "dsl/files/csv_scanner.hpp"
#include "dsl/files/file.hpp"

namespace weft::files {

struct Layout {
  /// At the first row of values.
  Scanner body;
  /// Every row has at least this many fields, and nothing in any others.
  std::size_t width = 0;
  /// One for each column, or none.
  std::vector<std::string> names{};
  /// Unless the first rows do not show it.
  std::optional<char> decimal{};
};

/// Throws where the file could be read in two ways. The layout refers to `text` and to `options.skip_lines`, which
/// must be in order.
Layout find_layout(std::string_view text, const LoadOptions& options);

}  // namespace weft::files
