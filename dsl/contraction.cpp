// Lowers a contraction to diagonals, sums and matrix products, two operands at a time.
#include "dsl/contraction.hpp"

#include <algorithm>

#include "dsl/matmul.hpp"
#include "dsl/views.hpp"

namespace weft::detail {
namespace {

constexpr std::int64_t min_rows_in_batch = 16;

LabelSet set_of(const Labels& labels) {
  LabelSet set;
  for (const Label label : labels) set.set(label);
  return set;
}

/// Those of `labels` that are in `set`, in their order.
Labels among(Labels labels, const LabelSet& set) {
  std::erase_if(labels, [&](Label label) { return !set[label]; });
  return labels;
}

Labels operator+(Labels a, const Labels& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

std::size_t position_of(Label label, const Labels& labels) { return std::ranges::find(labels, label) - labels.begin(); }

/// `x` with an axis for each of `labels`, of extent 1 where it had none. It loses its other axes, which have extent 1.
Expr arranged(const Labelled& x, const Labels& labels) {
  if (labels == x.labels) return x.value;
  ir::View view = empty_view_of(x.value.shape());
  for (const Label label : labels) {
    const std::size_t axis = position_of(label, x.labels);
    const bool is_there = axis < x.labels.size();
    view.add_axis(is_there ? x.value.shape()[axis] : 1, is_there ? axis : 0, 1);
  }
  return viewed(x.value, view);
}

/// `x` with one axis, at the end, in place of two with the same label.
Labelled diagonal_of(Labelled x, std::size_t first, std::size_t second) {
  x.value = diagonal(moveaxis(moveaxis(x.value, static_cast<int>(second), -1), static_cast<int>(first), -2));
  x.labels.push_back(x.labels[first]);
  for (const std::size_t axis : {second, first}) x.labels.erase(x.labels.begin() + static_cast<std::ptrdiff_t>(axis));
  return x;
}

/// Takes the diagonal wherever a label repeats, and drops the axes of extent 1.
Labelled simplified(Labelled x) {
  LabelSet long_axes;
  for (std::size_t axis = 0; axis < x.labels.size();) {
    const std::size_t first = position_of(x.labels[axis], x.labels);
    if (first == axis) {
      long_axes[x.labels[axis]] = x.value.shape()[axis] != 1;
      ++axis;
    } else {
      x = diagonal_of(std::move(x), first, axis);
      axis = first;
    }
  }
  const Labels kept = among(x.labels, long_axes);
  return {arranged(x, kept), kept};
}

class Contractor {
 public:
  Contractor(Operation operation, const Labels& output, Compute compute)
      : operation_(operation), output_(output), compute_(compute) {
    extents_.fill(1);
  }

  Expr run(std::vector<Labelled> operands) {
    DType dtype = operands.front().value.dtype();
    for (const Labelled& operand : operands) dtype = result_type(dtype, operand.value.dtype());
    check_compute(operation_, dtype, compute_);
    std::vector<LabelSet> sets;
    for (Labelled& operand : operands) {
      operand = simplified({astype(operand.value, dtype), operand.labels});
      for (std::size_t axis = 0; const Label label : operand.labels) extents_[label] = operand.value.shape()[axis++];
      sets.push_back(set_of(operand.labels));
    }
    const LabelSet output = set_of(output_);
    for (std::size_t each = 0; each < operands.size(); ++each) {
      sets[each] = surviving(sets, {each, each}, output);
      operands[each] = summed_to(operands[each], sets[each]);
    }
    for (const auto [first, second] : choose_order(sets, output, extents_)) {
      sets[first] = surviving(sets, {first, second}, output);
      operands[first] = multiplied(operands[first], operands[second], sets[first]);
      sets.erase(sets.begin() + static_cast<std::ptrdiff_t>(second));
      operands.erase(operands.begin() + static_cast<std::ptrdiff_t>(second));
    }
    return astype(arranged(operands.front(), output_), dtype);
  }

 private:
  Shape shape_of(const Labels& labels) const {
    Shape shape;
    for (const Label label : labels) shape.push_back(extents_[label]);
    return shape;
  }

  static Labelled summed_to(const Labelled& x, const LabelSet& kept) {
    std::uint64_t axes = 0;
    for (std::size_t axis = 0; axis < x.labels.size(); ++axis)
      axes |= kept[x.labels[axis]] ? 0 : std::uint64_t{1} << axis;
    return axes == 0 ? x : Labelled{add_up(widened(x.value), axes), among(x.labels, kept)};
  }

  /// As a batch of matrices. The batch keeps its own axes, since strides often could not merge them.
  Expr matrices(const Labelled& x, const Labels& batch, const Labels& rows, const Labels& columns) const {
    Shape shape;
    for (const Label label : batch)
      shape.push_back(position_of(label, x.labels) < x.labels.size() ? extents_[label] : 1);
    shape.push_back(ir::size_of(shape_of(rows)));
    shape.push_back(ir::size_of(shape_of(columns)));
    return arranged(x, batch + rows + columns).reshape(shape);
  }

  /// `x`'s labels in the order of the output, with the rest at the end.
  Labels in_output_order(const Labels& labels) const {
    return among(output_, set_of(labels)) + among(labels, ~set_of(output_));
  }

  Labelled multiplied(const Labelled& a, const Labelled& b, const LabelSet& kept) const {
    const LabelSet shared = set_of(a.labels) & set_of(b.labels);
    Labels rows = among(a.labels, ~shared);
    const Labels columns = among(b.labels, ~shared);
    if ((shared & ~kept).none()) {
      const Labels all = in_output_order(a.labels + columns);
      return {widened(arranged(a, all)) * widened(arranged(b, all)), all};
    }
    // The product then needs no transpose to be the output.
    if (!rows.empty() && !columns.empty() && position_of(columns.front(), output_) < position_of(rows.front(), output_))
      return multiplied(b, a, kept);

    Labels batch = in_output_order(among(a.labels, shared & kept));
    // The planner stacks such a batch into rows where it can, and with no reshape after it the product can fold.
    if (rows.size() > 1 && extents_[rows.back()] >= min_rows_in_batch && batch.size() + rows.size() + 2 < max_rank) {
      batch.insert(batch.end(), rows.begin(), rows.end() - 1);
      rows = {rows.back()};
    }
    const Labels inner = among((a.value.size() >= b.value.size() ? a : b).labels, shared & ~kept);
    const Expr product =
        wide_product(operation_, matrices(a, batch, rows, inner), matrices(b, batch, inner, columns), compute_);
    const Labels labels = batch + rows + columns;
    return {product.reshape(shape_of(labels)), labels};
  }

  Operation operation_;
  const Labels& output_;
  Compute compute_;
  /// By label.
  std::array<std::int64_t, label_count> extents_{};
};

}  // namespace

Expr contract(Operation operation, std::vector<Labelled> operands, const Labels& output, Compute compute) {
  std::optional<Device> device;
  for (const Labelled& operand : operands) join_devices(operation, device, term_of(operand.value).device);
  if (output.size() > max_rank)
    fail("{}: the result would have {} axes, and {} is the most", operation, output.size(), max_rank);
  return Contractor(operation, output, compute).run(std::move(operands));
}

}  // namespace weft::detail
