// The oracle's reductions.
#include <algorithm>
#include <array>

#include "oracle/mapping.hpp"
#include "oracle/sums.hpp"

namespace test::reference {
namespace {

using weft::Axes, weft::bool_, weft::Expr, weft::f32, weft::i64, weft::KeepDims;

/// 16-bit reals are reduced in f32, and the result is rounded once.
template <Array (*reduction)(const Array&)>
Array widely(const Array& x) {
  return is_half(x.dtype) ? astype(reduction(astype(x, f32)), x.dtype) : reduction(x);
}

template <Range (*pick)(Range, Range)>
Array extreme(const Array& x) {
  if (x.shape[x.shape.size() - 1] == 0) throw Undecided();
  return map_rows(x, x.dtype, [](Row row) {
    Range result = row.front();
    for (const Range& each : row) result = pick(result, each);
    return result;
  });
}

/// `sign` is 1 for the largest, and -1 for the smallest.
template <int sign>
Array position_of_extreme(const Array& x) {
  if (x.shape[x.shape.size() - 1] == 0) throw Undecided();
  const auto worst = [](Range each) { return sign > 0 ? each.low : -each.high; };
  const auto best = [](Range each) { return sign > 0 ? each.high : -each.low; };
  return map_rows(x, i64, [&](Row row) {
    auto winner = std::ranges::find_if(row, &Range::is_nan);
    if (winner == row.end()) {
      winner = std::ranges::max_element(row, {}, worst);
      for (auto rival = row.begin(); rival != row.end(); ++rival) {
        if (rival < winner && best(*rival) >= worst(*winner)) throw Undecided();
        if (rival > winner && best(*rival) > worst(*winner)) throw Undecided();
      }
    }
    const Number position = winner - row.begin();
    return Range{position, position};
  });
}

Array count_nonzero(const Array& x) { return sum(astype(x, bool_)); }
Array any(const Array& x) { return astype(count_nonzero(x), bool_); }
Array all(const Array& x) { return logical_not(any(logical_not(x))); }

Array nansum(const Array& x) {
  return widely<sum>(map(x, x.dtype, [](Number value) { return std::isnan(value) ? 0 : value; }));
}

Range smaller_number(Range a, Range b) { return a.is_nan() ? b : b.is_nan() ? a : smaller(a, b); }

Array median(const Array& x) {
  const int last = static_cast<int>(x.shape.size()) - 1;
  const std::int64_t count = x.shape[last];
  if (count == 0) throw Undecided();
  const Array sorted = sort(x, last, weft::Direction::ascending);
  return widely<mean>(map_lines(sorted, last, x.dtype, 2 - count % 2, [&](const Line& line) {
    return line.back().is_nan() ? Line(2 - count % 2, line.back()) : Line(&line[(count - 1) / 2], &line[count / 2] + 1);
  }));
}

Array parity(const Array& x) {
  if (is_real(x.dtype)) throw Undecided();
  return map_rows(x, x.dtype, [&](Row row) {
    std::uint64_t bits = 0;
    for (const Range& each : row) bits ^= bits_of(each.low);
    return exactly(wrap(x.dtype, bits));
  });
}

Array last_positive(const Array& x) {
  return map_rows(x, x.dtype, [](Row row) {
    Range last;
    for (const Range& each : row) {
      if ((each.low > 0) != (each.high > 0)) throw Undecided();
      if (each.low > 0) last = each;
    }
    return last;
  });
}

Expr last_positive_formula(const Expr& x, const Axes& axes, KeepDims keep) {
  const auto later = [](const Expr& a, const Expr& b) { return where(b > 0, b, a); };
  return weft::reduce(where(x > 0, x, false), false, later, axes, keep);
}

}  // namespace

std::span<const Reduction> reductions() {
  static constexpr auto table = std::to_array<Reduction>({
      {"sum", weft::sum, widely<sum>},
      {"prod", weft::prod, widely<prod>},
      {"mean", weft::mean, widely<mean>},
      {"var", [](const Expr& x, const Axes& axes, KeepDims keep) { return weft::var(x, axes, keep); }, widely<var>},
      {"max", weft::max, extreme<larger>},
      {"min", weft::min, extreme<smaller>},
      {"argmax", weft::argmax, position_of_extreme<1>},
      {"argmin", weft::argmin, position_of_extreme<-1>},
      {"any", weft::any, any},
      {"all", [](const Expr& x, const Axes& axes, KeepDims keep) { return weft::all(x, axes, keep); }, all},
      {"count_nonzero", weft::count_nonzero, count_nonzero},
      {"nansum", weft::nansum, nansum},
      {"nanmin", weft::nanmin, extreme<smaller_number>},
      {"reduce by xor",
       [](const Expr& x, const Axes& axes, KeepDims keep) {
         return weft::reduce(x, false, weft::bitwise_xor, axes, keep);
       },
       parity},
  });
  return table;
}

std::span<const Reduction> staged_reductions() {
  static constexpr auto table = std::to_array<Reduction>({
      {"median", weft::median, median},
      {"reduce to the last positive", last_positive_formula, last_positive},
  });
  return table;
}

Array reduce(const Reduction& reduction, const Array& x, const Dims& axes, bool keepdims) {
  const auto is_reduced = [&](std::int64_t axis) { return std::ranges::count(axes, axis) != 0; };
  Dims order;
  Shape rows;
  Shape result;
  std::int64_t length = 1;
  for (std::int64_t axis = 0; axis < std::ssize(x.shape); ++axis) {
    if (!is_reduced(axis) || keepdims) result.push_back(is_reduced(axis) ? 1 : x.shape[axis]);
    if (is_reduced(axis)) continue;
    order.push_back(axis);
    rows.push_back(x.shape[axis]);
  }
  for (std::int64_t axis = 0; axis < std::ssize(x.shape); ++axis) {
    if (!is_reduced(axis)) continue;
    order.push_back(axis);
    length *= x.shape[axis];
  }
  rows.push_back(length);
  return reshape(reduction.expected(reshape(permute_dims(x, order), rows)), result);
}

}  // namespace test::reference
