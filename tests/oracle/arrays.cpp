// The oracle's arrays: making them, viewing them, and comparing them with tensors.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "oracle/reference.hpp"

namespace test::reference {
namespace {

struct Run {
  std::int64_t first;
  std::int64_t count;
};

/// The positions that Python's `slice.indices` gives.
Run resolve(const weft::Slice& slice, std::int64_t extent) {
  const bool forward = slice.step > 0;
  const std::int64_t lowest = forward ? 0 : -1;
  const std::int64_t highest = forward ? extent : extent - 1;
  const auto clamp = [&](std::int64_t bound) {
    return std::clamp(bound < 0 ? bound + extent : bound, lowest, highest);
  };
  const std::int64_t start = slice.start ? clamp(*slice.start) : forward ? lowest : highest;
  const std::int64_t stop = slice.stop ? clamp(*slice.stop) : forward ? highest : lowest;
  std::int64_t count = 0;
  for (std::int64_t at = start; forward ? at < stop : at > stop; at += slice.step) ++count;
  return {start, count};
}

}  // namespace

Array from_values(DType dtype, const Shape& shape, std::span<const Number> values) {
  Array result{dtype, shape, {}};
  result.elements.reserve(values.size());
  for (const Number value : values) result.elements.push_back({value, value});
  return result;
}

Array from_tensor(const weft::Tensor& x) { return from_values(x.dtype(), x.shape(), values(x)); }

Array from_scalar(weft::Scalar x) {
  const Number value = x.dtype() == weft::f64 ? Number{x.real()} : wrap(x.dtype(), x.integer());
  return {.dtype = x.dtype(), .shape = {}, .elements = {{value, value}}, .weak = true};
}

std::string mismatch(const weft::Tensor& actual, const Array& expected) {
  const DType dtype = expected.dtype;
  if (actual.dtype() != dtype || actual.shape() != expected.shape) {
    return fmt::format("got {} {}, expected {} {}", to_string(actual.dtype()), to_string(actual.shape()),
                       to_string(dtype), to_string(expected.shape));
  }
  const std::vector<Number> got = values(actual);
  std::string text;
  int wrong = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const Range& allowed = expected.elements[i];
    if (allowed.contains(got[i]) || ++wrong > 3) continue;
    text += fmt::format("; [{}] is {}, expected {}", i, show(dtype, got[i]), show(dtype, allowed.low));
    if (!allowed.is_exact()) text += " to " + show(dtype, allowed.high);
  }
  return wrong == 0 ? "" : fmt::format("{} of {} elements are wrong{}", wrong, got.size(), text);
}

std::int64_t count_of(const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}

Dims row_major_strides(const Shape& shape) {
  Dims strides = shape;
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) strides[axis] = stride;
  return strides;
}

std::vector<std::int64_t> positions(const Shape& shape, const Dims& strides, std::int64_t offset) {
  std::vector<std::int64_t> outer{offset};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    std::vector<std::int64_t> inner;
    inner.reserve(outer.size() * shape[axis]);
    for (const std::int64_t base : outer) {
      for (std::int64_t i = 0; i < shape[axis]; ++i) inner.push_back(base + i * strides[axis]);
    }
    outer = std::move(inner);
  }
  return outer;
}

Array gather(const Array& x, const Shape& shape, const Dims& strides, std::int64_t offset) {
  Array result{.dtype = x.dtype, .shape = shape, .elements = {}, .rounded_product = x.rounded_product};
  result.elements.reserve(count_of(shape));
  for (const std::int64_t position : positions(shape, strides, offset)) {
    result.elements.push_back(x.elements.at(position));
  }
  return result;
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  if (a.size() < b.size()) return broadcast_shapes(b, a);
  Shape result = a;
  for (std::size_t axis = 0; axis < b.size(); ++axis) {
    std::int64_t& extent = result[a.size() - b.size() + axis];
    if (extent == 1) extent = b[axis];
    if (b[axis] != 1 && b[axis] != extent) throw Undecided();
  }
  return result;
}

Array broadcast_to(const Array& x, const Shape& shape) {
  const Dims own = row_major_strides(x.shape);
  Dims strides = Dims::filled(shape.size() - x.shape.size(), 0);
  for (std::size_t axis = 0; axis < x.shape.size(); ++axis) strides.push_back(x.shape[axis] == 1 ? 0 : own[axis]);
  return gather(x, shape, strides, 0);
}

Array permute_dims(const Array& x, const Dims& axes) {
  const Dims own = row_major_strides(x.shape);
  Shape shape;
  Dims strides;
  for (const std::int64_t axis : axes) {
    shape.push_back(x.shape[axis]);
    strides.push_back(own[axis]);
  }
  return gather(x, shape, strides, 0);
}

Array reshape(Array x, const Shape& shape) {
  x.shape = shape;
  return x;
}

Array index(const Array& x, std::span<const weft::Index> indices) {
  using Kind = weft::Index::Kind;
  const Dims own = row_major_strides(x.shape);
  Shape shape;
  Dims strides;
  std::int64_t offset = 0;
  std::size_t axis = 0;
  const auto add_axis = [&](std::int64_t extent, std::int64_t stride) {
    shape.push_back(extent);
    strides.push_back(stride);
  };
  for (const weft::Index& each : indices) {
    if (each.kind == Kind::new_axis) {
      add_axis(1, 0);
      continue;
    }
    if (each.kind == Kind::position) {
      offset += (each.position < 0 ? each.position + x.shape[axis] : each.position) * own[axis];
    } else {
      const Run run = resolve(each.range, x.shape[axis]);
      offset += run.first * own[axis];
      add_axis(run.count, each.range.step * own[axis]);
    }
    ++axis;
  }
  for (; axis < x.shape.size(); ++axis) add_axis(x.shape[axis], own[axis]);
  return gather(x, shape, strides, offset);
}

}  // namespace test::reference
