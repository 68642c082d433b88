// Dividing long rows, and transposing a pattern. Both are done once, on the host.
#include "dsl/sparse_pattern.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>

#include "dsl/term.hpp"
#include "jit/heuristics.hpp"

namespace weft::detail {
namespace {

using Integers = std::vector<std::int64_t>;

/// With the dtype and the device of `like`.
Tensor upload(const Integers& values, const Tensor& like) {
  if (like.dtype() == i64) return asarray(values, like.device());
  return asarray(std::vector<std::int32_t>(values.begin(), values.end()), like.device());
}

Tensor read_only(const Tensor& x) {
  const Array& array = array_of(x);
  return Access::tensor(
      ArrayRef(new Array(array.storage, array.data, array.dtype, array.shape, array.strides, array.device, true)));
}

struct Ranges {
  Integers begins;
  Integers ends;

  std::int64_t size() const { return std::ssize(begins); }
  void add(std::int64_t begin, std::int64_t end) {
    begins.push_back(begin);
    ends.push_back(end);
  }
  std::int64_t mean_length() const {
    const std::int64_t total =
        std::transform_reduce(ends.begin(), ends.end(), begins.begin(), std::int64_t{0}, std::plus(), std::minus());
    return ir::divide_up(total, std::max<std::int64_t>(size(), 1));
  }
};

/// Gives the pieces, at least one for each range, and leaves in place of each range that of its pieces.
Ranges divide(Ranges& ranges, std::int64_t longest) {
  Ranges pieces;
  for (std::int64_t each = 0; each < ranges.size(); ++each) {
    const std::int64_t begin = std::exchange(ranges.begins[each], pieces.size());
    const std::int64_t end = ranges.ends[each];
    for (std::int64_t at = begin; at < end || at == begin; at += longest) pieces.add(at, std::min(at + longest, end));
    ranges.ends[each] = pieces.size();
  }
  return pieces;
}

std::int64_t next_identity() {
  static std::atomic<std::int64_t> patterns = 0;
  return patterns++;
}

}  // namespace

Integers download(const Tensor& integers) {
  const Tensor host = integers.to(cpu());
  const auto widen = [&](const auto* first) { return Integers(first, first + host.size()); };
  const std::byte* data = array_of(host).data;
  return host.dtype() == i64 ? widen(reinterpret_cast<const std::int64_t*>(data))
                             : widen(reinterpret_cast<const std::int32_t*>(data));
}

DType Pattern::index_type(const Shape& shape, std::int64_t count) {
  return std::in_range<std::int32_t>(std::max({shape[0], shape[1], count}) + 1) ? i32 : i64;
}

Pattern::Pattern(const Shape& extents, const Tensor& columns, const Integers& starts)
    : identity(next_identity()),
      shape(extents),
      indices(read_only(columns)),
      offsets(read_only(upload(starts, columns))) {
  const std::int64_t rows = shape[0];
  const std::int64_t longest = compiler::heuristics::longest_segment(starts.back() / std::max<std::int64_t>(rows, 1));
  Ranges direct{{starts.begin(), starts.end() - 1}, {starts.begin() + 1, starts.end()}};
  Ranges divided{{0}, {0}};
  Integers places(rows);
  for (std::int64_t row = 0; row < rows; ++row) {
    if (starts[row + 1] - starts[row] <= longest) continue;
    places[row] = divided.size();
    divided.add(starts[row], std::exchange(direct.ends[row], starts[row]));
  }
  short_rows = {offsets(slice(0, rows)), offsets(slice(1, rows + 1)), direct.mean_length()};
  if (divided.size() == 1) return;

  short_rows.ends = upload(direct.ends, indices);
  long_rows = {{}, upload(places, indices)};
  for (std::int64_t sums = 0; sums != divided.size();) {
    const Ranges pieces = divide(divided, long_rows->stages.empty() ? longest : compiler::heuristics::max_segment);
    long_rows->stages.push_back({upload(pieces.begins, indices), upload(pieces.ends, indices), pieces.mean_length()});
    sums = pieces.size();
  }
}

// A counting sort, which keeps the places of a column in the order of their rows.
const Pattern::Transposed& Pattern::transposed() const {
  return transposed_.get([&]() -> Transposed {
    const Integers columns = download(indices);
    const Integers row_starts = download(offsets);
    Integers starts(shape[1] + 1);
    for (const std::int64_t column : columns) ++starts[column + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());

    Integers next = starts;
    Integers rows(columns.size());
    Integers order(columns.size());
    for (std::int64_t row = 0; row < shape[0]; ++row) {
      for (std::int64_t from = row_starts[row]; from < row_starts[row + 1]; ++from) {
        const std::int64_t to = next[columns[from]]++;
        rows[to] = row;
        order[to] = from;
      }
    }
    return {std::make_shared<Pattern>(Shape{shape[1], shape[0]}, upload(rows, indices), starts),
            upload(order, indices)};
  });
}

}  // namespace weft::detail
