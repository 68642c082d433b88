// Sparse matrices, as SciPy spells them.
#include <weft/factories.hpp>
#include <weft/functions.hpp>
#include <weft/indexing.hpp>
#include <weft/sorting.hpp>
#include <weft/sparse.hpp>

#include "dsl/checks.hpp"
#include "dsl/text/builtins.hpp"
#include "dsl/text/operators.hpp"
#include "dsl/text/snapshot.hpp"

namespace weft::text {
namespace {

struct Sparse final : Object {
  /// SciPy's older type differs in that `*` is its matrix product, and that its sums keep two axes.
  enum class Dialect : bool { array, matrix };

  Sparse(Csr by_rows, Dialect spoken, bool flipped = false)
      : rows(std::move(by_rows)), dialect(spoken), is_transposed(flipped) {}

  std::string_view type_name() const override { return "csr_array"; }
  void add_to(Snapshot& snapshot) override { snapshot.keep_elements(rows.values()); }
  std::string repr(Machine& /*machine*/) override {
    return fmt::format("<sparse {} of {} with {} stored elements and shape {}>",
                       dialect == Dialect::array ? "array" : "matrix", numpy_name(rows.dtype()), rows.nnz(),
                       matrix().shape());
  }

  Value operate(Machine& machine, Operator op, const Value& a, const Value& b) override {
    const bool is_left = a.object() == this;
    const Value& other = is_left ? b : a;
    if (is_scalar(other) && (op == Operator::multiply || (op == Operator::divide && is_left))) {
      const Expr factor = to_formula(machine, other);
      return with_values(op == Operator::multiply ? rows.values() * factor : rows.values() / factor);
    }
    const bool is_product = op == Operator::matmul || (op == Operator::multiply && dialect == Dialect::matrix);
    if (!is_product || other.is<Sparse>()) {
      fail("a sparse matrix takes only @ with a dense array, and * or / by a number; for the rest, use toarray()");
    }
    const Expr dense = to_formula(machine, other);
    return machine.arrays.add(is_left ? matmul(matrix(), dense) : matmul(dense, matrix()));
  }

  Csr matrix() const { return is_transposed ? rows.T() : rows; }
  Value with_values(const Expr& values) const {
    return Value::make<Sparse>(rows.with_values(values), dialect, is_transposed);
  }

  /// As in SciPy, a transpose has the three arrays of the matrix that it came from.
  Csr rows;
  Dialect dialect;
  bool is_transposed;
};

Sparse& self(const Call& c) { return *c[0].as<Sparse>(); }

/// As SciPy builds it from coordinates: with each row in order, and the values in one place added up.
Csr canonical(const Tensor& values, const Tensor& rows, const Tensor& columns, const Shape& shape) {
  Csr checked = Csr::from_coordinates(values, rows, columns, shape);
  if (values.size() < 2 || shape[0] > INT64_MAX / shape[1]) return checked;
  const Expr places = astype(rows, i64) * shape[1] + astype(columns, i64);
  if (all(diff(places) > 0).item<bool>()) return checked;
  const Tensor order = argsort(places);
  const Tensor ordered = take(places, order);
  const Tensor is_first = pad(diff(ordered) != 0, {{1, 0}}, true);
  const Tensor distinct = masked_select(ordered, is_first);
  const Expr sums =
      scatter_add(full(distinct.shape(), 0, values.dtype()), cumulative_sum(is_first) - 1, take(values, order));
  return Csr::from_coordinates(sums, floor_divide(distinct, shape[1]), distinct % shape[1], shape);
}

/// From a dense or a sparse matrix, from `(values, (rows, columns))`, or from `(values, indices, offsets)`.
Csr matrix_from(const Call& c) {
  if (const auto* sparse = c[0].as<Sparse>()) return sparse->matrix().copy();
  if (c[0].type_name() != "tuple") return Csr(c.expr(0));
  const Values& parts = c[0].as<Sequence>()->items;
  const Values positions = parts.size() == 2 && !is_scalar(parts[1]) ? items_of(c.machine, parts[1])
                           : parts.size() == 3                       ? Values{parts[1], parts[2]}
                                                                     : Values();
  if (positions.size() != 2) {
    fail("{}: takes a matrix, (data, (rows, columns)) or (data, indices, indptr)", c.builtin.name);
  }
  const auto integers = [&](const Value& value) {
    return to_tensor(c.machine,
                     value.object() && value.object()->length() == 0 ? to_array(c.machine, value, i64) : value);
  };
  const Tensor values = to_tensor(c.machine, parts[0]);
  const Tensor first = integers(positions[0]);
  const Tensor second = integers(positions[1]);
  const auto extent = [&](const Tensor& indices) {
    if (indices.size() == 0) fail("{}: with no elements, the shape must be given", c.builtin.name);
    return std::min(max(indices).item<std::int64_t>(), detail::max_elements) + 1;
  };
  if (parts.size() == 2) {
    return canonical(values, first, second, c.has(1) ? c.dims(1) : Shape{extent(first), extent(second)});
  }
  return {values, first, second, c.has(1) ? c.dims(1) : Shape{second.size() - 1, extent(first)}};
}

template <Sparse::Dialect dialect>
Result make_sparse(Call& c) {
  const Csr matrix = matrix_from(c);
  if (c.has(1) && c.dims(1) != matrix.shape()) {
    fail("{}: the matrix has shape {}, not {}", c.builtin.name, matrix.shape(), c.dims(1));
  }
  const bool is_cast = c.has(2) && c.dtype(2) != matrix.dtype();
  return Value::make<Sparse>(is_cast ? matrix.with_values(astype(matrix.values(), c.dtype(2))) : matrix, dialect);
}

Result total(Call& c) {
  const Csr matrix = self(c).matrix();
  const Expr all = sum(matrix.values());
  if (!c.has(1)) return all;
  const auto axis = static_cast<int>(detail::check_axis("sum", c.axis(1), matrix.shape()));
  const Expr each = full({matrix.shape(axis)}, 1, all.dtype(), matrix.device());
  const Expr sums = axis == 0 ? matmul(each, matrix) : matmul(matrix, each);
  return self(c).dialect == Sparse::Dialect::array ? sums : expand_dims(sums, axis);
}

Result transposed(Call& c) { return Value::make<Sparse>(self(c).rows, self(c).dialect, !self(c).is_transposed); }

constexpr Role attribute = Role::attribute;

constexpr auto definitions = std::to_array<Definition>({
    {"csr_array", "x, shape=None, dtype=None",
     "A sparse matrix, from a dense one, (data, (rows, columns)) or (data, indices, indptr). Multiply by it with @.",
     make_sparse<Sparse::Dialect::array>},
    {"csr_matrix", "x, shape=None, dtype=None", "Like csr_array, but * with an array is the matrix product.",
     make_sparse<Sparse::Dialect::matrix>},
    {"csr_array.shape", "self", "Rows and columns.", WEFT_BODY(tuple_of(self(c).matrix().shape())), attribute},
    {"csr_array.ndim", "self", "2", WEFT_BODY(2), attribute},
    {"csr_array.dtype", "self", "The type of the values.", WEFT_BODY(self(c).rows.dtype()), attribute},
    {"csr_array.nnz", "self", "How many values it stores.", WEFT_BODY(self(c).rows.nnz()), attribute},
    {"csr_array.data", "self", "Its values, which can be written to.",
     WEFT_BODY(detail::SparseAccess::stored(self(c).rows)), attribute},
    {"csr_array.indices", "self", "The column of each value.", WEFT_BODY(self(c).rows.indices()), attribute},
    {"csr_array.indptr", "self", "Where each row's values start, and the last row's end.",
     WEFT_BODY(self(c).rows.offsets()), attribute},
    {"csr_array.T", "self", "A view with rows and columns exchanged.", transposed, attribute},
    {"csr_array.transpose", "self", "A view with rows and columns exchanged.", transposed},
    {"csr_array.toarray csr_array.todense csr_array.to_dense", "self", "The dense matrix.",
     WEFT_BODY(self(c).matrix().to_dense())},
    {"csr_array.tocsr", "self", "The same matrix, stored by rows.",
     WEFT_BODY(self(c).is_transposed ? Value::make<Sparse>(self(c).matrix().copy(), self(c).dialect) : c[0])},
    {"csr_array.copy", "self", "The same matrix with values of its own.",
     WEFT_BODY(self(c).with_values(self(c).rows.values()))},
    {"csr_array.astype", "self, dtype", "The same matrix in another dtype.",
     WEFT_BODY(self(c).with_values(astype(self(c).rows.values(), c.dtype(1))))},
    {"csr_array.to csr_array.to_device", "self, device", "The same matrix on a device.",
     WEFT_BODY(Value::make<Sparse>(self(c).rows.to(parse_device(c.text(1))), self(c).dialect, self(c).is_transposed))},
    {"csr_array.dot", "self, x", "self @ x", WEFT_BODY(operate(c.machine, Operator::matmul, c[0], c[1]))},
    {"csr_array.sum", "self, axis=None", "The sum of each column, of each row, or of all.", total},
});

}  // namespace

std::optional<Csr> sparse_in(const Value& value) {
  return value.is<Sparse>() ? std::optional(value.as<Sparse>()->matrix()) : std::nullopt;
}

Definitions sparse_builtins() { return definitions; }

}  // namespace weft::text
