// Borrowing from spans, from Eigen and from mdspans. It is a program of its own, as only it needs their headers.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include <Eigen/Core>
#include <array>
#include <complex>
#include <list>
#include <span>
#include <vector>
#if __has_include(<cuda/std/mdspan>)
#include <cuda/std/mdspan>
#endif

#include <weft/weft.hpp>

namespace {

using weft::borrow, weft::Shape, weft::Tensor;
using Ints = std::vector<int>;

template <class T>
concept Borrowable = requires { borrow(std::declval<T>()); };

bool is_writable(const Tensor& x) {
  try {
    x.assign(x);
  } catch (const weft::Error&) {
    return false;
  }
  return true;
}

/// The least that counts as an mdspan.
struct Grid {
  static constexpr int rank() { return 2; }
  int* data_handle() const { return data; }
  int extent(std::size_t axis) const { return axis == 0 ? 2 : 3; }
  int stride(std::size_t axis) const { return axis == 0 ? 1 : 2; }
  int* data;
};

struct Backwards : Grid {
  int stride(std::size_t axis) const { return -Grid::stride(axis); }
  auto mapping() const {
    return [](std::size_t i, std::size_t j) { return 5 - i - 2 * j; };
  }
};

struct Tiled : Grid {
  bool is_strided() const { return false; }
};

struct Scaled : Grid {
  using reference = int;
};

}  // namespace

TEST_CASE("a span, a vector or an array is borrowed as one axis") {
  Ints values{1, 2, 3, 4};
  borrow(std::span(values).subspan(1, 2)) += 10;
  CHECK(values == Ints{1, 12, 13, 4});
  CHECK(borrow(values).data<int>() == values.data());
  CHECK(borrow(std::span<int>()).shape() == Shape{0});
  std::array<std::complex<double>, 3> numbers{};
  CHECK(borrow(numbers).dtype() == weft::c128);

  CHECK_FALSE(is_writable(borrow(std::as_const(values))));
  CHECK_FALSE(is_writable(borrow(std::span<const int, 4>(values))));
  static_assert(!Borrowable<Ints> && !Borrowable<std::list<int>&> && !Borrowable<std::vector<bool>&>);
}

TEST_CASE("Eigen's matrices and their views are borrowed with their own strides") {
  const auto agrees = [](auto&& matrix) {
    Ints expected;
    for (Eigen::Index i = 0; i < matrix.size(); ++i) expected.push_back(matrix(i / matrix.cols(), i % matrix.cols()));
    const Tensor x = borrow(matrix);
    const Shape shape =
        int{matrix.IsVectorAtCompileTime} == 1 ? Shape{matrix.size()} : Shape{matrix.rows(), matrix.cols()};
    return x.data<const int>() == matrix.data() && x.shape() == shape && x.to_vector<int>() == expected;
  };
  Eigen::MatrixXi m(4, 5);
  for (int i = 0; i < 20; ++i) m.data()[i] = i;
  Eigen::Map<Eigen::Array<int, 4, 5, Eigen::RowMajor>> by_rows(m.data());
  CHECK(agrees(m));
  CHECK(agrees(by_rows));
  CHECK(agrees(m.transpose()));
  CHECK(agrees(m.block(1, 2, 3, 2)));
  CHECK(agrees(m.block(1, 2, 1, 3)));
  CHECK(agrees(m.row(2)));
  CHECK(agrees(m.col(2)));
  CHECK(agrees(by_rows.col(1)));
  CHECK(agrees(m.diagonal()));
  CHECK(agrees(Eigen::Ref<Eigen::MatrixXi>(m.topRows(2))));
  CHECK(agrees(Eigen::Map<Eigen::MatrixXi, 0, Eigen::Stride<7, 2>>(m.data(), 3, 2)));

  borrow(m.row(1)).assign(-1);
  CHECK(m(1, 4) == -1);
  CHECK_FALSE(is_writable(borrow(std::as_const(m))));
  CHECK_FALSE(is_writable(borrow(std::as_const(m).col(0))));
  static_assert(Borrowable<Eigen::Vector3f&> && !Borrowable<Eigen::Vector3f> && !Borrowable<Eigen::MatrixXi>);
  static_assert(!Borrowable<decltype(m + m)> && !Borrowable<decltype((m + m).transpose())>);
}

TEST_CASE("anything shaped like an mdspan is borrowed, if strides describe it") {
  Ints values{0, 1, 2, 3, 4, 5};
  CHECK(borrow(Grid{values.data()}).to_vector<int>() == Ints{0, 2, 4, 1, 3, 5});
  CHECK(borrow(Backwards{values.data()}).to_vector<int>() == Ints{5, 3, 1, 4, 2, 0});
  CHECK_THROWS_WITH(borrow(Tiled{values.data()}), "borrow: the layout of this mdspan is not strided");
  static_assert(!Borrowable<Scaled>);
}

#if __has_include(<cuda/std/mdspan>)
TEST_CASE("an implementation of the standard's mdspan is borrowed in every layout") {
  using cuda::std::mdspan, cuda::std::dextents, cuda::std::extents;
  using Matrix = dextents<std::size_t, 2>;
  Ints values{0, 1, 2, 3, 4, 5};
  borrow(mdspan(values.data(), 2, 3))(1) += 10;
  CHECK(values == Ints{0, 1, 2, 13, 14, 15});
  const Tensor left = borrow(mdspan<const int, extents<int, 2, 3>, cuda::std::layout_left>(values.data()));
  CHECK(left.to_vector<int>() == Ints{0, 2, 14, 1, 13, 15});
  CHECK_FALSE(is_writable(left));
  const cuda::std::layout_stride::mapping<Matrix> strided(Matrix(2, 2), cuda::std::array{1, 4});
  CHECK(borrow(mdspan(values.data(), strided)).to_vector<int>() == Ints{0, 14, 1, 15});
  CHECK(borrow(mdspan<int, extents<int>>(&values[2])).item<int>() == 2);
  CHECK(borrow(mdspan(values.data(), 0, 3)).shape() == Shape{0, 3});
}
#endif
