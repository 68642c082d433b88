// Views, and the formulas that rearrange elements. Expected values are NumPy's.
#include "support.hpp"

namespace test {
namespace {

using namespace weft;

template <class X>
std::vector<Example> strided_examples(const X& x) {
  return {
      {flip(x), "i32 [[5, 4, 3], [2, 1, 0]]"},
      {flip(x, -1), "i32 [[2, 1, 0], [5, 4, 3]]"},
      {matrix_transpose(expand_dims(x)), "i32 [[[0, 3], [1, 4], [2, 5]]]"},
      {moveaxis(expand_dims(x, -1), 0, -1), "i32 [[[0, 3]], [[1, 4]], [[2, 5]]]"},
      {squeeze(x(newaxis, all, slice(1, 2))), "i32 [1, 4]"},
      {squeeze(x(newaxis, all, slice(1, 2)), -1), "i32 [[1, 4]]"},
      {diagonal(x), "i32 [0, 4]"},
      {diagonal(x, 2), "i32 [2]"},
      {diagonal(x, -1), "i32 [3]"},
      {diagonal(x, 9), "i32 (0,)"},
      {sliding_window_view(x, {2}), "i32 [[[0, 1], [1, 2]], [[3, 4], [4, 5]]]"},
      {sliding_window_view(x, {2, 2}), "i32 [[[[0, 1], [3, 4]], [[1, 2], [4, 5]]]]"},
      {sliding_window_view(x, {2}, 0), "i32 [[[0, 3], [1, 4], [2, 5]]]"},
      {unstack(x, 1).at(2), "i32 [2, 5]"},
  };
}

TEST_CASE("views by strides mean the same for tensors and formulas, and run nothing") {
  const Tensor x = iota(i32, {2, 3});
  CHECK(COST_OF(strided_examples(x)).launches == 0);
  check_examples(strided_examples(x));
  check_examples(strided_examples(abs(x)));
}

TEST_CASE("a diagonal or a flipped view can be assigned to, but overlapping windows cannot") {
  const Tensor x = iota(i32, {3, 3});
  diagonal(x).assign(diagonal(flip(x, 0)));
  diagonal(x, -1) += 100;
  CHECK(show(x) == "i32 [[6, 1, 2], [103, 4, 5], [6, 107, 2]]");
  CHECK(ERROR_OF(sliding_window_view(x, {2}).assign(0)).starts_with("assign: "));
}

TEST_CASE("joining, rolling and repeating") {
  const Tensor x = iota(i32, {2, 3});
  const Tensor v = tensor(i32, {7, 8});
  check_examples({
      {concat({x, v(all, newaxis)}, -1), "i32 [[0, 1, 2, 7], [3, 4, 5, 8]]"},
      {concat({v, tensor(f32, {0.5}), v(slice(0, 0)), -v}), "f64 [7, 8, 0.5, -7, -8]"},
      {stack({v, v * 2}), "i32 [[7, 8], [14, 16]]"},
      {stack({v, v * 2}, -1), "i32 [[7, 14], [8, 16]]"},
      {stack({v(0), sum(v)}), "i64 [7, 15]"},
      {roll(x, 1), "i32 [[5, 0, 1], [2, 3, 4]]"},
      {roll(x, -7, 1), "i32 [[1, 2, 0], [4, 5, 3]]"},
      {roll(x, 1, {0, 1}), "i32 [[5, 3, 4], [2, 0, 1]]"},
      {roll(x, {1, -1}, {0, 1}), "i32 [[4, 5, 3], [1, 2, 0]]"},
      {roll(v(slice(0, 0)), 3), "i32 (0,)"},
      {tile(v, {2, 2}), "i32 [[7, 8, 7, 8], [7, 8, 7, 8]]"},
      {tile(x, {2}), "i32 [[0, 1, 2, 0, 1, 2], [3, 4, 5, 3, 4, 5]]"},
      {tile(v, {0}), "i32 (0,)"},
      {repeat(x.T(), 2), "i32 [0, 0, 3, 3, 1, 1, 4, 4, 2, 2, 5, 5]"},
      {repeat(x, 2, 0), "i32 [[0, 1, 2], [0, 1, 2], [3, 4, 5], [3, 4, 5]]"},
  });
}

TEST_CASE("padding, which may be wider than what it pads") {
  const Tensor v = tensor(u8, {1, 2, 3});
  check_examples({
      {pad(v, {{5, 4}}), "u8 [0, 0, 0, 0, 0, 1, 2, 3, 0, 0, 0, 0]"},
      {pad(v, {{5, 4}}, max(v) + 1), "u8 [4, 4, 4, 4, 4, 1, 2, 3, 4, 4, 4, 4]"},
      {pad(v, {{5, 4}}, PadMode::edge), "u8 [1, 1, 1, 1, 1, 1, 2, 3, 3, 3, 3, 3]"},
      {pad(v, {{5, 4}}, PadMode::reflect), "u8 [2, 1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3]"},
      {pad(v, {{5, 4}}, PadMode::symmetric), "u8 [2, 3, 3, 2, 1, 1, 2, 3, 3, 2, 1, 1]"},
      {pad(v, {{5, 4}}, PadMode::wrap), "u8 [2, 3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1]"},
      {pad(v(newaxis), {{1, 0}}, 9), "u8 [[9, 9, 9, 9], [9, 1, 2, 3]]"},
      {pad(v(slice(0, 0)), {{1, 1}}, 9), "u8 [9, 9]"},
  });
}

TEST_CASE("triangles, diagonal matrices, differences and grids") {
  const Tensor x = matrix(f32, {{1, nan, 3}, {inf, 5, 6}});
  const Tensor v = tensor(f32, {1, 4, 9});
  const Tensor w = tensor(f32, {7, inf});
  check_examples({
      {tril(x), "f32 [[1, 0, 0], [inf, 5, 0]]"},
      {triu(x, 1), "f32 [[0, nan, 3], [0, 0, 6]]"},
      {tril(x(newaxis), INT64_MIN), "f32 [[[0, 0, 0], [0, 0, 0]]]"},
      {diag(w), "f32 [[7, 0], [0, inf]]"},
      {diag(w, -1), "f32 [[0, 0, 0], [7, 0, 0], [0, inf, 0]]"},
      {diag(x, 1), "f32 [nan, 6]"},
      {diff(v), "f32 [3, 5]"},
      {diff(v, 0, 2), "f32 [2]"},
      {diff(v, 0, 5), "f32 (0,)"},
      {diff(v > 2), "bool [true, false]"},
      {meshgrid({v, w})[0], "f32 [[1, 4, 9], [1, 4, 9]]"},
      {meshgrid({v, w})[1], "f32 [[7, 7, 7], [inf, inf, inf]]"},
      {meshgrid({w, v}, Indexing::ij)[1], "f32 [[1, 4, 9], [1, 4, 9]]"},
  });
}

TEST_CASE("rearrangements fuse with what makes and what reads them") {
  const Tensor x = iota(f32, {4, 6});
  const Expr joined = concat({roll(x * 2, 1, 1), tril(tile(x(0), {4, 1})), pad(x, {{0, 0}, {1, 1}})}, 1);
  Tensor y;
  CHECK(COST_OF(y = sum(joined + 1, 1)).launches == 1);
  CHECK(show(y) == "f32 [65, 174, 284, 395]");
}

TEST_CASE("a tensor may be rolled onto itself") {
  const std::int64_t n = emulated() ? 5'001 : 600'001;
  const Tensor x = iota(i32, {n});
  x.assign(roll(x, 1));
  CHECK(identical(x, tabulate(i32, {n}, [&](std::int64_t i) { return (i + n - 1) % n; })));
}

TEST_CASE("hundreds of parts can be joined" * doctest::skip(emulated())) {
  std::vector<Expr> parts;
  for (int i = 0; i < 300; ++i) parts.emplace_back(tabulate(i32, {2}, [&](std::int64_t j) { return 2 * i + j; }));
  CHECK(identical(concat(parts), iota(i32, {600})));
}

TEST_CASE("elements are moved along one of 16 axes as along one of three" * doctest::skip(emulated())) {
  const Tensor flat = noise(f32, {32, 2, 1024});
  const Tensor deep = flat.reshape(Shape::filled(max_rank, 2));
  const Tensor at = tensor(i32, {1, 1, 0});
  const auto moved = [&](const Expr& x, int axis) {
    return std::vector{roll(x, 1, axis), concat({x, -x}, axis),   take(x, at, axis), scatter_add(x, at, 1, axis),
                       sort(x, axis),    cumulative_sum(x, axis), median(x, axis),   repeat(x, 2, axis)};
  };
  const std::vector<Tensor> expected = eval(moved(flat, 1));
  for (std::size_t i = 0; const Tensor& y : eval(moved(deep, 5))) {
    CHECK_MESSAGE(identical(y.reshape(expected[i].shape()), expected[i]), i);
    ++i;
  }
}

TEST_CASE("mistakes in rearranging name the function") {
  const Tensor x = iota(i32, {2, 3});
  CHECK_REFUSED(flip, x, 2);
  CHECK_REFUSED(moveaxis, x, 0, -3);
  CHECK_REFUSED(matrix_transpose, x(0));
  CHECK_REFUSED(expand_dims, x, 3);
  CHECK_REFUSED(squeeze, x, 0);
  CHECK_REFUSED(diagonal, x(0));
  CHECK_REFUSED(sliding_window_view, x, {4});
  CHECK_REFUSED(sliding_window_view, x, {1, 1}, 0);
  CHECK_REFUSED(unstack, x(0, 0));
  CHECK_REFUSED(concat, {});
  CHECK_REFUSED(concat, {x, x.T()});
  CHECK_REFUSED(concat, {x, x(0)});
  CHECK_REFUSED(stack, {x, x(slice(0, 1))});
  CHECK_REFUSED(roll, x, {1, 2, 3}, {0, 1});
  CHECK_REFUSED(tile, x, {-1});
  CHECK_REFUSED(repeat, x, -1);
  CHECK_REFUSED(pad, x, {{-1, 0}});
  CHECK_REFUSED(pad, x, {{0, 0}, {0, 0}, {0, 0}});
  CHECK_REFUSED(pad, x(slice(0, 0)), {{1, 0}}, PadMode::wrap);
  CHECK_REFUSED(tril, x(0));
  CHECK_REFUSED(diag, x(newaxis));
  CHECK_REFUSED(diff, x, 0, -1);
  CHECK_REFUSED(meshgrid, {x});
  CHECK(ERROR_OF(expand_dims(empty(Shape::filled(max_rank, 1), f32, device()))).find("16") != std::string::npos);
}

}  // namespace
}  // namespace test
