// Operands of products, and their contractions by plain loops. Their elements are small whole numbers, whose products
// sum exactly in any order.
#pragma once

#include <complex>
#include <string>
#include <vector>

#include "oracle/random.hpp"

namespace test {

using Numbers = std::vector<std::complex<double>>;

/// Elements in row-major order.
struct Known {
  weft::Shape shape;
  Numbers numbers;
};

/// A tensor on the device under test, whose elements are known without running a kernel.
struct Operand : Known {
  weft::Tensor tensor;
};

Operand random_operand(Random& random, weft::DType dtype, const weft::Shape& shape, const Layout& layout);
/// Row-major, and the same in every run.
weft::Tensor whole_numbers(weft::DType dtype, const weft::Shape& shape, unsigned seed = 0);
Known known(const weft::Tensor& x);

/// `labels` has a letter for each axis of each operand. An extent of 1 broadcasts.
Known contraction(const std::vector<Known>& operands, const std::vector<std::string>& labels,
                  const std::string& output);
/// By the rules of `matmul`.
Known product(const Known& a, const Known& b);

/// How `actual` differs from `expected` rounded to its dtype, or "".
std::string difference(const weft::Tensor& actual, const Known& expected);

}  // namespace test
