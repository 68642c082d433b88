// The steps by which a trial's formulas grow: single operations, and the patterns that fusion has to get right.
//
// Two random draws never share an argument list, since compilers evaluate those in different orders.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "oracle/trial.hpp"

namespace test {

using reference::count_of, reference::Undecided;
using weft::Dims, weft::DType, weft::Index, weft::Shape;

Trial::Id Trial::add(Node node) {
  // A value that is mostly NaN, or the same everywhere, would hide a fault in the steps before it.
  const std::vector<reference::Range>& elements = node.expected.elements;
  const std::int64_t nans = std::ranges::count_if(elements, &reference::Range::is_nan);
  const auto differs = [&](reference::Range each) { return each.low != elements.front().low; };
  const bool uniform = elements.size() > 1 && !node.operands.empty() && std::ranges::none_of(elements, differs);
  if ((uniform || 2 * nans > std::ssize(elements)) && !random_.percent(10)) throw Undecided();
  if (node.expected.shape.size() > 6 || std::ssize(elements) > limit_) throw Undecided();
  nodes_.push_back(std::move(node));
  return nodes_.size() - 1;
}

Trial::Id Trial::any_node() {
  while (true) {
    const Id id = random_.below(std::ssize(nodes_));
    if (!nodes_[id].expected.weak) return id;
  }
}

Trial::Id Trial::scalar() {
  return scalar(random_.one_of<weft::Scalar>({true, 0, 1, 2, -3, 7, 0.0, 1.0, 0.5, -1.25, 0.1, 1.0 / 3}));
}

Trial::Id Trial::scalar(weft::Scalar value) {
  Array expected = reference::from_scalar(value);
  std::string text = show(value.dtype(), expected.elements[0].low);
  return add({std::move(text), {}, [=](Operands) { return weft::Expr(value); }, std::move(expected)});
}

Trial::Id Trial::generator(const Shape& shape) {
  const std::int64_t start = random_.between(-5, 5);
  const std::int64_t stop = start + count_of(shape);
  const bool counts_exactly = start >= reference::lowest(dtype_) && stop <= 1 / reference::epsilon(dtype_);
  const DType dtype = counts_exactly && dtype_ != weft::bool_ ? dtype_ : weft::i32;
  std::vector<Number> values(count_of(shape), start);
  if (random_.percent(30)) {
    return add({fmt::format("full({}, {})", to_string(shape), start),
                {},
                [=](Operands) { return weft::full(shape, start, dtype, device()); },
                reference::from_values(dtype, shape, values)});
  }
  if (random_.percent(40)) {
    // The streams have tests of their own. Here they must stay the same under whatever they are fused with.
    const auto draw = [=](weft::Device place) {
      return reference::is_real(dtype) ? weft::random_uniform(shape, start, dtype, place)
                                       : weft::random_integers(0, 9, shape, start, dtype, place);
    };
    return add({fmt::format("random({}, {})", to_string(shape), start),
                {},
                [=](Operands) { return draw(device()); },
                reference::from_tensor(draw(weft::cpu()))});
  }
  std::iota(values.begin(), values.end(), start);
  return add({fmt::format("arange({}, {}).reshape({})", start, stop, to_string(shape)),
              {},
              [=](Operands) { return weft::arange(start, stop, 1, dtype, device()).reshape(shape); },
              reference::from_values(dtype, shape, values)});
}

/// Something that broadcasts against `x`.
Trial::Id Trial::partner(Id x) {
  if (random_.percent(20)) return scalar();
  if (random_.percent(45)) {
    const Id other = any_node();
    if (other == x && !random_.percent(20)) throw Undecided();
    if (count_of(reference::broadcast_shapes(shape(x), shape(other))) > limit_) throw Undecided();
    return other;
  }
  const bool whole = random_.percent(50);
  Shape smaller;
  for (const std::int64_t extent : shape(x)) {
    const bool kept = whole || random_.percent(50);
    if (kept || !smaller.empty()) smaller.push_back(kept ? extent : 1);
  }
  return random_.percent(12) ? generator(smaller) : input(smaller);
}

Trial::Id Trial::unary(Id x) {
  const auto functions = random_.percent(60) ? reference::exact_unary_functions() : reference::unary_maths_functions();
  const reference::Unary& function = random_.one_of(functions);
  return add({fmt::format("{}(t{})", function.name, x),
              {x},
              [&function](Operands in) { return function.formula(in[0]); },
              function.expected(nodes_[x].expected)});
}

Trial::Id Trial::cast(Id x) {
  const DType dtype = random_dtype(random_);
  return add({fmt::format("astype(t{}, {})", x, to_string(dtype)),
              {x},
              [=](Operands in) { return in[0].astype(dtype); },
              astype(nodes_[x].expected, dtype)});
}

Trial::Id Trial::binary(Id a, Id b) {
  if (random_.percent(50)) std::swap(a, b);
  const auto functions = random_.percent(60)   ? reference::arithmetic_functions()
                         : random_.percent(60) ? reference::rarer_functions()
                                               : reference::logical_functions();
  return binary(random_.one_of(functions), a, b);
}

Trial::Id Trial::binary(const reference::Binary& function, Id a, Id b) {
  if (count_of(reference::broadcast_shapes(shape(a), shape(b))) > limit_) throw Undecided();
  return add({fmt::format("{}(t{}, t{})", function.name, a, b),
              {a, b},
              [&function](Operands in) { return function.formula(in[0], in[1]); },
              function.expected(nodes_[a].expected, nodes_[b].expected)});
}

Trial::Id Trial::where(Id x) {
  Id condition = partner(x);
  if (random_.percent(70)) condition = binary(random_.one_of(reference::logical_functions()), x, condition);
  Id y = partner(x);
  if (random_.percent(50)) std::swap(x, y);
  if (count_of(reference::broadcast_shapes(shape(condition), reference::broadcast_shapes(shape(x), shape(y)))) >
      limit_) {
    throw Undecided();
  }
  return add({fmt::format("where(t{}, t{}, t{})", condition, x, y),
              {condition, x, y},
              [](Operands in) { return weft::where(in[0], in[1], in[2]); },
              reference::where(nodes_[condition].expected, nodes_[x].expected, nodes_[y].expected)});
}

Trial::Id Trial::index(Id x, const std::vector<Index>& subscripts) {
  Array expected = reference::index(nodes_[x].expected, subscripts);
  if (expected.elements.empty() && !random_.percent(15)) throw Undecided();
  return add({fmt::format("t{}({})", x, show(subscripts)),
              {x},
              [=](Operands in) { return in[0].index(subscripts); },
              std::move(expected)});
}

Trial::Id Trial::permute(Id x) {
  if (shape(x).size() < 2) throw Undecided();
  Dims axes = random_.permutation(shape(x).size());
  if (std::ranges::is_sorted(axes)) std::swap(axes[0], axes[1]);
  return add({fmt::format("permute_dims(t{}, {})", x, to_string(axes)),
              {x},
              [=](Operands in) { return weft::permute_dims(in[0], axes); },
              reference::permute_dims(nodes_[x].expected, axes)});
}

Trial::Id Trial::reshape(Id x, const Shape& shape) {
  return add({fmt::format("t{}.reshape({})", x, to_string(shape)),
              {x},
              [=](Operands in) { return in[0].reshape(shape); },
              reference::reshape(nodes_[x].expected, shape)});
}

Trial::Id Trial::broadcast(Id x) {
  Shape wider;
  std::int64_t count = std::max<std::int64_t>(count_of(shape(x)), 1);
  const auto grow = [&] {
    wider.push_back(random_extent(random_, std::max<std::int64_t>(limit_ / count, 1)));
    count *= wider[wider.size() - 1];
  };
  if (random_.percent(50)) grow();
  for (const std::int64_t extent : shape(x)) {
    if (extent == 1) grow();
    if (extent != 1) wider.push_back(extent);
  }
  if (wider == shape(x) || count > limit_) throw Undecided();
  return add({fmt::format("broadcast_to(t{}, {})", x, to_string(wider)),
              {x},
              [=](Operands in) { return weft::broadcast_to(in[0], wider); },
              reference::broadcast_to(nodes_[x].expected, wider)});
}

Dims Trial::random_axes(Id x) {
  const std::int64_t rank = std::ssize(shape(x));
  if (rank == 0 && !random_.percent(20)) throw Undecided();
  if (rank > 0 && random_.percent(60)) return {random_.percent(40) ? rank - 1 : random_.below(rank)};
  Dims axes;
  for (const std::int64_t axis : random_.permutation(rank)) {
    if (random_.percent(70)) axes.push_back(axis);
  }
  return axes;
}

Trial::Id Trial::reduce(Id x, const Dims& axes, bool keepdims) {
  const auto all = reference::reductions();
  return reduce(random_.percent(25) ? all.front() : random_.one_of(all), x, axes, keepdims);
}

Trial::Id Trial::reduce(const reference::Reduction& reduction, Id x, const Dims& axes, bool keepdims) {
  Dims spelled = axes;
  for (std::size_t i = 0; i < axes.size(); ++i) spelled[i] -= random_.percent(25) ? std::ssize(shape(x)) : 0;
  Shape kept = shape(x);
  for (const std::int64_t axis : axes) kept[axis] = 1;
  if (count_of(kept) > limit_ || (kept == shape(x) && !random_.percent(10))) throw Undecided();
  return add({fmt::format("{}(t{}, {}{})", reduction.name, x, to_string(spelled), keepdims ? ", keepdims" : ""),
              {x},
              [=](Operands in) { return reduction.formula(in[0], spelled, weft::KeepDims{keepdims}); },
              reference::reduce(reduction, nodes_[x].expected, axes, keepdims)});
}

/// Reductions that are broadcast back over their input, as in softmax and layer norm.
Trial::Id Trial::normalise(Id x) {
  const Dims axes = random_axes(x);
  const Id shifted = binary(x, reduce(x, axes, true));
  if (random_.percent(50)) return shifted;
  const Id mapped = random_.percent(50) ? unary(shifted) : shifted;
  const Id source = random_.one_of({x, mapped, mapped});
  return binary(mapped, reduce(source, random_.percent(75) ? axes : random_axes(x), true));
}

/// Two views of one value.
Trial::Id Trial::stencil(Id x) {
  if (shape(x).empty() || random_.percent(40)) return binary(x, permute(x));
  std::vector<Index> first(random_.between(1, std::ssize(shape(x))), weft::all);
  std::vector<Index> second = first;
  const bool mirrored = random_.percent(40);
  if (!mirrored) first.back() = weft::slice(1, weft::none);
  second.back() = mirrored ? weft::slice(weft::none, weft::none, -1) : weft::slice(0, -1);
  const Id left = index(x, first);
  return binary(left, index(x, second));
}

/// Each row against each row of another, reduced once or twice, as in a nearest-centroid search.
Trial::Id Trial::all_pairs(Id x) {
  const std::int64_t rank = std::ssize(shape(x));
  const std::int64_t room = limit_ / std::max<std::int64_t>(count_of(shape(x)), 1);
  if (rank == 0 || room < 2) throw Undecided();
  const Id others = rank == 2 && random_.percent(25) ? x : input({random_extent(random_, room), shape(x)[rank - 1]});
  std::vector<Index> subscripts(rank - 1, weft::all);
  subscripts.emplace_back(weft::newaxis);
  Id pairs = reduce(binary(index(x, subscripts), others), {rank}, false);
  if (random_.percent(40)) pairs = unary(pairs);
  return random_.percent(70) ? reduce(pairs, {rank - 1}, false) : pairs;
}

Trial::Id Trial::matmul(Id x) {
  const Shape own = shape(x);
  if (own.size() != 2) throw Undecided();
  const std::int64_t room = limit_ / std::max(count_of(own), std::max({own[0], own[1], std::int64_t{1}}));
  const std::int64_t extent = random_extent(random_, std::max<std::int64_t>(room, 1));
  const bool on_left = random_.percent(50);
  const Id other = own[1] <= room && own[0] <= room && random_.percent(25) ? permute(x)
                   : on_left                                               ? input({own[1], extent})
                                                                           : input({extent, own[0]});
  const auto [a, b] = on_left ? std::pair(x, other) : std::pair(other, x);
  return add({fmt::format("matmul(t{}, t{})", a, b),
              {a, b},
              [](Operands in) { return weft::matmul(in[0], in[1]); },
              reference::matmul(nodes_[a].expected, nodes_[b].expected)});
}

Trial::Id Trial::step(Id x) {
  // A running total of the chances, in percent.
  const std::int64_t roll = random_.below(100);
  if (roll < 11) return unary(x);
  if (roll < 15) return cast(x);
  if (roll < 35) return binary(x, partner(x));
  if (roll < 40) return where(x);
  if (roll < 47) return index(x, random_subscripts(random_, shape(x)));
  if (roll < 53) return permute(x);
  if (roll < 59) return reshape(x, random_reshape(random_, shape(x)));
  if (roll < 62) return broadcast(x);
  if (roll < 73) return normalise(x);
  if (roll < 78) return stencil(x);
  if (roll < 83) return all_pairs(x);
  if (roll < 88) return matmul(x);
  const Dims axes = random_axes(x);
  const bool keepdims = random_.percent(30);
  const Id reduced = reduce(x, axes, keepdims);
  return random_.percent(20) ? binary(reduced, reduce(x, axes, keepdims)) : reduced;
}

}  // namespace test
