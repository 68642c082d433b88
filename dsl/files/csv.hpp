// What reading a CSV file gives.
#pragma once

#include "dsl/files/file.hpp"

namespace weft {

struct Table::Contents {
  /// Why a column cannot be used.
  struct Fault {
    enum class Cause : std::uint8_t { text, other_mark, unknown_mark };

    std::int64_t line = 0;
    std::string cell;
    Cause cause = Cause::text;
    bool in_first_row = false;
  };

  std::string path;
  Tensor matrix;
  std::vector<std::string> names;
  /// For each column, the first.
  std::vector<std::unique_ptr<Fault>> faults;
};

namespace files {

Table read_csv(InputFile& file, const std::string& path, const LoadOptions& options);

/// Refuses a delimiter that could be part of a number or end a line, and a decimal mark that is neither of the two.
void check_marks(std::optional<char> delimiter, std::optional<char> decimal);

}  // namespace files
}  // namespace weft
