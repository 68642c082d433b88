// Reading and writing NumPy's .npy and .npz files, and CSV. docs/files.md has the rules.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <weft/tensor.hpp>

namespace weft {

struct LoadOptions {
  Device device = cpu();
  /// The most memory that one array, or the text of one table, may take. By default, half of the machine's.
  std::optional<std::uint64_t> max_bytes{};

  // For CSV. What is not given is told from the file.
  std::optional<char> delimiter{};
  /// A point or a comma.
  std::optional<char> decimal{};
  /// Whether the table starts with a row of names.
  std::optional<bool> header{};
  /// Lines to leave out, counted from 1 as in error messages.
  std::vector<std::int64_t> skip_lines{};
};

/// An open `.npz` file. Each array is read when it is asked for. Copies share the file, and any thread may use them.
class WEFT_API Archive {
 public:
  class Reader;
  explicit Archive(std::shared_ptr<Reader> reader) : reader_(std::move(reader)) {}

  /// In the file's order.
  const std::vector<std::string>& names() const;
  Tensor operator[](std::string_view name) const;

 private:
  std::shared_ptr<Reader> reader_;
};

/// A CSV file as an `f64` matrix, with NaN for blank cells. Its tensors are views of that matrix. Asking for one that
/// takes in a column with a cell that is not a number throws, with the line and the column of the first such cell.
class WEFT_API Table {
 public:
  struct Contents;
  explicit Table(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}

  /// Rows and columns.
  const Shape& shape() const;
  /// One for each column, or none if the file has no header.
  const std::vector<std::string>& names() const;
  /// Whether every cell is a number or blank: of the table, or of one column. A negative one counts from the end.
  bool is_numeric() const;
  bool is_numeric(std::int64_t column) const;
  /// The number of the column with this name, or else of the only one that differs from it just in case.
  std::int64_t find(std::string_view name) const;

  Tensor matrix() const;
  /// The matrix with no check, in which each cell that is not a number is NaN.
  Tensor coerced() const;
  /// A column, as a vector.
  Tensor operator[](std::string_view name) const;
  /// Subscripts as for a `Tensor`: `table(all, slice(1, none))` leaves out a first column of text.
  template <std::convertible_to<Index>... Indices>
  Tensor operator()(const Indices&... indices) const {
    return index(std::array<Index, sizeof...(Indices)>{indices...});
  }
  Tensor index(std::span<const Index> indices) const;

 private:
  std::shared_ptr<const Contents> contents_;
};

/// Tells the format from the first bytes of the file, which may be a pipe.
WEFT_API std::variant<Tensor, Archive, Table> load_any(const std::string& path, const LoadOptions& options = {});
/// The array of a `.npy` file, or the matrix of a CSV file.
WEFT_API Tensor load(const std::string& path, const LoadOptions& options = {});
WEFT_API Archive load_npz(const std::string& path, const LoadOptions& options = {});
WEFT_API Table load_csv(const std::string& path, const LoadOptions& options = {});

// Each of these writes a new file beside `path`, and renames it once it is whole and on the disk.

/// In the format that the extension names: `.npy`, `.npz` (as `arr_0`), `.csv`, `.tsv` or `.png`.
WEFT_API void save(const std::string& path, const Expr& x);

struct NamedArray {
  std::string name;
  Expr value;
};
enum class Compression : bool { stored, deflated };
WEFT_API void savez(const std::string& path, const std::vector<NamedArray>& arrays, Compression compression = {});

struct CsvStyle {
  /// One for each column, or none for no header.
  std::vector<std::string> names{};
  char delimiter = ',';
  char decimal = '.';
};
/// A matrix, or a vector as one column, with the fewest digits that identify each value in its dtype.
WEFT_API void save_csv(const std::string& path, const Expr& x, const CsvStyle& style = {});

}  // namespace weft
