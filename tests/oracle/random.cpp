// Seeded random shapes, data and memory layouts.
#include "oracle/random.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace test {
namespace {

using reference::count_of;
using weft::Dims, weft::DType, weft::Index, weft::Shape;

Shape shuffled(Random& random, const Shape& shape) {
  Shape result;
  for (const std::int64_t axis : random.permutation(shape.size())) result.push_back(shape[axis]);
  return result;
}

weft::Slice random_slice(Random& random, std::int64_t extent) {
  const std::int64_t step = random.one_of({1, 1, 1, 1, -1, -1, 2, -2, 3, -5});
  // Bounds near the ends keep most elements. The others may cross, or lie outside.
  const auto bound = [&](bool is_first) -> std::optional<std::int64_t> {
    if (random.percent(45)) return weft::none;
    if (random.percent(15)) return random.between(-extent - 2, extent + 2);
    const std::int64_t margin = random.between(1, 1 + std::min<std::int64_t>(extent / 4, 16));
    return is_first == (step > 0) ? margin : -margin;
  };
  const std::optional<std::int64_t> start = bound(true);
  return weft::slice(start, bound(false), step);
}

Number special_value(Random& random, DType dtype) {
  if (!reference::is_real(dtype)) return random.one_of({reference::lowest(dtype), reference::largest(dtype)});
  const Number tiny = reference::smallest(dtype);
  return reference::round_to(
      dtype, random.one_of<Number>({nan, nan, inf, -inf, -0.0, tiny * reference::epsilon(dtype), -tiny, 3e9, -0x1p63}));
}

}  // namespace

Dims Random::permutation(std::size_t count) {
  Dims order;
  for (std::size_t i = 0; i < count; ++i) {
    order.push_back(static_cast<std::int64_t>(i));
    std::swap(order[i], order[below(std::ssize(order))]);
  }
  return order;
}

DType random_dtype(Random& random) {
  using weft::f32;
  return random.percent(60) ? random.one_of(reference::dtypes) : random.one_of({weft::i32, f32, f32, f32, weft::f64});
}

std::int64_t random_extent(Random& random, std::int64_t limit) {
  const auto near_multiple = [&](std::int64_t unit) {
    const std::int64_t multiple = unit * random.between(1, 4);
    return multiple + random.between(-1, 1);
  };
  while (true) {
    const std::int64_t extent =
        random.one_of({std::int64_t{1}, random.between(2, 4), random.between(2, 4), random.between(5, 32),
                       random.between(5, 32), near_multiple(8), near_multiple(16), near_multiple(64),
                       random.between(33, 500), random.between(500, 20'000), near_multiple(1024)});
    if (extent <= limit) return extent;
  }
}

Shape random_shape(Random& random, std::int64_t fewest, std::int64_t most) {
  const int rank = random.one_of({1, 2, 2, 2, 2, 3, 3, 3, 4, 5});
  while (true) {
    Shape shape;
    for (int axis = 0; axis < rank; ++axis) {
      const std::int64_t room = std::max<std::int64_t>(most / count_of(shape), 1);
      std::int64_t extent = axis > 0 && random.percent(25) ? shape[axis - 1] : random_extent(random, room);
      if (axis == rank - 1 && count_of(shape) * extent < fewest) extent = random.between((room + 3) / 4, room);
      shape.push_back(extent);
    }
    if (count_of(shape) < fewest || count_of(shape) > most) continue;
    // Late axes often have room for only one element.
    if (std::ranges::count(shape, 1) != 0 && random.percent(75)) continue;
    if (fewest == 0 && random.percent(4)) shape[0] = 0;
    return shuffled(random, shape);
  }
}

Shape random_reshape(Random& random, const Shape& shape) {
  Shape result;
  for (const std::int64_t extent : shape) {
    std::vector<std::int64_t> factors{extent};
    const std::int64_t divisor = random.between(1, 16);
    for (std::int64_t factor = divisor; factor >= 1 && factors.size() == 1 && random.percent(90); --factor) {
      if (extent % factor == 0 && result.size() < 4) factors = {factor, extent / factor};
    }
    if (random.percent(50)) std::ranges::reverse(factors);
    for (const std::int64_t factor : factors) {
      if (result.empty() || (result.size() < 5 && random.percent(50))) result.push_back(1);
      result[result.size() - 1] *= factor;
    }
  }
  // Extents in another order cut across the old axes, which index arithmetic alone cannot always express.
  return random.percent(25) ? shuffled(random, result) : result;
}

std::vector<Index> random_subscripts(Random& random, const Shape& shape) {
  std::vector<Index> subscripts;
  for (const std::int64_t extent : shape) {
    if (shape.size() < 5 && random.percent(8)) subscripts.emplace_back(weft::newaxis);
    if (extent > 0 && random.percent(12)) {
      subscripts.emplace_back(random.between(-extent, extent - 1));
    } else {
      subscripts.push_back(random.percent(35) ? Index(weft::all) : Index(random_slice(random, extent)));
    }
    if (random.percent(10)) break;
  }
  return subscripts;
}

std::string show(const std::vector<Index>& subscripts) {
  const auto bound = [](std::optional<std::int64_t> at) { return at ? std::to_string(*at) : "none"; };
  std::string text;
  for (const Index& each : subscripts) {
    if (!text.empty()) text += ", ";
    if (each.kind == Index::Kind::position) text += std::to_string(each.position);
    if (each.kind == Index::Kind::new_axis) text += "newaxis";
    if (each.kind != Index::Kind::range) continue;
    const auto& [start, stop, step] = each.range;
    text += !start && !stop && step == 1 ? "all" : fmt::format("slice({}, {}, {})", bound(start), bound(stop), step);
  }
  return text;
}

std::vector<Number> random_values(Random& random, DType dtype, std::int64_t count) {
  enum class Flavour : std::uint8_t { signs, small, medium, dense };
  const Flavour flavour = random.one_of({Flavour::signs, Flavour::small, Flavour::small, Flavour::medium,
                                         Flavour::medium, Flavour::medium, Flavour::dense, Flavour::dense});
  const bool is_real = reference::is_real(dtype);
  const auto draw = [&]() -> Number {
    if (dtype == weft::bool_) return random.percent(flavour == Flavour::signs ? 99 : 50);
    switch (flavour) {
      case Flavour::signs: return random.one_of({-1, 1});
      case Flavour::small: return random.between(-3, 4);
      case Flavour::medium: return is_real ? random.between(-20, 24) / 4.0L : random.between(-1000, 1000);
      case Flavour::dense: break;
    }
    return static_cast<std::int64_t>(random.bits()) * (is_real ? 0x1p-62L : 1);
  };
  std::vector<Number> values(count);
  for (Number& value : values) value = reference::cast(draw(), weft::i64, dtype);
  for (int specials = count > 0 && random.percent(20) ? 3 : 0; specials > 0; --specials) {
    values[random.below(count)] = special_value(random, dtype);
  }
  return values;
}

Layout random_layout(Random& random, const Shape& shape, bool writable) {
  Layout layout{.strides = reference::row_major_strides(shape)};
  if (random.percent(50)) {
    const bool permuted = random.percent(50);
    const Dims order = random.permutation(shape.size());
    std::int64_t stride = random.one_of({1, 1, 1, 1, 1, 2, 3});
    for (std::size_t i = shape.size(); i-- > 0;) {
      const std::size_t axis = permuted ? order[i] : i;
      layout.strides[axis] = !writable && random.percent(12) ? 0 : random.percent(20) ? -stride : stride;
      if (layout.strides[axis] != 0) stride *= std::max<std::int64_t>(shape[axis], 1);
      if (random.percent(25)) stride += random.between(1, std::min<std::int64_t>(stride, 16));
    }
  }
  if (count_of(shape) == 0) return layout;
  layout.span = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t reach = layout.strides[axis] * (shape[axis] - 1);
    layout.span += std::abs(reach);
    if (reach < 0) layout.offset -= reach;
  }
  return layout;
}

}  // namespace test
