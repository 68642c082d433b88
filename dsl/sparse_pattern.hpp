// Where a sparse matrix has values, and how its rows are divided so that no thread gets a very long one.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <weft/tensor.hpp>

#include "ir/fork.hpp"

namespace weft::detail {

/// Ranges of terms, each of which has a sum. None is long.
struct Segments {
  Tensor begins;
  Tensor ends;
  std::int64_t mean_length = 0;
};

/// A long row is summed in segments, then those sums are, and so on until it has one.
struct LongRows {
  std::vector<Segments> stages;
  /// For every row, its segment in the last stage. The short rows share an empty one.
  Tensor places;
};

/// It never changes, and its arrays are all on one device.
class Pattern {
 public:
  /// The same places by columns, and for each of them its position in the order by rows.
  struct Transposed {
    std::shared_ptr<const Pattern> pattern;
    Tensor order;
  };

  /// `columns` has been checked, has `index_type`, and belongs to the pattern alone.
  Pattern(const Shape& extents, const Tensor& columns, const std::vector<std::int64_t>& starts);

  static DType index_type(const Shape& shape, std::int64_t count);

  /// Made at the first call, on the host.
  const Transposed& transposed() const;

  std::int64_t identity;
  Shape shape;
  Tensor indices;
  Tensor offsets;
  /// One for each row, and empty for a long one.
  Segments short_rows;
  std::optional<LongRows> long_rows;

 private:
  mutable Lazy<Transposed> transposed_;
};

/// A vector of `i32` or `i64` on the host. Unlike `to_vector`, it may be called while a function is traced.
std::vector<std::int64_t> download(const Tensor& integers);

}  // namespace weft::detail
