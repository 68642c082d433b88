// Seeded complex formulas over random views of one buffer, written back into it, against loops on the host.
#include <complex>

#include "oracle/random.hpp"
#include "oracle/reference.hpp"

namespace test {
namespace {

using namespace weft;

/// Whole numbers this small add and multiply exactly.
template <class Complex>
std::vector<Complex> small_numbers(Random& random, std::int64_t count) {
  std::vector<Complex> numbers(count);
  for (Complex& number : numbers) {
    number.real(random.between(-9, 9));
    number.imag(random.between(-9, 9));
  }
  return numbers;
}

TEST_CASE_TEMPLATE("random complex assignments", Complex, std::complex<float>, std::complex<double>) {
  for (std::uint64_t seed = 0; seed < (emulated() ? 3 : 40); ++seed) {
    Random random(seed);
    const std::int64_t rows = random.between(1, 5);
    const std::int64_t columns = random.between(1, 70);
    const std::vector<Complex> before = small_numbers<Complex>(random, 6 * rows * columns);
    const Tensor storage = asarray(before, device());
    // Dense, reversed, stepped or transposed, and in any part of the buffer.
    const auto draw = [&] {
      const bool transposed = random.percent(25);
      const std::int64_t length = transposed ? rows : columns;
      const std::int64_t step = random.one_of<int>({1, 1, -1, 2});
      const Tensor half = storage.reshape({2, -1, 3 * length})(random.below(2));
      const Tensor view =
          half(all, slice(random.below(length + 1), none))(all, slice(none, none, step))(all, slice(0, length));
      return transposed ? view.T() : view;
    };
    const auto positions = [&](const Tensor& view) {
      return reference::positions(view.shape(), view.strides(), view.data<Complex>() - storage.data<Complex>());
    };
    const Tensor a = draw();
    const Tensor b = draw();
    const Tensor to = random.percent(40) ? a : draw();
    const std::int64_t shift = random.below(columns);

    std::vector<Complex> expected = before;
    const auto [in_a, in_b, in_to] = std::tuple(positions(a), positions(b), positions(to));
    for (std::int64_t i = 0; i < rows * columns; ++i) {
      const Complex rolled = before[in_b[i - i % columns + (i % columns + columns - shift) % columns]];
      expected[in_to[i]] = before[in_a[i]] * std::conj(rolled) + before[in_a[i]].imag();
    }
    to.assign(a * conj(roll(b, shift, 1)) + imag(a));
    INFO("seed ", seed);
    CHECK(storage.to_vector<Complex>() == expected);
  }
}

}  // namespace
}  // namespace test
