// The steps of a trial that move elements about. They become masked loads, gathers and library calls.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "oracle/trial.hpp"

namespace test {

using reference::count_of, reference::Undecided;
using weft::Dims, weft::DType, weft::Expr, weft::Shape;

Trial::Axis Trial::random_axis(Id x) {
  const int rank = static_cast<int>(shape(x).size());
  if (rank == 0) throw Undecided();
  const int axis = random_.percent(40) ? rank - 1 : static_cast<int>(random_.below(rank));
  return {axis, random_.percent(30) ? axis - rank : axis, shape(x)[axis]};
}

std::int64_t Trial::room_along(Id x, Axis axis) {
  Shape others = shape(x);
  others[axis.number] = 1;
  return std::max<std::int64_t>(limit_ / std::max<std::int64_t>(count_of(others), 1), 1);
}

Trial::Id Trial::concat(Id x) {
  const Axis axis = random_axis(x);
  std::vector<Id> parts{x};
  for (std::int64_t more = random_.one_of({1, 1, 1, 2, 4}); more > 0; --more) {
    Shape part = shape(x);
    part[axis.number] = random_.percent(5) ? 0 : random_extent(random_, axis.extent + 2);
    std::vector<weft::Index> subscripts(axis.number, weft::all);
    subscripts.emplace_back(weft::slice(-part[axis.number], weft::none));
    const std::int64_t roll = random_.below(100);
    const Id other = roll < 40 ? input(part) : roll < 55 ? generator(part) : roll < 80 ? index(x, subscripts) : x;
    const Id next = random_.percent(30) ? unary(other) : other;
    parts.insert(parts.begin() + random_.between(0, std::ssize(parts)), next);
  }
  // Promotion is not associative, so the parts are kept to two dtypes.
  Array expected = nodes_[parts[0]].expected;
  std::string names = fmt::format("t{}", parts[0]);
  for (const Id part : std::span(parts).subspan(1)) {
    if (parts.size() > 2 && nodes_[part].expected.dtype != expected.dtype) throw Undecided();
    expected = reference::concat(expected, nodes_[part].expected, axis.number);
    names += fmt::format(", t{}", part);
  }
  return add({fmt::format("concat({{{}}}, {})", names, axis.spelled), parts,
              [=](Operands in) { return weft::concat({in.begin(), in.end()}, axis.spelled); }, std::move(expected)});
}

Trial::Id Trial::pad(Id x) {
  const Axis last = random_axis(x);
  const bool constant = random_.percent(50);
  const auto mode = static_cast<weft::PadMode>(random_.below(4));
  const Id value = scalar();
  if (constant && reference::promote(nodes_[x].expected, nodes_[value].expected) != nodes_[x].expected.dtype)
    throw Undecided();
  std::vector<weft::Padding> widths(shape(x).size());
  Array expected = nodes_[x].expected;
  std::string text;
  for (int axis = 0; axis < std::ssize(widths); ++axis) {
    weft::Padding& width = widths[axis];
    if (axis == last.number || random_.percent(40))
      width = {random_.one_of({0, 1, 1, 2, 7, 16}), random_.one_of({0, 1, 1, 3, 21})};
    expected = constant ? reference::pad(expected, width, nodes_[value].expected, axis)
                        : reference::pad(expected, width, mode, axis);
    if (count_of(expected.shape) > limit_) throw Undecided();
    text += fmt::format("{{{}, {}}}, ", width.before, width.after);
  }
  const std::string filling = constant ? fmt::format("t{}", value) : fmt::format("PadMode({})", static_cast<int>(mode));
  return add({fmt::format("pad(t{}, {{{}}}, {})", x, text, filling),
              {x, value},
              [=](Operands in) { return constant ? weft::pad(in[0], widths, in[1]) : weft::pad(in[0], widths, mode); },
              std::move(expected)});
}

Trial::Id Trial::rearrange(Id x) {
  const Axis axis = random_axis(x);
  const Array own = nodes_[x].expected;
  const std::int64_t count =
      random_.between(1, std::min<std::int64_t>(5, room_along(x, axis) / std::max<std::int64_t>(axis.extent, 1) + 1));
  const std::int64_t shift =
      random_.percent(50) ? random_.between(-3, 3) : random_.between(-2 * axis.extent, 2 * axis.extent);
  const auto step = [&](const std::string& call, auto formula, Array expected) {
    return add({fmt::format(fmt::runtime(call), fmt::format("t{}", x), axis.spelled, count, shift),
                {x},
                [=](Operands in) { return formula(in[0]); },
                std::move(expected)});
  };
  switch (random_.below(own.shape.size() < 2 ? 7 : 10)) {
    case 0:
      return step("flip({0}, {1})", [=](const Expr& e) { return weft::flip(e, axis.spelled); }, flip(own, axis.number));
    case 1:
    case 2:
      return step(
          "roll({0}, {3}, {1})", [=](const Expr& e) { return weft::roll(e, shift, axis.spelled); },
          roll(own, shift, axis.number));
    case 3:
      return step(
          "roll({0}, {3})", [=](const Expr& e) { return weft::roll(e, shift); },
          reference::reshape(roll(reference::reshape(own, {count_of(own.shape)}), shift, 0), own.shape));
    case 4:
      return step(
          "repeat({0}, {2}, {1})", [=](const Expr& e) { return weft::repeat(e, count, axis.spelled); },
          repeat(own, count, axis.number));
    case 5: {
      Dims counts = Dims::filled(own.shape.size(), 1);
      counts[axis.number] = count;
      return step(
          "tile({0}, " + to_string(counts) + ")", [=](const Expr& e) { return weft::tile(e, counts); },
          tile(own, count, axis.number));
    }
    case 6:
      if (count > axis.extent) throw Undecided();
      return step(
          "sliding_window_view({0}, {2}, {1})",
          [=](const Expr& e) { return weft::sliding_window_view(e, {count}, axis.spelled); },
          windows(own, count, axis.number));
    case 7:
      return step("tril({0}, {3})", [=](const Expr& e) { return weft::tril(e, shift); }, band(own, INT64_MIN, shift));
    case 8:
      return step("triu({0}, {3})", [=](const Expr& e) { return weft::triu(e, shift); }, band(own, shift, INT64_MAX));
    default:
      return step("diagonal({0}, {3})", [=](const Expr& e) { return weft::diagonal(e, shift); }, diagonal(own, shift));
  }
}

/// Indices along `axis` of `x`: a vector, or with the rank of `x`.
Trial::Id Trial::indices(Id x, Axis axis, bool ranked) {
  if (axis.extent == 0) throw Undecided();
  Shape own;
  for (const std::int64_t extent : shape(x)) own.push_back(random_.percent(25) ? 1 : extent);
  own[axis.number] = random_extent(random_, room_along(x, axis));
  if (!ranked) own = {own[axis.number]};

  // Where a load is masked off it gives 0, and the offset makes a bad index of that. It must not be reported.
  const DType dtype =
      random_.percent(50) ? weft::i64 : random_.one_of({weft::i8, weft::u8, weft::i32, weft::u32, weft::u64});
  const std::int64_t offset = random_.percent(40) ? axis.extent + 1 : 0;
  if (axis.extent + offset > reference::largest(dtype)) throw Undecided();
  const std::int64_t least = reference::is_signed(dtype) ? -axis.extent : 0;
  const Id stored = input(place_in_new_buffer(dtype, own, false, std::pair(least + offset, axis.extent - 1 + offset)));
  return offset == 0 ? stored : binary(reference::arithmetic_functions()[1], stored, scalar(offset));
}

Trial::Id Trial::take(Id x) {
  const Axis axis = random_axis(x);
  const bool ranked = random_.percent(50);
  const Id at = indices(x, axis, ranked);
  return add({fmt::format("take{}(t{}, t{}, {})", ranked ? "_along_axis" : "", x, at, axis.spelled),
              {x, at},
              [=](Operands in) {
                return ranked ? weft::take_along_axis(in[0], in[1], axis.spelled)
                              : weft::take(in[0], in[1], axis.spelled);
              },
              take_along_axis(nodes_[x].expected, nodes_[at].expected, axis.number)});
}

Trial::Id Trial::scatter(Id x) {
  const Axis axis = random_axis(x);
  const bool adding = random_.percent(60);
  const Id at = indices(x, axis, random_.percent(50));
  Shape slots = shape(x);
  slots[axis.number] = shape(at)[shape(at).size() == 1 ? 0 : axis.number];
  const Id values = random_.percent(15) ? scalar() : input(slots);
  const auto function = adding ? weft::scatter_add : weft::scatter;
  return add(
      {fmt::format("scatter{}(t{}, t{}, t{}, {})", adding ? "_add" : "", x, at, values, axis.spelled),
       {x, at, values},
       [=](Operands in) { return function(in[0], in[1], in[2], axis.spelled); },
       reference::scatter(nodes_[x].expected, nodes_[at].expected, nodes_[values].expected, axis.number, adding)});
}

Trial::Id Trial::sort(Id x, bool positions, weft::Direction direction) {
  const Axis axis = random_axis(x);
  const auto function = positions ? weft::argsort : weft::sort;
  return add({fmt::format("{}sort(t{}, {}{})", positions ? "arg" : "", x, axis.spelled,
                          direction == weft::descending ? ", descending" : ""),
              {x},
              [=](Operands in) { return function(in[0], axis.spelled, direction); },
              (positions ? reference::argsort : reference::sort)(nodes_[x].expected, axis.number, direction)});
}

Trial::Id Trial::search(Id x) {
  const Id sorted = sort(input(Shape{random_extent(random_, 100)}), false, weft::Direction::ascending);
  const auto side = static_cast<weft::Side>(random_.percent(50));
  return add({fmt::format("searchsorted(t{}, t{}, Side({}))", sorted, x, static_cast<int>(side)),
              {sorted, x},
              [=](Operands in) { return weft::searchsorted(in[0], in[1], side); },
              searchsorted(nodes_[sorted].expected, nodes_[x].expected, side)});
}

Trial::Id Trial::scan(Id x) {
  const Axis axis = random_axis(x);
  const bool product = random_.percent(25);
  const auto initial = static_cast<weft::Initial>(random_.percent(25));
  const auto function = product ? weft::cumulative_prod : weft::cumulative_sum;
  return add({fmt::format("cumulative_{}(t{}, {}, Initial({}))", product ? "prod" : "sum", x, axis.spelled,
                          static_cast<int>(initial)),
              {x},
              [=](Operands in) { return function(in[0], axis.spelled, initial); },
              cumulative(nodes_[x].expected, axis.number, product, initial)});
}

Trial::Id Trial::move(Id x) {
  const std::int64_t roll = random_.below(100);
  return roll < 22 ? concat(x) : roll < 42 ? pad(x) : roll < 78 ? rearrange(x) : take(x);
}

Trial::Id Trial::staged(Id x) {
  const std::int64_t roll = random_.below(100);
  if (roll < 25) return scan(x);
  if (roll < 50) return scatter(x);
  if (roll < 60) return search(x);
  const Dims axes = random_axes(x);
  if (roll < 75) return reduce(random_.one_of(reference::staged_reductions()), x, axes, roll % 2 == 0);
  return sort(x, roll % 2 == 0, static_cast<weft::Direction>(random_.percent(40)));
}

}  // namespace test
