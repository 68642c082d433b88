// The attributes of arrays, their views, and the functions that rearrange and join them.
#include <algorithm>

#include <weft/functions.hpp>

#include "dsl/elementwise.hpp"
#include "dsl/text/builtins.hpp"
#include "ir/dtype.hpp"

namespace weft::text {
namespace {

/// A view of the first argument, in which `x` is a tensor or a formula. Each capture is copied.
#define WEFT_VIEW(result, ...) WEFT_BODY(c.view([__VA_ARGS__](const auto& x) { return result; }))

Shape shape_of(const Call& c) { return c.array(0).as<Array>()->shape(); }
DType dtype_of(const Call& c) { return c.array(0).as<Array>()->dtype(); }
std::size_t axis_of(const Call& c, std::size_t i) { return detail::check_axis(c.builtin.name, c.axis(i), shape_of(c)); }

/// Those of `x.reshape(2, 3)` and of `x.reshape((2, 3))`.
Dims dims_and_rest(const Call& c) {
  Dims dims = c.dims(1);
  for (const Value& each : c.rest) dims.push_back(to_integer(c.machine, each));
  return dims;
}

Value permuted(const Call& c, const Dims& order) {
  return c.view([order](const auto& x) { return permute_dims(x, order); });
}

Result transposed(Call& c) {
  return c.has(1) ? permuted(c, dims_and_rest(c)) : c.view([](const auto& x) { return x.T(); });
}

Result swapped(Call& c) {
  Dims order;
  while (order.size() < shape_of(c).size()) order.push_back(std::ssize(order));
  std::swap(order[axis_of(c, 1)], order[axis_of(c, 2)]);
  return permuted(c, order);
}

template <bool is_real>
Result part(Call& c) {
  if (c[0].is<Complex>()) return is_real ? c[0].as<Complex>()->re : c[0].as<Complex>()->im;
  if (c[0].is_number()) return is_real ? c[0] : c[0].is<double>() ? Value(0.0) : Value(0);
  if (!is_real && !ir::is_complex(c.expr(0).dtype())) return imag(c.expr(0));
  return c.view([](const auto& x) { return is_real ? real(x) : imag(x); });
}

/// With leading axes of extent 1, if it has fewer than `rank`.
template <class X>
X at_least(X x, int rank) {
  while (x.ndim() < rank) x = expand_dims(x);
  return x;
}

Tensor contiguous(const Tensor& x) { return x.is_contiguous() ? x : x.copy(); }
Expr contiguous(Expr x) { return x; }

Result joined(Call& c) {
  Formulas parts = c.exprs(0);
  for (Expr& each : parts) each = c.has(1) ? each : flattened(each);
  return concat(parts, c.maybe_axis(1).value_or(0));
}

Result stacked(Call& c) {
  const std::string_view name = c.builtin.name;
  Formulas parts = c.exprs(0);
  for (Expr& each : parts) {
    each = name == "column_stack" && each.ndim() < 2 ? at_least(each, 2).T() : at_least(each, name == "hstack" ? 1 : 2);
  }
  return concat(parts, name == "vstack" || parts.empty() || parts[0].ndim() == 1 ? 0 : 1);
}

Result appended(Call& c) {
  if (c.has(2)) return concat({c.expr(0), c.expr(1)}, c.axis(2));
  return concat({flattened(c.expr(0)), flattened(c.expr(1))});
}

/// The views `x[..., piece(i)]`, along `axis`.
Value pieces(const Call& c, std::size_t axis, std::int64_t count, const std::function<Index(std::int64_t)>& piece) {
  c.machine.make_room(count);
  const Value whole = c.array(0);
  Values views;
  for (std::int64_t i = 0; i < count; ++i) {
    std::vector<Index> key(axis, all);
    key.push_back(piece(i));
    views.push_back(c.machine.arrays.view(*whole.as<Array>(), [key](const auto& x) { return x.index(key); }));
  }
  return list_of(std::move(views));
}

Result split_array(Call& c) {
  const std::size_t axis = axis_of(c, 2);
  const std::int64_t extent = shape_of(c)[axis];
  if (!is_scalar(c[1])) {
    const Values cuts = items_of(c.machine, c[1]);
    const auto cut = [&](std::int64_t i) {
      return i < 0 ? 0 : i < std::ssize(cuts) ? to_integer(c.machine, cuts[i]) : extent;
    };
    return pieces(c, axis, std::ssize(cuts) + 1, [&](std::int64_t i) { return slice(cut(i - 1), cut(i)); });
  }
  const std::int64_t count = c.integer(1);
  if (count <= 0 || (c.builtin.name == "split" && extent % count != 0)) {
    fail("{}: {} elements do not make {} equal parts", c.builtin.name, extent, count);
  }
  const auto start = [&](std::int64_t i) { return i * (extent / count) + std::min(i, extent % count); };
  return pieces(c, axis, count, [&](std::int64_t i) { return slice(start(i), start(i + 1)); });
}

Result broadcast_together(Call& c) {
  Values arrays;
  Shape shape;
  for (const Value& each : c.rest) {
    arrays.push_back(to_array(c.machine, each));
    detail::broadcast_into("broadcast_arrays", shape, arrays.back().as<Array>()->shape());
  }
  for (Value& each : arrays) {
    each = c.machine.arrays.view(*each.as<Array>(), [shape](const auto& x) { return broadcast_to(x, shape); });
  }
  return tuple_of(std::move(arrays));
}

Result padded(Call& c) {
  const auto padding = [&](const Value& value) {
    const Dims widths = to_dims(c.machine, value);
    if (widths.empty() || widths.size() > 2) fail("pad: a width is one number, or two");
    return Padding(widths.front(), widths.back());
  };
  const Values rows = is_scalar(c[1]) ? Values() : items_of(c.machine, c[1]);
  std::vector<Padding> widths;
  if (rows.empty() || is_scalar(rows[0])) {
    widths.push_back(padding(c[1]));
  } else {
    for (const Value& row : rows) widths.push_back(padding(row));
  }
  const std::size_t mode = c.choice(2, {"edge", "reflect", "symmetric", "wrap", "constant"});
  if (mode < 4) return pad(c.expr(0), widths, static_cast<PadMode>(mode));
  if (!is_scalar(c[3])) fail("pad: constant_values is one number");
  return pad(c.expr(0), widths, astype(c.expr(3), dtype_of(c)));
}

Result differences(Call& c) {
  const int order = c.axis(1);
  // Each order takes a few nodes, which a formula must be able to afford before they are built.
  c.machine.make_room(std::max(order, 0) * std::int64_t{100});
  return diff(c.expr(0), c.axis(2), order);
}

template <class X>
X diagonal_of(const X& x, std::int64_t offset, int first, int second) {
  const auto rows = static_cast<int>(detail::check_axis("diagonal", first, x.shape()));
  const auto columns = static_cast<int>(detail::check_axis("diagonal", second, x.shape()));
  if (rows == columns) fail("diagonal: the two axes must differ");
  return diagonal(moveaxis(moveaxis(x, rows, -1), columns - (columns > rows), -1), offset);
}

constexpr Role attribute = Role::attribute;

constexpr auto definitions = std::to_array<Definition>({
    {".shape", "x", "The extent of each axis.", WEFT_BODY(tuple_of(shape_of(c))), attribute},
    {".ndim", "x", "The number of axes.", WEFT_BODY(shape_of(c).size()), attribute},
    {".size", "x", "The number of elements.", WEFT_BODY(ir::size_of(shape_of(c))), attribute},
    {".dtype", "x", "The type of the elements.", WEFT_BODY(dtype_of(c)), attribute},
    {".itemsize", "x", "Bytes in one element.", WEFT_BODY(size_of(dtype_of(c))), attribute},
    {".nbytes", "x", "Bytes in all the elements.", WEFT_BODY(size_of(dtype_of(c)) * ir::size_of(shape_of(c))),
     attribute},
    {".device", "x", "Such as 'cpu'.", WEFT_BODY(to_string(c.array(0).as<Array>()->device())), attribute},
    {".T", "x", "A view with the axes in reverse order.", WEFT_VIEW(x.T()), attribute},
    {".mT", "x", "A view with the last two axes exchanged.", WEFT_VIEW(matrix_transpose(x)), attribute},
    {".real", "x", "A view of the real parts.", part<true>, attribute},
    {".imag", "x", "A view of the imaginary parts.", part<false>, attribute},
    {"shape", "x", "The extent of each axis.", WEFT_BODY(tuple_of(shape_of(c)))},
    {"ndim", "x", "The number of axes.", WEFT_BODY(shape_of(c).size())},
    {"size", "x, axis=None", "The number of elements, or the extent of an axis.",
     WEFT_BODY(c.has(1) ? shape_of(c)[axis_of(c, 1)] : ir::size_of(shape_of(c)))},
    {"real", "x", "A view of the real parts.", part<true>},
    {"imag", "x", "A view of the imaginary parts.", part<false>},

    {"reshape .reshape", "x, shape, *more",
     "The elements in row-major order, as a view if it can be. One extent may be -1.",
     WEFT_VIEW(x.reshape(shape), shape = dims_and_rest(c))},
    {"ravel .ravel", "x", "The elements as a vector, which is a view if they lie in that order with no gaps.",
     WEFT_VIEW(contiguous(x).reshape({x.size()}))},
    {"ascontiguousarray", "x", "x itself if it is row-major with no gaps, and otherwise a copy that is.",
     WEFT_VIEW(contiguous(at_least(x, 1)))},
    {".flatten", "x", "The elements as a new vector.", WEFT_BODY(flattened(c.expr(0)))},
    {"permute_dims transpose .transpose", "x, axes=None, *more",
     "A view with the axes in this order, by default reversed.", transposed},
    {"matrix_transpose linalg.matrix_transpose", "x", "A view with the last two axes exchanged.",
     WEFT_VIEW(matrix_transpose(x))},
    {"swapaxes .swapaxes", "x, axis1, axis2", "A view with two axes exchanged.", swapped},
    {"moveaxis", "x, source, destination", "A view with one axis moved.",
     WEFT_VIEW(moveaxis(x, from, to), from = c.axis(1), to = c.axis(2))},
    {"expand_dims", "x, axis=0", "A view with a new axis of extent 1.",
     WEFT_VIEW(expand_dims(x, axis), axis = c.axis(1))},
    {"squeeze .squeeze", "x, axis=None", "A view without axes of extent 1.",
     WEFT_VIEW(squeeze(x, axes), axes = c.axes(1))},
    {"atleast_1d", "x", "A view with at least one axis.", WEFT_VIEW(at_least(x, 1))},
    {"atleast_2d", "x", "A view with at least two axes.", WEFT_VIEW(at_least(x, 2))},
    {"broadcast_to", "x, shape", "A view that repeats x.", WEFT_VIEW(broadcast_to(x, shape), shape = c.dims(1))},
    {"broadcast_arrays", "*arrays", "Views that all have one shape.", broadcast_together},
    {"flip", "x, axis=None", "A view with some axes reversed, by default all.",
     WEFT_VIEW(flip(x, axes), axes = c.axes(1))},
    {"flipud", "x", "A view with the rows reversed.", WEFT_VIEW(flip(x, 0))},
    {"fliplr", "x", "A view with the columns reversed.", WEFT_VIEW(flip(x, 1))},
    {"diagonal .diagonal", "x, offset=0, axis1=0, axis2=1", "A view of a diagonal, which becomes the last axis.",
     WEFT_VIEW(diagonal_of(x, offset, first, second), offset = c.integer(1), first = c.axis(2), second = c.axis(3))},
    {"linalg.diagonal", "x, *, offset=0", "A view of a diagonal of the last two axes.",
     WEFT_VIEW(diagonal(x, offset), offset = c.integer(1))},
    {"sliding_window_view", "x, window_shape, axis=None", "A view of every window. The windows' own axes come last.",
     WEFT_VIEW(sliding_window_view(x, window, axes), window = c.dims(1), axes = c.axes(2))},
    {"lib stride_tricks", "numpy", "For np.lib.stride_tricks.sliding_window_view.", nullptr, Role::module},
    {"unstack", "x, *, axis=0", "One view for each position along an axis.",
     WEFT_BODY(
         tuple_of(items_of(c.machine, c.view([axis = c.axis(1)](const auto& x) { return moveaxis(x, axis, 0); }))))},
    {"split", "x, indices_or_sections, axis=0", "Views of equal parts, or of those between indices.", split_array},
    {"array_split", "x, indices_or_sections, axis=0", "Like split, but the parts may differ by one.", split_array},

    {"concat concatenate", "arrays, axis=0", "The arrays, joined along an axis that they have.", joined},
    {"stack", "arrays, axis=0", "The arrays, joined along a new axis.", WEFT_BODY(stack(c.exprs(0), c.axis(1)))},
    {"vstack", "arrays", "The arrays, one below another.", stacked},
    {"hstack", "arrays", "The arrays, side by side.", stacked},
    {"column_stack", "arrays", "The arrays side by side, with vectors as columns.", stacked},
    {"append", "x, values, axis=None", "A new array of x and then the values.", appended},
    {"roll", "x, shift, axis=None", "The elements moved along, and round from the other end.",
     WEFT_BODY(is_scalar(c[1]) ? roll(c.expr(0), c.integer(1), c.axes(2)) : roll(c.expr(0), c.dims(1), c.axes(2)))},
    {"tile", "x, repetitions|reps", "The whole array, repeated.", WEFT_BODY(tile(c.expr(0), c.dims(1)))},
    {"pad", "x, pad_width, mode='constant', *, constant_values=0",
     "x with a border: 'constant', 'edge', 'reflect', 'symmetric' or 'wrap'.", padded},
    {"tril", "x, k=0", "With zeros above diagonal k.", WEFT_BODY(tril(c.expr(0), c.integer(1)))},
    {"triu", "x, k=0", "With zeros below diagonal k.", WEFT_BODY(triu(c.expr(0), c.integer(1)))},
    {"diag", "x, k=0", "A matrix with the vector x on diagonal k, or a view of diagonal k of the matrix x.",
     WEFT_BODY(shape_of(c).size() != 2 ? Result(diag(c.expr(0), c.integer(1)))
                                       : c.view([k = c.integer(1)](const auto& x) { return diagonal(x, k); }))},
    {"diff", "x, n=1, axis=-1", "Differences of neighbours, taken n times.", differences},
});

}  // namespace

Definitions shape_builtins() { return definitions; }

}  // namespace weft::text
