// Reads a table of numbers from a CSV file.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

struct Table {
  std::size_t rows = 0;
  std::size_t columns = 0;
  /// Row-major, and all finite.
  std::vector<float> values;
  /// For each row, its label's place among the distinct labels. Empty if the file has none.
  std::vector<int> labels;
  int distinct_labels = 0;
};

/// Fields are split by commas, semicolons or tabs, and may be quoted or padded. Empty rows are skipped, and so is a
/// first row of names. If `labelled`, the last column is a label, which may be any text. Throws a `std::runtime_error`
/// that names the line and the cause.
Table read_csv(const std::string& path, bool labelled);
