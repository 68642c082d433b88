// Making a sparse matrix, checking it, and taking it apart.
#include <weft/sparse.hpp>

#include <algorithm>

#include "dsl/derivative.hpp"
#include "dsl/recording.hpp"
#include "dsl/sparse_pattern.hpp"

namespace weft {
namespace {

using namespace detail;

constexpr Operation operation = "Csr";

void check_extents(const Shape& shape) {
  if (shape.size() != 2) fail("Csr: a sparse matrix has two axes, not shape {}", shape);
  for (const std::int64_t extent : shape) check_shape(operation, {extent});
}

/// A vector of `count` integers, on the same device as `values`.
void check_integers(std::string_view name, const Tensor& array, std::int64_t count, const Tensor& values) {
  if (values.ndim() != 1) fail("Csr: the values are a vector, not of shape {}", values.shape());
  if (!ir::is_integer(array.dtype())) fail("Csr: the {} must be integers, not {}", name, array.dtype());
  if (array.shape() != Shape{count}) fail("Csr: there must be {} {}, not shape {}", count, name, array.shape());
  std::optional<Device> device = values.device();
  join_devices(operation, device, array.device());
}

void check_offsets(const std::vector<std::int64_t>& offsets, std::int64_t count) {
  if (offsets.front() != 0) fail("Csr: row 0 starts at offset {}, not at 0", offsets.front());
  for (std::size_t row = 0; row + 1 < offsets.size(); ++row) {
    const auto [begin, end] = std::pair(offsets[row], offsets[row + 1]);
    if (end < begin) fail("Csr: row {} ends at offset {}, before it starts at {}", row, end, begin);
    if (end > count) fail("Csr: row {} ends at offset {}, past the {} values", row, end, count);
  }
  if (offsets.back() == count) return;
  if (offsets.size() == 1) fail("Csr: a matrix with no rows cannot have {} values", count);
  fail("Csr: row {}, the last, ends at offset {}, short of the {} values", offsets.size() - 2, offsets.back(), count);
}

/// The position of the first index that is not from 0 up to `extent`.
std::optional<std::int64_t> first_outside(const Tensor& indices, std::int64_t extent) {
  const Expr is_outside = (indices < 0) | (indices >= extent);
  if (indices.size() == 0 || !any(is_outside).item<bool>()) return {};
  return argmax(is_outside).item<std::int64_t>();
}

std::string element(const Tensor& integers, std::int64_t position) {
  const Tensor one = integers(position);
  return ir::is_signed(one.dtype()) ? std::to_string(one.item<std::int64_t>())
                                    : std::to_string(one.item<std::uint64_t>());
}

}  // namespace

Csr::Csr(const Tensor& values, const Tensor& indices, const Tensor& offsets, const Shape& shape) : values_(values) {
  Tracing::forbid(operation);
  check_extents(shape);
  check_integers("indices", indices, values.size(), values);
  check_integers("offsets", offsets, shape[0] + 1, values);
  const std::vector<std::int64_t> starts = offsets.to_vector<std::int64_t>();
  check_offsets(starts, values.size());
  if (const std::optional<std::int64_t> bad = first_outside(indices, shape[1])) {
    fail("Csr: row {} has a value in column {}, which shape {} lacks",
         std::ranges::upper_bound(starts, *bad) - starts.begin() - 1, element(indices, *bad), shape);
  }
  pattern_ = std::make_shared<Pattern>(shape, indices.astype(Pattern::index_type(shape, values.size())), starts);
}

Csr::Csr(const Expr& dense) {
  Tracing::forbid(operation);
  check_extents(dense.shape());
  require_constant(operation, dense);
  const Expr source = term_of(dense).kind == ir::NodeKind::input ? dense : Expr(eval(dense));
  const std::vector<Tensor> places = nonzero(source);
  *this = Csr(take(source, places[0] * dense.shape(1) + places[1]), places[1],
              cumulative_sum(count_nonzero(source, 1), 0, Initial::include), dense.shape());
}

Csr Csr::from_coordinates(const Tensor& values, const Tensor& rows, const Tensor& columns, const Shape& shape) {
  Tracing::forbid(operation);
  check_extents(shape);
  check_integers("rows", rows, values.size(), values);
  check_integers("columns", columns, values.size(), values);
  if (const std::optional<std::int64_t> bad = first_outside(rows, shape[0]))
    fail("Csr: value {} is in row {}, which shape {} lacks", *bad, element(rows, *bad), shape);
  const Tensor order = argsort(rows);
  const Tensor offsets = searchsorted(astype(take(rows, order), i64), arange(shape[0] + 1, i64, values.device()));
  return {take(values, order), take(columns, order), offsets, shape};
}

const Tensor& Csr::stored() const {
  if (!pattern_) fail("Csr: this handle is empty; it has never been assigned, or was moved from");
  return values_;
}

const Pattern& Csr::pattern() const {
  stored();
  return is_transposed_ ? *pattern_->transposed().pattern : *pattern_;
}

Shape Csr::shape() const {
  return is_transposed_ && pattern_ ? Shape{pattern_->shape[1], pattern_->shape[0]} : pattern().shape;
}

std::int64_t Csr::shape(int axis) const { return shape()[check_axis("shape", axis, shape())]; }

Expr Csr::values() const {
  Expr in_order = stand_in_ ? *stand_in_ : Expr(stored());
  if (!is_transposed_ || nnz() == 0) return in_order;
  return gather(in_order, SparseAccess::read(*this, pattern_->transposed().order), 0);
}

Tensor Csr::indices() const { return pattern().indices; }
Tensor Csr::offsets() const { return pattern().offsets; }

Csr Csr::T() const {
  Csr view = *this;
  view.is_transposed_ = !is_transposed_;
  return view;
}

Csr Csr::with_values(const Tensor& values) const {
  Tracing::forbid("with_values");
  if (values.shape() != stored().shape()) fail("with_values: needs {} values, not shape {}", nnz(), values.shape());
  std::optional<Device> both = device();
  join_devices("with_values", both, values.device());
  Csr result;
  result.values_ = values;
  result.pattern_ = is_transposed_ ? pattern_->transposed().pattern : pattern_;
  return result;
}

Csr Csr::to(const Device& device) const {
  if (device == this->device()) return *this;
  Tracing::forbid("to");
  Csr moved = *this;
  moved.values_ = values_.to(device);
  moved.pattern_ =
      std::make_shared<Pattern>(pattern_->shape, pattern_->indices.to(device), download(pattern_->offsets));
  return moved;
}

Expr Csr::to_dense() const {
  if (is_transposed_) return T().to_dense().T();
  const Shape extents = shape();
  check_shape("to_dense", extents);
  const Expr ends = SparseAccess::read(*this, offsets()(slice(1, none)));
  const Expr rows = searchsorted(ends, arange(nnz(), ends.dtype()), Side::right);
  const Expr places = rows * extents[1] + SparseAccess::read(*this, indices());
  return scatter_add(full({ir::size_of(extents)}, false, dtype(), device()), places, values()).reshape(extents);
}

std::int64_t SparseAccess::identity(const Csr& matrix) {
  return 2 * matrix.pattern_->identity + (matrix.is_transposed_ ? 1 : 0);
}

Csr SparseAccess::traced(Csr matrix, const Expr& stand_in) {
  matrix.stand_in_ = std::make_shared<Expr>(stand_in);
  return matrix;
}

Expr SparseAccess::read(const Csr& matrix, const Tensor& array) {
  if (!matrix.stand_in_) return array;
  std::optional<Parameter> parameter = term_of(real(*matrix.stand_in_)).parameter;
  parameter->is_pattern = true;
  return input(Access::array(array), parameter);
}

}  // namespace weft
