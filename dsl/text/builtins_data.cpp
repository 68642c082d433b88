// The functions that need an array's values at once, or write to it.
#include <cmath>

#include <weft/eval.hpp>
#include <weft/factories.hpp>
#include <weft/functions.hpp>
#include <weft/indexing.hpp>
#include <weft/sorting.hpp>

#include "dsl/text/builtins.hpp"
#include "dsl/text/subscripts.hpp"
#include "ir/dtype.hpp"

namespace weft::text {
namespace {

Array& destination(const Call& c, std::size_t i = 0) {
  if (!c[i].is<Array>()) fail("{}: writes to an array, not to '{}'", c.builtin.name, c[i].type_name());
  return *c[i].as<Array>();
}

Result overwrite(const Call& c, Value value) {
  destination(c).set(c.machine, Dots{}, std::move(value));
  return None{};
}

Result only_item(Call& c) {
  const Tensor x = c.tensor(0);
  if (x.size() != 1) fail("item: shape {} has {} elements, not 1", x.shape(), x.size());
  return from_scalar(to_scalar(c.machine, scalar_copy(x)));
}

Result moved(Call& c) {
  const Device device = parse_device(c.text(1));
  if (c.is_held(0) && c.expr(0).device() == device) return c[0];
  return c.tensor(0).to(device);
}

Result selected(Call& c) {
  const auto select = [&](const Expr& x) { return masked_select(x, c.expr(1)); };
  return c.is_held(0) ? Result(picked_by_position(c.expr(0), select)) : select(c.expr(0));
}

Result evaluated(Call& c) {
  Values arrays;
  for (const Value& each : c.rest) arrays.push_back(to_array(c.machine, each));
  c.machine.arrays.store_together(arrays);
  return arrays.size() == 1 ? arrays[0] : tuple_of(std::move(arrays));
}

Result positions(Call& c) {
  const std::vector<Tensor> each = nonzero(c.expr(0));
  Values arrays;
  for (const Tensor& along : each) arrays.push_back(array_of(along));
  return c.builtin.name == "argwhere" ? Result(stack(each, 1)) : tuple_of(std::move(arrays));
}

Expr counts_of(const Expr& bins, std::int64_t count, const Expr& weights) {
  return scatter_add(full({count}, 0, weights.dtype(), bins.device()), bins, weights);
}

Result distinct(Call& c) {
  const Tensor x = c.tensor(0);
  Tensor values = unique_values(x);
  // Unlike the array API's, NumPy's function keeps only one NaN.
  if (ir::is_real(x.dtype())) values = values(slice(0, count_nonzero(!isnan(values)).item<std::int64_t>() + 1));
  const Expr inverse = searchsorted(values, x);
  std::vector<Expr> results{values};
  if (c.flag(1)) results.push_back(take(argsort(flattened(x)), searchsorted(sort(flattened(x)), values)));
  if (c.flag(2)) results.push_back(inverse);
  if (c.flag(3)) results.push_back(counts_of(flattened(inverse), values.size(), 1));
  return results.size() == 1 ? Result(values) : results;
}

Result count_bins(Call& c) {
  const Tensor x = c.tensor(0);
  if (x.ndim() != 1 || ir::is_inexact(x.dtype())) fail("bincount: takes a vector of integers");
  const Expr bins = astype(x, i64);
  if (x.size() != 0 && min(bins).item<std::int64_t>() < 0) fail("bincount: a value is negative");
  const std::int64_t needed = x.size() == 0 ? 0 : std::min(max(bins).item<std::int64_t>(), INT64_MAX - 1) + 1;
  return counts_of(bins, std::max(needed, c.integer(2)), c.has(1) ? astype(c.expr(1), f64) : Expr(1));
}

Tensor edges_of_bins(const Call& c, const Tensor& x) {
  if (!is_scalar(c[1])) return c.tensor(1);
  std::vector<double> ends{0, 1};
  if (c.has(2) || x.size() != 0) ends = (c.has(2) ? c.expr(2) : stack({min(x), max(x)})).to_vector<double>();
  if (ends.size() != 2 || !std::isfinite(ends[0] - ends[1]) || ends[0] > ends[1] || c.integer(1) < 1) {
    fail("histogram: needs a finite range, and at least one bin");
  }
  const double margin = ends[0] == ends[1] ? 0.5 : 0;
  return linspace(ends[0] - margin, ends[1] + margin, std::min(c.integer(1), INT64_MAX - 1) + 1, true,
                  ir::is_real(x.dtype()) ? x.dtype() : f64, x.device());
}

Result histogram(Call& c) {
  const Tensor x = c.tensor(0).reshape({c.tensor(0).size()});
  const Tensor edges = edges_of_bins(c, x);
  if (edges.ndim() != 1 || edges.size() < 2 || !all(diff(edges) >= 0).item<bool>()) {
    fail("histogram: the edges must be an ascending vector");
  }
  // The last bin includes its upper edge. One more bin at each end takes what lies outside.
  const Expr bins = searchsorted(edges, x, Side::right) - (x == edges(-1));
  const Expr counts = counts_of(bins, edges.size() + 1, 1)(slice(1, -1));
  return std::vector<Expr>{c.flag(3) ? counts / diff(edges) / sum(counts) : counts, edges};
}

constexpr auto definitions = std::to_array<Definition>({
    {".item", "x", "The only element, as one of Python's numbers.", only_item},
    {".tolist", "x", "The elements as nested lists of Python's numbers.",
     WEFT_BODY(to_nested_lists(c.machine, c.tensor(0)))},
    {".to .to_device", "x, device", "x on a device: 'cpu', 'cuda' or 'cuda:N'.", moved},
    {"eval", "*arrays", "Evaluates arrays now, and together, where they would stay formulas. It gives them back.",
     evaluated},
    {"assign copyto .assign .fill", "x, value", "x[...] = value", WEFT_BODY(overwrite(c, c[1]))},
    {".sort", "x, axis=-1", "Sorts it in place.",
     WEFT_BODY(overwrite(c, c.machine.arrays.add(sort(c.expr(0), c.axis(1)))))},
    {"add.at", "x, indices, values", "Like x[indices] += values, but an index that repeats is added to each time.",
     WEFT_BODY(add_at(c.machine, destination(c), c[1], c[2]), None{})},
    {"nonzero .nonzero", "x", "For each axis, the positions of the elements that are not zero.", positions},
    {"argwhere", "x", "The positions of the elements that are not zero, one in each row.", positions},
    {"flatnonzero", "x", "The row-major positions of the elements that are not zero.",
     WEFT_BODY(nonzero(flattened(c.expr(0)))[0])},
    {"masked_select", "x, mask", "x[mask]", selected},
    {"unique_values", "x", "The distinct elements in ascending order, with each NaN distinct.",
     WEFT_BODY(unique_values(c.expr(0)))},
    {"unique", "x, return_index=False, return_inverse=False, return_counts=False",
     "The distinct elements in ascending order.", distinct},
    {"bincount", "x, weights=None, minlength=0", "How often each integer occurs, or the sum of its weights.",
     count_bins},
    {"histogram", "x, bins=10, range=None, density=False", "The count in each bin, and the bins' edges.", histogram},
});

}  // namespace

Definitions data_builtins() { return definitions; }

}  // namespace weft::text
