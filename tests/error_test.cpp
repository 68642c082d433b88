// The user's mistakes. Each fails loudly, with the operation, the rule and the actual values.
#include <array>
#include <type_traits>

#include "support.hpp"

namespace test {
namespace {

using namespace weft;

// Mistakes that do not compile. Those whose diagnostic matters are in compile_errors/ too.

template <class Other>
constexpr bool max_takes = requires(Tensor x, Other other) { max(x, other); };
template <class Other>
constexpr bool min_takes = requires(Tensor x, Other other) { min(x, other); };

static_assert(max_takes<int> && !max_takes<double> && !max_takes<float> && !max_takes<Tensor> && !max_takes<Expr>);
static_assert(min_takes<int> && !min_takes<double> && !min_takes<float> && !min_takes<Tensor> && !min_takes<Expr>);

// `x(0) = e` would rebind a temporary.
static_assert(std::is_assignable_v<Tensor&, Expr> && std::is_assignable_v<Tensor&, Tensor>);
static_assert(!std::is_assignable_v<Tensor, Expr> && !std::is_assignable_v<Tensor, Tensor>);
static_assert(!std::is_assignable_v<Tensor, double> && !std::is_assignable_v<Expr, Expr>);

// `if (x > 0)` would have to pick one element.
static_assert(!std::is_constructible_v<bool, Expr> && !std::is_constructible_v<bool, Tensor>);

// A real bound would be truncated.
static_assert(std::is_convertible_v<std::size_t, SliceBound> && !std::is_convertible_v<double, SliceBound>);

static_assert(std::is_base_of_v<std::runtime_error, Error>);

Tensor blank(const Shape& shape, DType dtype = f32) { return empty(shape, dtype, device()); }

TEST_CASE("rebinding a handle that borrows memory names assign") {
  const Tensor storage = tensor(f32, {1, 2});
  Tensor x = borrow(storage.data<float>(), {2}, device());
  CHECK(ERROR_OF(x = x + 1) ==
        "=: this tensor borrows memory, which rebinding it would leave unchanged; write there with assign, or rebind "
        "it with = eval(...)");
  CHECK(x.data<float>() == storage.data<float>());
  CHECK(show(x) == "f32 [1, 2]");
}

TEST_CASE("a formula whose input was overwritten since it was built says to use one assign") {
  const std::string stale =
      ": a tensor of shape (2,) was overwritten after this formula was built; evaluate the formula first, or write "
      "both in one assign";
  const Tensor x = iota(f32, {2, 2});
  const Tensor y = blank({2});
  const Expr first_row = x(0) + 1;
  const Expr second_row = x(1) + 1;

  x(0, 1).assign(7);
  CHECK(ERROR_OF(eval(first_row)) == "eval" + stale);
  CHECK(ERROR_OF(eval(first_row * x(0))) == "eval" + stale);
  CHECK(ERROR_OF(y.assign(first_row)) == "assign" + stale);
  CHECK(show(second_row) == "f32 [3, 4]");
  CHECK(show(x(0) + 1) == "f32 [1, 8]");

  jit([](const Expr& row) { return row + 1; }).into(x(1), x(1));
  CHECK(ERROR_OF(eval(second_row)) == "eval" + stale);
}

TEST_CASE("writes to a disjoint view leave a formula valid, however they interleave and however many there are") {
  const Tensor x = iota(f32, {100, 2});
  const Expr left = x(slice(0, 2), 0) + 1;
  x(all, 1).assign(7);
  CHECK(show(left) == "f32 [1, 3]");
  for (int row = 2; row < 100; ++row) x(row).assign(7);
  CHECK(show(left) == "f32 [1, 3]");
}

TEST_CASE("an overwrite is noticed however many writes follow it") {
  const Tensor x = iota(f32, {100, 2});
  const Expr first_row = x(0) + 1;
  for (int row = 0; row < 100; ++row) x(row).assign(7);
  CHECK(ERROR_OF(eval(first_row)).find("assign") != std::string::npos);
}

TEST_CASE("a trace may read only its arguments, and may not evaluate them") {
  static Tensor outside;
  static Expr escaped;
  const Tensor x = tensor(f32, {1, 2});
  outside = x;
  CHECK(ERROR_OF(jit([](const Expr& a) { return a + outside; })(x)) ==
        "jit: the function reads a tensor of shape (2,) that is not an argument; make it one, or use full for a "
        "constant");
  CHECK(ERROR_OF(jit([](const Expr& a) { return a + outside(0).item<float>(); })(x)) ==
        "item: a jit function cannot read or write tensors itself; pass them as arguments");
  CHECK(ERROR_OF(jit([](const Expr& a) { return a + sum(a).item<float>(); })(x)) ==
        "eval: this formula uses a parameter of a jit function, which has no value; return it from that function "
        "instead");
  jit([](const Expr& a) { return escaped = a + 1; })(x);
  CHECK(ERROR_OF(eval(escaped)) ==
        "eval: this formula uses a parameter of a jit function, which has no value; return it from that function "
        "instead");
  outside = Tensor();
}

TEST_CASE("mistakes in shapes are found when a formula is built") {
  const Tensor x = blank({3, 4});
  CHECK(ERROR_OF(x + blank({5})) == "add: shapes (3, 4) and (5,) do not broadcast");
  CHECK(ERROR_OF(x > blank({0})) == "greater: shapes (3, 4) and (0,) do not broadcast");
  CHECK(ERROR_OF(where(x > 0, x, blank({3}))) == "where: shapes (3, 4) and (3,) do not broadcast");
  CHECK(ERROR_OF(matmul(x, x)) == "matmul: shapes (3, 4) and (3, 4) do not chain: 4 columns against 3 rows");
  CHECK(ERROR_OF(matmul(x, 2)) == "matmul: shapes (3, 4) and () must both have an axis; use * for a number");
  CHECK(ERROR_OF(sum(x, 2)) == "sum: axis 2 is out of range for shape (3, 4)");
  CHECK(ERROR_OF(mean(x, -3)) == "mean: axis -3 is out of range for shape (3, 4)");
  CHECK(ERROR_OF(var(x, {1, -1})) == "var: axes (1, -1) name axis 1 twice");
  CHECK(ERROR_OF(max(blank({3, 0}), 1)) ==
        "max: there is nothing to choose from, since a reduced axis of shape (3, 0) is empty");
  CHECK(ERROR_OF(argmin(blank({0, 0}), 1)) ==
        "argmin: there is nothing to choose from, since a reduced axis of shape (0, 0) is empty");
  CHECK(ERROR_OF(x.shape(2)) == "shape: axis 2 is out of range for shape (3, 4)");
}

TEST_CASE("mistakes in views read the same for tensors and formulas") {
  const auto check = [](const auto& x) {
    CHECK(ERROR_OF(x(3)) == "index: 3 is out of range for axis 0 of shape (3, 4)");
    CHECK(ERROR_OF(x(std::size_t{0} - 1)).find("out of range") != std::string::npos);
    CHECK(ERROR_OF(x(0, -5)) == "index: -5 is out of range for axis 1 of shape (3, 4)");
    CHECK(ERROR_OF(x(0, 0, 0)) == "index: 3 subscripts are too many for shape (3, 4)");
    CHECK(ERROR_OF(x(ellipsis, 0, ellipsis)) == "index: there can be only one ellipsis");
    CHECK(ERROR_OF(x(slice(0, 2, 0))) == "index: the step of a slice cannot be 0");
    CHECK(ERROR_OF(x.reshape({5, 2})) == "reshape: the 12 elements of shape (3, 4) do not fill shape (5, 2)");
    CHECK(ERROR_OF(x.reshape({5, -1})) == "reshape: the 12 elements of shape (3, 4) do not fill shape (5, -1)");
    CHECK(ERROR_OF(x.reshape({0, -1})) == "reshape: the -1 in (0, -1) could be any extent");
    CHECK(ERROR_OF(x.reshape({-1, -1})) == "reshape: shape (-1, -1) may have one -1, and no other negative extent");
    CHECK(ERROR_OF(x.reshape({-3, -4})) == "reshape: shape (-3, -4) may have one -1, and no other negative extent");
    CHECK(ERROR_OF(permute_dims(x, {0, 0})) == "permute_dims: axes (0, 0) name axis 0 twice");
    CHECK(ERROR_OF(permute_dims(x, {0})) == "permute_dims: axes (0,) do not name each axis of shape (3, 4)");
    CHECK(ERROR_OF(broadcast_to(x, {3, 1})) == "broadcast_to: shape (3, 4) does not broadcast to (3, 1)");
    CHECK(ERROR_OF(broadcast_to(x, {-1, 3, 4})) == "broadcast_to: shape (-1, 3, 4) has a negative extent");
  };
  check(blank({3, 4}));
  check(blank({3, 4}) + 1);
}

TEST_CASE("mistakes in dtypes") {
  const Tensor flags = blank({2}, bool_);
  const Tensor counts = blank({2}, i32);
  CHECK(ERROR_OF(flags - true) == "subtract: does not take booleans; use ^ or ~");
  CHECK(ERROR_OF(-flags) == "negative: does not take booleans; use ^ or ~");
  CHECK(ERROR_OF(blank({2}) & counts) == "bitwise_and: takes booleans and integers, not f64");
  CHECK(ERROR_OF(counts += 0.5) == "+=: a result of f64 does not fit a tensor of i32; use assign to cast it");
  CHECK(ERROR_OF(counts /= 2) == "/=: a result of f64 does not fit a tensor of i32; use assign to cast it");
  CHECK(ERROR_OF(counts.assign(std::int64_t{1} << 40)) == "assign: 1099511627776 does not fit in i32");
  CHECK(ERROR_OF(full({2}, std::int64_t{1} << 40, i32)) == "full: 1099511627776 does not fit in i32");
  CHECK(ERROR_OF(counts.data<float>()) == "data: the tensor holds i32, not f32");
}

TEST_CASE("mistakes in making a tensor") {
  constexpr std::int64_t big = std::int64_t{1} << 40;
  std::array<float, 4> data{};
  CHECK(ERROR_OF(blank({2, -1})) == "empty: shape (2, -1) has a negative extent");
  CHECK(ERROR_OF(blank({big, big})) == "empty: shape (1099511627776, 1099511627776) has more than 2^58 elements");
  CHECK(ERROR_OF(blank({big, 1 << 22}, f64)) == "empty: shape (1099511627776, 4194304) has more than 2^58 elements");
  CHECK(ERROR_OF(full({big, 1}, 0) + full({big}, 0)) ==
        "add: shape (1099511627776, 1099511627776) has more than 2^58 elements");
  CHECK(ERROR_OF(blank(Dims::filled(max_rank, 1))(newaxis)) == "shape: a tensor has at most 16 axes");
  CHECK(ERROR_OF(arange(0, 5, 0)) == "arange: the step cannot be 0");
  CHECK(ERROR_OF(arange(0, inf)) == "arange: from 0 to inf by 1 is not a count of at most 2^58");
  CHECK(ERROR_OF(borrow(static_cast<float*>(nullptr), {2})) ==
        "borrow: the pointer is null, and shape (2,) is not empty");
  CHECK(ERROR_OF(borrow(data.data(), {2, 2}, Strides{1})) == "borrow: strides (1,) do not match shape (2, 2)");
  CHECK(ERROR_OF(borrow(reinterpret_cast<char*>(data.data()) + 1, {2}, f32)).starts_with("borrow: "));
}

TEST_CASE("running out of memory is an error, and the device stays usable") {
  CHECK(ERROR_OF(blank({std::int64_t{1} << 58})).find("memory") != std::string::npos);
  CHECK(show(tensor(f32, {1, 2}) + 1) == "f32 [2, 3]");
}

TEST_CASE("mistakes in writing") {
  const Tensor x = tensor(f32, {1, 2, 3, 4});
  const Tensor read_only = borrow(x.data<const float>(), {4}, device());
  const auto next = jit([](const Expr& a) { return a + 1; });
  CHECK(ERROR_OF(x.assign(blank({3}))) == "assign: shape (3,) does not broadcast to the destination's (4,)");
  CHECK(ERROR_OF(x += blank({2, 4})) == "+=: shape (2, 4) does not broadcast to the destination's (4,)");
  CHECK(ERROR_OF(read_only(slice(0, 2)).assign(0)) == "assign: the destination is read-only");
  CHECK(ERROR_OF(read_only.data<float>()) == "data: the tensor is read-only, so ask for a pointer to const");
  CHECK(ERROR_OF(next.into(read_only, x)) == "jit: the destination is read-only");
  CHECK(ERROR_OF(next.into({x, x}, x)) == "jit: into was given 2 destinations for 1 results");
  CHECK(ERROR_OF(broadcast_to(x, {2, 4}).assign(0)) ==
        "assign: the destination, of shape (2, 4) and strides (0, 1), overlaps itself");
  CHECK(ERROR_OF(borrow(x.data<float>(), {2, 2}, {1, 1}, device()).assign(0)) ==
        "assign: the destination, of shape (2, 2) and strides (1, 1), overlaps itself");
  CHECK(show(read_only) == "f32 [1, 2, 3, 4]");
}

TEST_CASE("a destination that only looks like one seen before is still refused") {
  const Tensor x = tensor(f32, {1, 2});
  const Tensor y = blank({2});
  const auto next = jit([](const Expr& a) { return a + 1; });
  next.into(y, x);
  CHECK(ERROR_OF(next.into(borrow(y.data<const float>(), {2}, device()), x)).find("read-only") != std::string::npos);
}

TEST_CASE("mistakes in reading") {
  CHECK(ERROR_OF(blank({2}).item<float>()) == "item: shape (2,) has 2 elements, not 1");
  CHECK(ERROR_OF(blank({0}).item<float>()) == "item: shape (0,) has 0 elements, not 1");
  CHECK(ERROR_OF(Tensor().shape()) == "Tensor: this handle is empty; it has never been assigned, or was moved from");
  CHECK(ERROR_OF(Expr() + 1) == "Expr: this handle is empty; it has never been assigned, or was moved from");
  CHECK(ERROR_OF(jit([](const Expr& a) { return a + 1; })(Tensor())) ==
        "Tensor: this handle is empty; it has never been assigned, or was moved from");
}

TEST_CASE("mistakes in settings and devices") {
  CHECK(ERROR_OF(set_threads(0)) == "set_threads: 0 is not from 1 to 1024");
  CHECK(ERROR_OF(parse_device("tpu")) == "device: \"tpu\" is not cpu, cuda or cuda:N");
  CHECK(ERROR_OF(parse_device("cuda:one")) == "device: \"cuda:one\" is not cpu, cuda or cuda:N");
  CHECK(ERROR_OF(cuda(cuda_device_count())).starts_with("cuda"));
  CHECK(ERROR_OF(cuda(-1)).starts_with("cuda"));
}

TEST_CASE("mixing devices names both" * doctest::skip(on_cpu())) {
  const Tensor here = asarray({1.0F, 2.0F});
  const Tensor there = here.to(device());
  CHECK(ERROR_OF(here + there) == "add: devices cpu and cuda:0 differ; move one tensor with to()");
  CHECK(ERROR_OF(there * full({2}, 1, f32, cpu())) ==
        "multiply: devices cuda:0 and cpu differ; move one tensor with to()");
  CHECK(ERROR_OF(here.assign(there)) == "assign: devices cpu and cuda:0 differ; move one tensor with to()");
  CHECK(ERROR_OF(eval(here + 1, there + 1)) == "eval: devices cpu and cuda:0 differ; move one tensor with to()");
  CHECK(ERROR_OF(jit([](const Expr& a, const Expr& b) { return a + b; })(here, there)) ==
        "jit: devices cpu and cuda:0 differ; move one tensor with to()");
}

}  // namespace
}  // namespace test
