// What follows a product: a GPU's library does the affine part of it, and a CPU's kernel takes each tile in turn.
#include <algorithm>

#include "oracle/products.hpp"

namespace test {
namespace {

using namespace weft;

/// Whether all of it is in the call on a GPU. A CPU has one kernel either way.
std::string folded(bool is_folded = true) { return is_folded && !on_cpu() ? "1 call" : "1 call, 1 kernel"; }

std::string fault(const Tensor& actual, const Expr& expected) { return difference(actual, known(expected)); }

using Consumer = std::function<Expr(const Expr& product)>;

TEST_CASE("the affine part of a formula folds into the call") {
  for (const DType dtype : {f32, f64, f16}) {
    if (emulated() && dtype == f64) continue;
    const Tensor a = whole_numbers(dtype, {2, 21, 23});
    const Tensor b = whole_numbers(dtype, {23, 19}, 1);
    const Tensor c = whole_numbers(dtype, {2, 21, 30}, 2)(ellipsis, slice(3, 22));
    const Tensor bias = whole_numbers(dtype, {19}, 3);
    const Tensor stored = matmul(a, b);
    const std::vector<std::pair<Consumer, bool>> consumers{
        {[&](const Expr& p) { return 0.5 * p + 2 * c + bias; }, true},
        {[&](const Expr& p) { return bias + p - c * 3; }, true},
        {[&](const Expr& p) { return c - p * 2; }, true},
        {[&](const Expr& p) { return bias - 3 * c + 2 * p; }, true},
        {[&](const Expr& p) { return -p + c(0); }, true},
        {[&](const Expr& p) { return 2 * (p + c); }, false},
        {[&](const Expr& p) { return bias - (p + c); }, false},
        {[&](const Expr& p) { return p - bias + c(0, all, 0, newaxis); }, false},
        {[&](const Expr& p) { return abs(p + bias) * c; }, false}};
    std::vector<Expr> plain;
    for (const auto& [consumer, folds] : consumers) plain.push_back(consumer(stored));
    const std::vector<Tensor> expected = eval(plain);
    for (std::size_t each = 0; const auto& [consumer, folds] : consumers) {
      INFO(to_string(dtype), ", consumer ", each);
      Tensor result;
      const std::string work = WORK_OF(result = consumer(matmul(a, b)));
      if (dtype != f16 || !on_cpu()) CHECK(work == folded(folds));
      CHECK(difference(result, known(expected[each++])) == "");
    }
  }
}

TEST_CASE("an update in place folds too") {
  const Tensor a = whole_numbers(f32, {21, 23});
  const Tensor b = whole_numbers(f32, {23, 19}, 1);
  const Tensor stored = matmul(a, b);
  for (const Tensor& c : {whole_numbers(f32, {21, 19}, 2), whole_numbers(f32, {19, 21}, 3).T(),
                          whole_numbers(f32, {30, 30}, 4)(slice(1, 22), slice(5, 24))}) {
    const Tensor before = c.copy();
    CHECK(WORK_OF(c += matmul(a, b)) == folded());
    CHECK(WORK_OF(c -= 3 * matmul(a, b)) == folded());
    CHECK(WORK_OF(c.assign(gemm(2, a, b, -1, c))) == folded());
    CHECK(fault(c, 4 * stored - before) == "");
  }
}

TEST_CASE("an update reads everything before it writes") {
  const Tensor a = whole_numbers(f32, {21, 21});
  const Tensor original = whole_numbers(f32, {22, 21}, 1);
  const Tensor old = original(slice(0, 21));
  const Tensor stored = matmul(a, a);
  const auto after = [&](const auto& update) {
    const Tensor all_rows = original.copy();
    update(all_rows(slice(0, 21)), all_rows(slice(1, none)));
    return all_rows(slice(0, 21));
  };
  using Rows = const Tensor&;
  CHECK(fault(after([&](Rows c, Rows) { c += matmul(c, a); }), old + eval(matmul(old, a))) == "");
  CHECK(fault(after([&](Rows c, Rows) { c.assign(matmul(a, a) + c.T()); }), stored + old.T()) == "");
  CHECK(fault(after([&](Rows c, Rows) { c.assign(matmul(a, a) + c(0)); }), stored + old(0)) == "");
  CHECK(fault(after([&](Rows c, Rows next) { c.assign(matmul(a, a) + next); }), stored + original(slice(1, none))) ==
        "");
  const Tensor copy = empty_like(a);
  CHECK(fault(after([&](Rows c, Rows) { assign({{c, c + matmul(a, a)}, {copy, c}}); }), stored + old) == "");
  CHECK(fault(copy, old) == "");
}

TEST_CASE("a folded term is read where it lies, though something else copies it") {
  const Csr s(whole_numbers(f32, {21, 21}));
  const Tensor a = whole_numbers(f32, {21, 21}, 1);
  const Tensor c = whole_numbers(f32, {21, 21}, 2).T();
  const Tensor stored = matmul(matmul(s, c), a);
  const auto biased =
      jit([](const Csr& left, const Expr& x, const Expr& y) { return matmul(matmul(left, x), y) + x(all, 0); });
  CHECK(fault(biased(s, c, a), stored + c(all, 0)) == "");
  const Tensor expected = c + stored;
  c += matmul(matmul(s, c), a);
  CHECK(fault(c, expected) == "");
}

TEST_CASE("a linear layer folds however it is written") {
  const Tensor x = whole_numbers(f32, {2, 21, 23});
  const Tensor w = whole_numbers(f32, {23, 19}, 1);
  CHECK(WORK_OF(eval(einsum("bti,io->bto", {x, w}) + w(0))) == folded());
  CHECK(WORK_OF(eval(dot(x, w) + w(0))) == folded());
}

TEST_CASE("the sum of two products is two calls") {
  const Tensor a = whole_numbers(f32, {21, 21});
  const Tensor b = whole_numbers(f32, {21, 21}, 1);
  Tensor c;
  CHECK(WORK_OF(c = 2 * matmul(a, b) - matmul(b, a) + a(0)) == (on_cpu() ? "2 calls, 1 kernel" : "2 calls"));
  const Expr shared = 2 * matmul(b, a);
  CHECK(COST_OF(eval(matmul(a, b) + shared, shared)).library_calls == 2);
  CHECK(fault(c, 2 * eval(matmul(a, b)) - eval(matmul(b, a)) + a(0)) == "");
}

TEST_CASE("relu keeps NaN, and so folds only at the fast accuracy") {
  const Tensor a = tabulate(f32, {21, 21}, [](std::int64_t i) { return i == 0 ? nan : i % 5 - 2; });
  const Tensor bias = whole_numbers(f32, {21});
  Tensor kept;
  CHECK(WORK_OF(kept = relu(matmul(a, a.T()) + bias)) == folded(false));
  CHECK(std::isnan(values(kept).front()));

  const AccuracyScope fast(Accuracy::fast);
  Tensor quick;
  CHECK(WORK_OF(quick = relu(matmul(a, a.T()) + bias)) == folded());
  const Slice rest = slice(1, none);
  CHECK(fault(quick(rest, rest), kept(rest, rest)) == "");
}

TEST_CASE("a factor of 0 keeps NaN in a formula, but gemm then ignores c") {
  const Tensor a = whole_numbers(f32, {21, 21});
  const Tensor bad = tabulate(f32, {21, 21}, [](std::int64_t) { return nan; });
  const Tensor stored = matmul(a, a);
  const auto is_all_nan = [](const Tensor& x) {
    return std::ranges::all_of(values(x), [](Number v) { return std::isnan(v); });
  };
  const auto formula = jit([](const Expr& alpha, const Expr& x, const Expr& beta, const Expr& c) {
    return alpha * matmul(x, x) + beta * c;
  });
  const auto routine =
      jit([](const Expr& alpha, const Expr& x, const Expr& beta, const Expr& c) { return gemm(alpha, x, x, beta, c); });
  CHECK(WORK_OF(formula(2.0, a, 3.0, a)) == folded());
  CHECK(is_all_nan(formula(2.0, a, 0.0, bad)));
  CHECK(is_all_nan(formula(-0.0, bad, 3.0, a)));
  CHECK(fault(formula(0.0, a, 3.0, a), 3 * a) == "");

  Tensor c;
  CHECK(WORK_OF(c = routine(2.0, a, 0.0, bad)) == folded());
  CHECK(fault(c, 2 * stored) == "");
  CHECK(fault(routine(2.0, a, 3.0, a), 2 * stored + 3 * a) == "");
  CHECK(fault(gemm(2, a, a, 0, bad), 2 * stored) == "");
}

TEST_CASE("gemm takes every dtype") {
  const Tensor z = whole_numbers(c64, {21, 21});
  const std::complex<double> i(0, 1);
  CHECK(fault(gemm(i, z, z, 2, z), i * eval(matmul(z, z)) + 2 * z) == "");
  const Tensor n = matrix(i16, {{1, 2}, {3, 4}});
  check_examples(
      {{gemm(2, n, n, -1, n), "i16 [[13, 18], [27, 40]]"}, {gemm(0.5, n, n, 1, 10), "f64 [[13.5, 15], [17.5, 21]]"}});
}

bool runs_on_tiles(const Expr& formula) { return explain(formula).find("a kernel on each tile") != std::string::npos; }

TEST_CASE("a kernel takes each tile of a product, and gives the bits that it would give alone" *
          doctest::skip(!on_cpu())) {
  // Tiles of whole rows, of parts of rows, of whole matrices, and of the rows of each matrix.
  const std::vector<std::pair<Shape, Shape>> cases{{{513, 150}, {150, 131}},
                                                   {{70, 140}, {140, 2051}},
                                                   {{601, 30, 31}, {601, 31, 33}},
                                                   {{2, 530, 140}, {2, 140, 67}}};
  for (const auto& [left, right] : cases) {
    const Tensor a = noise(f32, left, 1);
    const Tensor b = noise(f32, right, 2);
    const Tensor stored = matmul(a, b);
    const Tensor bias = noise(f32, {b.shape(-1)}, 3);
    const Tensor c = noise(f32, stored.shape(), 4);
    const bool has_whole_rows = b.shape(-1) < 1000;
    const std::vector<std::pair<Consumer, bool>> consumers{
        {[&](const Expr& p) { return tanh(p); }, true},
        {[&](const Expr& p) { return relu(p + bias) * c; }, true},
        {[&](const Expr& p) { return matrix_transpose(p > c); }, true},
        {[&](const Expr& p) { return softmax(p); }, has_whole_rows},
        {[&](const Expr& p) { return argmax(p + bias, -1); }, has_whole_rows},
        {[&](const Expr& p) { return p(ellipsis, slice(0, 16)) * p(ellipsis, slice(16, 32)); }, has_whole_rows},
        {[&](const Expr& p) { return p - flip(p); }, false},
        {[&](const Expr& p) { return roll(p, 1, 0); }, false}};
    for (std::size_t each = 0; const auto& [consumer, is_tiled] : consumers) {
      INFO(to_string(left), " by ", to_string(right), ", consumer ", each++);
      CHECK(runs_on_tiles(consumer(matmul(a, b))) == is_tiled);
      CHECK(identical(consumer(matmul(a, b)), consumer(stored)));
    }
    const Tensor expected = c + stored;
    CHECK(WORK_OF(c += matmul(a, b)) == "1 call, 1 kernel");
    CHECK(identical(c, expected));
  }
}

TEST_CASE("a kernel finds its rows in a batch of single rows, however those lie" * doctest::skip(emulated())) {
  const Tensor b = whole_numbers(f32, {256, 256});
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    INFO("seed ", seed);
    Random random(seed);
    const Shape shape{random.one_of({3, 64}), random.one_of({4, 37}), 1, 256};
    const Tensor a = random_operand(random, f32, shape, random_layout(random, shape, false)).tensor;
    CHECK(fault(matmul(a, b) + 1, eval(matmul(a.copy(), b)) + 1) == "");
  }
  const Tensor reversed = flip(whole_numbers(f32, {64, 4, 1, 256}), 1);
  CHECK(fault(matmul(reversed, b) + 1, eval(matmul(reversed.copy(), b)) + 1) == "");
}

TEST_CASE("a kernel does not overwrite what later tiles multiply" * doctest::skip(emulated())) {
  const Tensor a = noise(f32, {600, 600});
  const Tensor expected = tanh(eval(matmul(a, a)));
  a.assign(tanh(matmul(a, a)));
  CHECK(identical(a, expected));
}

TEST_CASE("random consumers of large products" * doctest::skip(emulated())) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    INFO("seed ", seed);
    Random random(seed);
    const std::int64_t batch = random.one_of({1, 1, 2, 6});
    const std::int64_t m = random.between(20, 900 / batch);
    const std::int64_t n = random.between(20, random.percent(30) ? 2500 : 300);
    const std::int64_t k = random.between(17, 150);
    const Tensor a = whole_numbers(f32, {batch, m, k});
    const Tensor b = whole_numbers(f32, {random.one_of<std::int64_t>({1, batch}), k, n}, 1);
    const auto consumer = [&](Expr p, Random choices) {
      for (int step = 0; step < 3 && p.size() != 0; ++step) {
        switch (choices.below(6)) {
          case 0: p = p.index(random_subscripts(choices, p.shape())); break;
          case 1: p = p.reshape(random_reshape(choices, p.shape())); break;
          case 2: p = permute_dims(p, choices.permutation(p.ndim())); break;
          case 3: p = p.ndim() == 0 ? p : p - max(p, choices.below(p.ndim()), keepdims); break;
          case 4: p = p.ndim() == 0 ? p : p + arange(p.shape(-1), f32); break;
          default: p = abs(p);
        }
      }
      return p;
    };
    CHECK(all(eval(consumer(matmul(a, b), random)) == eval(consumer(eval(matmul(a, b)), random))).item<bool>());
  }
}

}  // namespace
}  // namespace test
