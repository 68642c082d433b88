// Contractions on the host.
#include "oracle/products.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace test {
namespace {

using namespace weft;

bool is_complex(DType dtype) { return dtype == c64 || dtype == c128; }

std::int64_t elements_in(const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}

/// Calls `visit` with each index of `shape`, in row-major order.
void for_each_index(const std::vector<std::int64_t>& shape, const auto& visit) {
  if (std::ranges::count(shape, 0) != 0) return;
  std::vector<std::int64_t> index(shape.size());
  for (std::size_t axis = 1; axis > 0;) {
    visit(index);
    for (axis = shape.size(); axis > 0 && ++index[axis - 1] == shape[axis - 1];) index[--axis] = 0;
  }
}

Numbers draw(Random& random, DType dtype, std::int64_t count) {
  const bool has_sign = dtype != bool_ && (dtype < u8 || dtype > u64);
  Numbers numbers(count);
  for (std::complex<double>& number : numbers) {
    number.real(static_cast<double>(dtype == bool_ ? random.percent(20) : random.between(has_sign ? -3 : 0, 3)));
    if (is_complex(dtype)) number.imag(static_cast<double>(random.between(-3, 3)));
  }
  return numbers;
}

Tensor upload(DType dtype, const Numbers& numbers) {
  if (dtype == c128) return asarray(numbers, device());
  if (dtype == c64) return asarray(std::vector<std::complex<float>>(numbers.begin(), numbers.end()), device());
  return tabulate(dtype, {numbers.size()}, [&](std::int64_t i) { return numbers[i].real(); });
}

}  // namespace

Operand random_operand(Random& random, DType dtype, const Shape& shape, const Layout& layout) {
  const Numbers stored = draw(random, dtype, std::max<std::int64_t>(layout.span, layout.offset + 1));
  const auto owner = std::make_shared<Tensor>(upload(dtype, stored));
  const auto view = [&]<class T>(T /*type*/) {
    return borrow(owner->data<T>() + layout.offset, shape, layout.strides, device(), owner);
  };
  Operand operand{{shape, {}},
                  dtype == c64    ? view(std::complex<float>())
                  : dtype == c128 ? view(std::complex<double>())
                                  : with_type(dtype, view)};
  for_each_index({shape.begin(), shape.end()}, [&](const std::vector<std::int64_t>& index) {
    std::int64_t position = layout.offset;
    for (std::size_t axis = 0; axis < index.size(); ++axis) position += index[axis] * layout.strides[axis];
    operand.numbers.push_back(stored[position]);
  });
  return operand;
}

Tensor whole_numbers(DType dtype, const Shape& shape, unsigned seed) {
  Random random(seed);
  return upload(dtype, draw(random, dtype, elements_in(shape))).reshape(shape);
}

Known known(const Tensor& x) {
  if (x.dtype() == c128) return {x.shape(), x.to_vector<std::complex<double>>()};
  const auto widened = [&](const auto& each) { return Known{x.shape(), {each.begin(), each.end()}}; };
  return x.dtype() == c64 ? widened(x.to_vector<std::complex<float>>()) : widened(values(x));
}

Known contraction(const std::vector<Known>& operands, const std::vector<std::string>& labels,
                  const std::string& output) {
  std::string all = output;
  std::map<char, std::int64_t> extent_of;
  for (std::size_t each = 0; each < operands.size(); ++each) {
    for (std::size_t axis = 0; const char label : labels[each]) {
      if (all.find(label) == std::string::npos) all += label;
      const std::int64_t extent = operands[each].shape[axis++];
      if (extent != 1 || !extent_of.contains(label)) extent_of[label] = extent;
    }
  }
  std::vector<std::int64_t> extents;
  for (const char label : all) extents.push_back(extent_of[label]);
  Known result;
  for (const char label : output) result.shape.push_back(extent_of[label]);
  result.numbers.resize(elements_in(result.shape));

  for_each_index(extents, [&](const std::vector<std::int64_t>& index) {
    const auto position = [&](const Shape& shape, const std::string& own) {
      std::int64_t at = 0;
      for (std::size_t axis = 0; axis < own.size(); ++axis)
        at = at * shape[axis] + (shape[axis] == 1 ? 0 : index[all.find(own[axis])]);
      return at;
    };
    std::complex<double> term = 1;
    for (std::size_t each = 0; each < operands.size(); ++each)
      term *= operands[each].numbers[position(operands[each].shape, labels[each])];
    result.numbers[position(result.shape, output)] += term;
  });
  return result;
}

Known product(const Known& a, const Known& b) {
  const auto batch = [](std::size_t rank) {
    return std::string("ABCDEFGH").substr(10 - std::max<std::size_t>(rank, 2));
  };
  const std::string rows = a.shape.size() > 1 ? "i" : "";
  const std::string columns = b.shape.size() > 1 ? "j" : "";
  return contraction({a, b}, {batch(a.shape.size()) + rows + "k", batch(b.shape.size()) + "k" + columns},
                     batch(std::max(a.shape.size(), b.shape.size())) + rows + columns);
}

std::string difference(const Tensor& actual, const Known& expected) {
  if (actual.shape() != expected.shape)
    return fmt::format("shape {}, not {}", to_string(actual.shape()), to_string(expected.shape));
  const auto rounded = [&](std::complex<double> number) -> std::complex<double> {
    if (is_complex(actual.dtype())) return number;
    return with_type(actual.dtype(), [&]<class T>(T /*type*/) {
      if constexpr (std::integral<T>) return static_cast<double>(static_cast<T>(std::llround(number.real())));
      return static_cast<double>(static_cast<T>(number.real()));
    });
  };
  const Numbers found = known(actual).numbers;
  for (std::size_t i = 0; const std::complex<double> number : found) {
    const std::complex<double> wanted = rounded(expected.numbers[i++]);
    if (number != wanted) {
      return fmt::format("element {} of {} is {}{:+}i, not {}{:+}i", i - 1, to_string(actual.shape()), number.real(),
                         number.imag(), wanted.real(), wanted.imag());
    }
  }
  return "";
}

}  // namespace test
