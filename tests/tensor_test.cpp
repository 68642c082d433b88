// Tensors: factories, views, borrowed memory, and reading values back.
#include <array>
#include <memory>

#include "support.hpp"

namespace test {
namespace {

using namespace weft;

TEST_CASE("a tensor knows its dtype, shape, strides and device") {
  const std::vector<float> row(4);
  const Tensor x = empty({2U, std::int16_t{3}, row.size()}, f32, device());
  CHECK(x.dtype() == f32);
  CHECK(to_string(x.shape()) == "(2, 3, 4)");
  CHECK(to_string(x.strides()) == "(12, 4, 1)");
  CHECK(x.ndim() == 3);
  CHECK(x.size() == 24);
  CHECK(x.shape(0) == 2);
  CHECK(x.shape(-1) == 4);
  CHECK(x.device() == device());
  CHECK(x.is_contiguous());
}

TEST_CASE("the shape and strides of a temporary outlive it") {
  const Tensor x = empty({2, 3, 4}, f32, device());
  const Shape& of_view = x.T().shape();
  const Strides& strides = x.T().strides();
  const Shape& of_formula = (x + 1).shape();
  const std::vector<Expr> reusing_their_memory(8, sum(x(0)(0) * x(1)(1)));
  CHECK(to_string(of_view) == "(4, 3, 2)");
  CHECK(to_string(strides) == "(1, 4, 12)");
  CHECK(to_string(of_formula) == "(2, 3, 4)");
}

TEST_CASE("factories default to f64 on the CPU") {
  CHECK(empty({1}).dtype() == f64);
  CHECK(empty({1}).device() == cpu());
  CHECK(show(asarray({1.5F, 2.0F})) == "f32 [1.5, 2]");
  CHECK(show(asarray({true, false})) == "bool [true, false]");
}

TEST_CASE("zeros and ones fill storage that was used before") {
  static_cast<void>(tensor(i32, {7, 7, 7, 7}));
  CHECK(show(zeros({2, 2}, i32, device())) == "i32 [[0, 0], [0, 0]]");
  CHECK(show(ones({}, f64, device())) == "f64 1");
  CHECK(show(ones({0, 3}, bool_, device())) == "bool (0, 3)");
}

TEST_CASE("arange and full follow NumPy") {
  CHECK(show(arange(4, {}, device())) == "i64 [0, 1, 2, 3]");
  CHECK(show(arange(5, -2, -3, i32, device())) == "i32 [5, 2, -1]");
  CHECK(show(arange(1, 2, 0.25, {}, device())) == "f64 [1, 1.25, 1.5, 1.75]");
  CHECK(show(arange(3, 3, 1, {}, device())) == "i64 (0,)");
  CHECK(show(arange(3, 0, 1, {}, device())) == "i64 (0,)");
  CHECK(show(full({2}, 0.1, f32, device())) == "f32 [0.1, 0.1]");
  CHECK(full({2}, true).dtype() == bool_);
  CHECK(full({2}, 1).dtype() == i64);
  CHECK(full({2}, 1.0F).dtype() == f64);
}

TEST_CASE("a generator joins the device of the tensors that it meets") {
  const Expr formula = arange(3) + tensor(i64, {10, 20, 30});
  CHECK(formula.device() == device());
  CHECK(show(formula) == "i64 [10, 21, 32]");
  CHECK(arange(3).device() == cpu());
}

TEST_CASE("subscripts mean what they do in NumPy") {
  const Tensor x = iota(i32, {3, 4});
  CHECK(show(x(1)) == "i32 [4, 5, 6, 7]");
  CHECK(show(x(-1, -2)) == "i32 10");
  CHECK(show(x(all, 1)) == "i32 [1, 5, 9]");
  CHECK(show(x(ellipsis, 1)) == "i32 [1, 5, 9]");
  CHECK(show(x(0, slice(1, -1))) == "i32 [1, 2]");
  CHECK(show(x(0, slice(none, none, -1))) == "i32 [3, 2, 1, 0]");
  CHECK(show(x(0, slice(-1, 0, -2))) == "i32 [3, 1]");
  CHECK(show(x(0, slice(-99, 99))) == "i32 [0, 1, 2, 3]");
  CHECK(show(x(0, slice(1, none, INT64_MAX))) == "i32 [1]");
  CHECK(show(x(0, slice(none, INT64_MIN, INT64_MIN))) == "i32 [3]");
  CHECK(show(x(slice(2, 1))) == "i32 (0, 4)");
  CHECK(to_string(x(newaxis, ellipsis, newaxis).shape()) == "(1, 3, 4, 1)");
  CHECK(to_string(x(0, ellipsis, 0).shape()) == "()");
}

TEST_CASE("views share storage and run nothing") {
  const Tensor x = iota(f32, {2, 3, 4});
  const float* first = x.data<float>();
  const Stats cost = cost_of([&] {
    CHECK(x(1, 2).data<float>() == first + 20);
    CHECK(x(slice(none, none, -1)).data<float>() == first + 12);
    CHECK(to_string(x.T().strides()) == "(1, 4, 12)");
    CHECK(to_string(permute_dims(x, {1, -1, 0}).strides()) == "(4, 1, 12)");
    CHECK(to_string(broadcast_to(x(0, all, slice(0, 1)), {5, 3, 7}).strides()) == "(0, 4, 0)");
    CHECK(x.to(device()).data<float>() == first);
  });
  CHECK(cost.launches == 0);
}

TEST_CASE("is_contiguous ignores axes of one element") {
  const Tensor x = iota(f32, {3, 4});
  CHECK(x(slice(1, 3)).is_contiguous());
  CHECK(x(slice(1, 2), slice(0, 2)).is_contiguous());
  CHECK(x(all, newaxis).is_contiguous());
  CHECK_FALSE(x(all, slice(0, 2)).is_contiguous());
  CHECK_FALSE(x.T().is_contiguous());
  CHECK_FALSE(x(0, slice(none, none, -1)).is_contiguous());
}

TEST_CASE("reshape gives a view where the strides allow one, and otherwise a copy") {
  const Tensor x = iota(i32, {4, 6});
  CHECK(to_string(x.reshape({2, -1, 3}).shape()) == "(2, 4, 3)");
  CHECK(x.reshape({-1}).data<int>() == x.data<int>());

  const Tensor split = x(all, slice(0, 4)).reshape({2, 2, 2, 2});
  CHECK(split.data<int>() == x.data<int>());
  CHECK(to_string(split.strides()) == "(12, 6, 2, 1)");
  CHECK(to_string(x(all, slice(none, none, 2)).reshape({12}).strides()) == "(2,)");

  const Tensor merged = x(slice(0, 2), slice(0, 2)).T().reshape({4});
  CHECK(merged.data<int>() != x.data<int>());
  CHECK(show(merged) == "i32 [0, 6, 1, 7]");
}

TEST_CASE("formulas take the same views as tensors") {
  const Expr e = iota(i32, {2, 3}) * 10;
  CHECK(show(e.T()(slice(none, none, -2))) == "i32 [[20, 50], [0, 30]]");
  CHECK(show(e.T().reshape({-1})(slice(1, 5))) == "i32 [30, 10, 40, 20]");
  CHECK(show(sum(e, 0)(ellipsis, -1)) == "i64 70");
}

TEST_CASE("a tensor may have 16 axes") {
  const Tensor x = iota(i32, Dims::filled(max_rank, 2));
  CHECK(values(x.T())[1] == 1 << 15);
}

TEST_CASE("a copy of a handle shares storage, and copy() does not") {
  const Tensor x = tensor(f32, {1, 2});
  const Tensor alias = x;  // NOLINT(performance-unnecessary-copy-initialization)
  const Tensor separate = x.copy();
  const Tensor evaluated = eval(x);
  x.assign(5);
  CHECK(show(alias) == "f32 [5, 5]");
  CHECK(show(separate) == "f32 [1, 2]");
  CHECK(show(evaluated) == "f32 [1, 2]");
}

TEST_CASE("= rebinds a handle, and leaves the old values to whatever else holds them") {
  Tensor x = tensor(f32, {1, 2});
  const Tensor view = x(slice(1, none));
  x = x + 1;
  CHECK(show(view) == "f32 [2]");

  const Expr pending = x + 1;
  x = x + 10;
  CHECK(show(pending) == "f32 [3, 4]");

  x = x(slice(none, none, -1)) + x * 2;
  CHECK(show(x) == "f32 [37, 38]");
  x = sum(x);
  CHECK(show(x) == "f32 75");
}

TEST_CASE("results are row-major whatever the inputs are") {
  const Tensor y = iota(f32, {2, 3}).T() + 1;
  CHECK(to_string(y.strides()) == "(2, 1)");
  CHECK(show(y) == "f32 [[1, 4], [2, 5], [3, 6]]");
}

TEST_CASE("item and to_vector cast") {
  const Tensor x = tensor(f32, {-1.5, 0, 2.5});
  CHECK(x(2).item<float>() == 2.5F);
  CHECK(x(slice(0, 1)).item<int>() == -1);
  CHECK((x(0) * 2).item<double>() == -3);
  CHECK(x.to_vector<bool>() == std::vector{true, false, true});
  CHECK((x * 2).to_vector<int>() == std::vector{-3, 0, 5});
}

TEST_CASE("a strided tensor moves to the device and back") {
  const Tensor there = asarray({1, 2, 3, 4, 5, 6}).reshape({2, 3}).T().to(device());
  CHECK(there.device() == device());
  const Tensor back = there(slice(1, none)).to(cpu());
  CHECK(back.device() == cpu());
  CHECK(show(back) == "i32 [[2, 5], [3, 6]]");
}

TEST_CASE("borrow takes an order or strides") {
  const Tensor storage = iota(i32, {6});
  int* data = storage.data<int>();
  CHECK(borrow(data, {2, 3}, device()).data<int>() == data);
  CHECK(show(borrow(data, {2, 3}, device())) == "i32 [[0, 1, 2], [3, 4, 5]]");
  CHECK(show(borrow(data, {2, 3}, column_major, device())) == "i32 [[0, 2, 4], [1, 3, 5]]");
  CHECK(show(borrow(data + 5, {2, 3}, {0, -2}, device())) == "i32 [[5, 3, 1], [5, 3, 1]]");
  CHECK(show(borrow(static_cast<void*>(data), {2}, i32, row_major, device())) == "i32 [0, 1]");
  CHECK(show(borrow(static_cast<int*>(nullptr), {0}, device()) + 1) == "i32 (0,)");
}

TEST_CASE("borrowed memory is read when a formula is evaluated, and written by assign") {
  std::array data{1.0F, 2.0F};
  const Tensor x = borrow(data.data(), {2});
  const Expr doubled = x * 2;
  data[0] = 10;
  CHECK(show(doubled) == "f32 [20, 4]");
  x.assign(doubled);
  CHECK(data == std::array{20.0F, 4.0F});
}

TEST_CASE("any byte but 0 in borrowed memory is true") {
  const std::array<std::uint8_t, 4> bytes{0, 1, 2, 255};
  const Tensor x = borrow(bytes.data(), {4}, bool_);
  CHECK(show(sum(x)) == "i64 3");
  CHECK(x.to_vector<bool>() == std::vector{false, true, true, true});
}

TEST_CASE("an owner lives as long as any tensor or formula that uses its memory, and no longer") {
  auto owner = std::make_shared<Tensor>(tensor(f32, {1, 2, 3}));
  const std::weak_ptr<Tensor> watcher = owner;
  Tensor x = borrow(owner->data<float>(), {3}, device(), owner);
  owner.reset();
  Expr formula = x(slice(1, none)) + 1;
  x = Tensor();
  CHECK_FALSE(watcher.expired());

  const Tensor result = formula;
  formula = Expr();
  CHECK(watcher.expired());
  CHECK(show(result) == "f32 [3, 4]");
}

TEST_CASE("devices and dtypes have names") {
  CHECK(parse_device("cpu") == cpu());
  CHECK(to_string(cpu()) == "cpu");
  CHECK(parse_device(to_string(device())) == device());
  CHECK(size_of(bool_) == 1);
  CHECK(size_of(i64) == 8);
}

}  // namespace
}  // namespace test
