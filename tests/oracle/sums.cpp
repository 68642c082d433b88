// The oracle's sums and products, each with the bound on its error.
#include <algorithm>
#include <functional>

#include "oracle/sums.hpp"

namespace test::reference {
namespace {

using weft::f32, weft::f64, weft::i64;

/// In extended precision, and pairwise, so that its own error is far below that of f64.
Number total(Row row, auto term) {
  if (row.size() > 16) return total(row.first(row.size() / 2), term) + total(row.subspan(row.size() / 2), term);
  Number result = 0;
  for (const Range& each : row) result += term(each);
  return result;
}

Number finite_magnitude(Range x) {
  const auto magnitude = [](Number end) { return std::isfinite(end) ? std::abs(end) : 0; };
  return std::max(magnitude(x.low), magnitude(x.high));
}

/// The relative error of pairwise summation, with room for short sequential runs at the leaves.
Number pairwise_error(DType dtype, Row row) { return (8 + std::log2(row.size() + 1.0L)) * epsilon(dtype); }

/// Whether every partial sum, in any order, is a small multiple of 1/256 and so is not rounded. Such a sum must be
/// exact, which shows up one lost term among millions.
bool sums_exactly(const Array& x, Row row, Number magnitude) {
  const auto are_multiples_of = [&](Number unit) {
    return magnitude <= unit / epsilon(x.dtype) && std::ranges::all_of(row, [&](Range each) {
             const auto units = static_cast<double>(each.low / unit);
             return each.low == each.high && units == std::trunc(units);
           });
  };
  return !x.rounded_product && (are_multiples_of(1) || are_multiples_of(0x1p-4L) || are_multiples_of(0x1p-8L));
}

Range real_sum(const Array& x, Row row, Number relative_error) {
  const Range sum{total(row, [](Range each) { return each.low; }), total(row, [](Range each) { return each.high; })};
  const Number magnitude = total(row, finite_magnitude);
  if (magnitude > largest(x.dtype) / 2 || std::isnan(sum.low) != std::isnan(sum.high)) throw Undecided();
  // Ranges that reach both infinities could cancel to NaN.
  if (row.size() > 1 && std::isinf(sum.low) && std::isinf(sum.high) && sum.low != sum.high) throw Undecided();
  const Number underflow = x.rounded_product ? row.size() * smallest(x.dtype) * epsilon(x.dtype) : 0;
  const Range result =
      widen(x.dtype, sum, sums_exactly(x, row, magnitude) ? 0 : relative_error * magnitude + underflow);
  // A product that overflowed on its own need not do so inside a fused multiply-add.
  if (x.rounded_product && !std::isfinite(result.low + result.high)) throw Undecided();
  return result;
}

Array fold_integers(const Array& x, std::uint64_t identity, auto op) {
  const DType dtype = is_unsigned(x.dtype) ? weft::u64 : i64;
  return map_rows(x, dtype, [&](Row row) {
    std::uint64_t bits = identity;
    for (const Range& each : row) bits = op(bits, bits_of(each.low));
    return exactly(wrap(dtype, bits));
  });
}

}  // namespace

Array sum(const Array& x) {
  if (!is_real(x.dtype)) return fold_integers(x, 0, std::plus());
  return map_rows(x, x.dtype, [&](Row row) { return real_sum(x, row, pairwise_error(x.dtype, row)); });
}

Array prod(const Array& x) {
  if (!is_real(x.dtype)) return fold_integers(x, 1, std::multiplies());
  return map_rows(x, x.dtype, [&](Row row) {
    Number product = 1;
    Number reach = 1;  // the furthest from 1 that a partial product can get
    Number relative_error = 0;
    for (const Range& each : row) {
      const Number magnitude = finite_magnitude(each);
      if (each.low != each.high && !each.is_nan() && (magnitude == 0 || each.low * each.high <= 0)) throw Undecided();
      product *= each.low;
      if (magnitude == 0) continue;
      reach *= std::max(magnitude, 1 / magnitude);
      if (magnitude != 1) relative_error += epsilon(x.dtype);
      relative_error += 2 * (each.high - each.low) / magnitude;
    }
    if (reach > 1 / smallest(x.dtype) || !(relative_error < 0.01)) throw Undecided();
    return widen(x.dtype, {product, product}, std::isfinite(product) ? 1.1 * relative_error * std::abs(product) : 0);
  });
}

Array mean(const Array& integral_or_real) {
  const Array x = astype(integral_or_real, is_real(integral_or_real.dtype) ? integral_or_real.dtype : f64);
  return map_rows(x, x.dtype, [&](Row row) {
    const Range sum = real_sum(x, row, pairwise_error(x.dtype, row));
    const Range quotient{sum.low / row.size(), sum.high / row.size()};
    return widen(x.dtype, quotient, row.size() == 1 ? 0 : epsilon(x.dtype) * finite_magnitude(quotient));
  });
}

/// Bounds the standard deviation, which moves no further than the elements, or their computed mean, do.
Array var(const Array& integral_or_real) {
  const Array x = astype(integral_or_real, is_real(integral_or_real.dtype) ? integral_or_real.dtype : f64);
  return map_rows(x, x.dtype, [&](Row row) {
    Number uncertainty = 0;
    for (const Range& each : row) {
      if (each.is_exact()) continue;
      if (std::isinf(each.high - each.low)) throw Undecided();
      uncertainty = std::max(uncertainty, each.high - each.low);
    }
    const Number squares = total(row, [](Range each) { return finite_magnitude(each) * finite_magnitude(each); });
    if (squares > largest(x.dtype) / 16) throw Undecided();
    const Number count = row.size();
    const Number centre = total(row, [](Range each) { return each.low; }) / count;
    const Number deviation =
        std::sqrt(total(row, [&](Range each) { return (each.low - centre) * (each.low - centre); }) / count);
    const Number slack = uncertainty + pairwise_error(x.dtype, row) * (deviation + std::sqrt(squares / count));
    if (std::isnan(deviation)) return Range{deviation, deviation};
    const Number low = std::max(deviation - slack, 0.0L);
    const Number high = deviation + slack;
    return widen(x.dtype, {low * low, high * high}, smallest(x.dtype));
  });
}

Range sum_in_any_order(DType dtype, const Line& terms, bool rounded_product) {
  const Array x{dtype, {terms.size()}, terms, false, rounded_product};
  return is_real(dtype) ? real_sum(x, terms, terms.size() * epsilon(dtype)) : astype(sum(x), dtype).elements[0];
}

Array cumulative(const Array& x, int axis, bool product, weft::Initial initial) {
  if (is_half(x.dtype)) return astype(cumulative(astype(x, f32), axis, product, initial), x.dtype);
  const DType dtype = is_real(x.dtype) ? x.dtype : is_unsigned(x.dtype) ? weft::u64 : i64;
  const bool omit = initial == weft::Initial::omit;
  return map_lines(x, axis, dtype, x.shape[axis] + (omit ? 0 : 1), [&](const Line& line) {
    // Where nothing is rounded each total follows from the one before. Elsewhere it costs a reduction of its own.
    const bool exact = !is_real(dtype) || (!product && sums_exactly(x, line, total(line, finite_magnitude)));
    if (!exact && line.size() > 200) throw Undecided();
    Line totals{exactly(product ? 1 : 0)};
    for (auto term = line.begin(); term != line.end(); ++term) {
      const Line terms = exact ? Line{totals.back(), *term} : Line(line.begin(), term + 1);
      totals.push_back(product ? prod({dtype, {terms.size()}, terms}).elements[0]
                               : sum_in_any_order(dtype, terms, x.rounded_product));
    }
    return Line(totals.begin() + (omit ? 1 : 0), totals.end());
  });
}

Array matmul(const Array& a, const Array& b) {
  if (is_half(promote(a, b))) throw Undecided();
  const Array rows = reshape(a, {a.shape[0], 1, a.shape[1]});
  const Array products = multiply(rows, permute_dims(b, {1, 0}));
  if (!is_real(products.dtype)) return astype(sum(products), products.dtype);
  // A library may add the products one after another.
  return map_rows(products, products.dtype,
                  [&](Row row) { return real_sum(products, row, row.size() * epsilon(products.dtype)); });
}

}  // namespace test::reference
