// einsum, and the other contractions.
#include "oracle/products.hpp"

namespace test {
namespace {

using namespace weft;

TEST_CASE("einsum follows NumPy's notation") {
  const Tensor a = matrix(i32, {{1, 2}, {3, 4}});
  const Tensor v = tensor(i32, {1, -1});
  check_examples({{einsum("ij,jk->ik", {a, a}), "i32 [[7, 10], [15, 22]]"},
                  {einsum(" jk , ij ", {a, a}), "i32 [[7, 10], [15, 22]]"},
                  {einsum("ba", {a}), "i32 [[1, 3], [2, 4]]"},
                  {einsum("aB", {a}), "i32 [[1, 3], [2, 4]]"},
                  {einsum("ii", {a}), "i32 5"},
                  {einsum("ii->i", {a}), "i32 [1, 4]"},
                  {einsum("ij->", {a}), "i32 10"},
                  {einsum("...j,j", {a, v}), "i32 [-1, -1]"},
                  {einsum("i...,i...->...", {a, v}), "i32 [-2, -2]"},
                  {einsum("i,j", {v, v}), "i32 [[1, -1], [-1, 1]]"},
                  {einsum("i,ij,j", {v, a, v}), "i32 0"},
                  {einsum(",i", {a(1, 0), v}), "i32 [3, -3]"},
                  {einsum("ij,ij->i", {a, v(newaxis)}), "i32 [-1, -1]"},
                  {einsum("i,i", {v, v.astype(f32)}), "f64 2"}});
}

TEST_CASE("tensordot, dot and outer") {
  const Tensor a = matrix(f32, {{1, 2}, {3, 4}});
  const Tensor v = tensor(f32, {1, -1});
  check_examples({{tensordot(a, a), "f32 30"},
                  {tensordot(a, a, 1), "f32 [[7, 10], [15, 22]]"},
                  {tensordot(v, v, 0), "f32 [[1, -1], [-1, 1]]"},
                  {tensordot(a, a, {0}, {-1}), "f32 [[7, 15], [10, 22]]"},
                  {tensordot(a, a, {1, 0}, {0, 1}), "f32 29"},
                  {dot(a, v), "f32 [-1, -1]"},
                  {dot(2, v), "f32 [2, -2]"},
                  {outer(v, a), "f32 [[1, 2, 3, 4], [-1, -2, -3, -4]]"}});
  const Tensor x = whole_numbers(f32, {2, 3, 4});
  const Tensor y = whole_numbers(f32, {5, 4, 3}, 1);
  CHECK(difference(dot(x, y), contraction({known(x), known(y)}, {"abk", "ckd"}, "abcd")) == "");
}

TEST_CASE("a contraction that is a product is one call, with no copy") {
  const Tensor x = whole_numbers(f32, {2, 19, 3, 21});
  const Tensor w = whole_numbers(f32, {3, 21, 23}, 1);
  const auto check = [&](const std::string& left, const Tensor& b, const std::string& right,
                         const std::string& output) {
    Tensor result;
    CHECK(WORK_OF(result = einsum(left + "," + right + "->" + output, {x, b})) == "1 call");
    CHECK(difference(result, contraction({known(x), known(b)}, {left, right}, output)) == "");
  };
  check("bqhd", x, "bkhd", "bhqk");
  check("bqhd", x, "bkhd", "bhkq");
  check("bqhd", w, "hde", "bqe");
  check("bqhd", w, "hde", "ebq");
  CHECK(WORK_OF(eval(tensordot(x, w))) == "1 call");
}

TEST_CASE("einsum chooses an order that keeps the work small") {
  // In the order written, these would make matrices of 2^40 elements.
  const Tensor one = tensor(f32, {1});
  const Tensor tall = broadcast_to(one, {1 << 20, 2});
  const Tensor v = broadcast_to(one, {1 << 20});
  for (const Expr& chain : {einsum("ij,kj,k->i", {tall, tall, v}), einsum("i,j,ik,jk", {v, v, tall, tall}),
                            einsum("ab,cb,cd,ed,ef,gf,g->a", {tall, tall, tall, tall, tall, tall, v})}) {
    CHECK(explain(chain).find("(1048576, 1048576") == std::string::npos);
    CHECK(explain(chain).find("TB") == std::string::npos);
  }
  if (!emulated()) CHECK(max(einsum("ij,kj,k->i", {tall, tall, v})).item<double>() == 1 << 21);

  // The greedy choice, which shrinks the operands most, would be the two on the right.
  const auto of_shape = [&](const Shape& shape) { return zeros(shape, f32, device()); };
  const std::string plan =
      explain(einsum("ij,jk,kl", {of_shape({20, 300}), of_shape({300, 1000}), of_shape({1000, 300})}));
  CHECK(plan.find("20 x 300 by 300 x 1000") != std::string::npos);
}

TEST_CASE("partial results of f16 do not overflow") {
  const Tensor a = tabulate(f16, {4096, 2}, [](std::int64_t) { return 32; });
  const Tensor small = tensor(f16, {0x1p-10, 0x1p-10});
  check_examples({{einsum("ij,j->", {a, small}), "f16 256"}, {einsum("ij,ik,j,k", {a, a, small, small}), "f16 16"}});
}

TEST_CASE("mistakes in a contraction are named") {
  const Tensor a = whole_numbers(f32, {2, 3});
  CHECK(ERROR_OF(einsum("ij,jk", {a})) == "einsum: \"ij,jk\" is for 2 operands, not 1");
  CHECK(ERROR_OF(einsum("ij,jk", {a, a})) == "einsum: 'j' has extent 3, and also 2 in shape (2, 3)");
  CHECK(ERROR_OF(einsum("ijk", {a})) == "einsum: \"ijk\" does not fit shape (2, 3)");
  CHECK(ERROR_OF(einsum("i1", {a})) == "einsum: \"i1\" is not letters with at most one ...");
  CHECK(ERROR_OF(einsum("ij->k", {a})) == "einsum: 'k' is in the result, but in no operand");
  CHECK(ERROR_OF(einsum("ij->ii", {a})) == "einsum: 'i' is in the result twice");
  for (const char* bad : {"", "ii", "i..j", "......", "...->", "ij->i->j", "ij-i", "i\xc3\xa9"})
    CHECK_REFUSED(einsum, bad, {a});
  CHECK_REFUSED(einsum, "ii", {a(slice(0, 1))});
  CHECK_REFUSED(einsum, "ij", {a.astype(f64)}, Compute::tf32);
  CHECK_REFUSED(einsum, "...,...", {a, a.T()});
  CHECK(ERROR_OF(tensordot(a, a, 1)) == "tensordot: axis 1 of shape (2, 3) differs from axis 0 of shape (2, 3)");
  CHECK_REFUSED(tensordot, a, a, 3);
  CHECK_REFUSED(tensordot, a, a, {0, 0}, {0, 1});
  CHECK_REFUSED(tensordot, a, a, {0}, {0, 1});
}

TEST_CASE("random contractions") {
  for (std::uint64_t seed = 0; seed < (emulated() ? 6 : 150); ++seed) {
    Random random(seed);
    const DType dtype = random.one_of({f32, f64, f64, c128, i32, bool_});
    const std::array extents{random.between(0, 4),   random.between(1, 3),   random.between(2, 5),
                             random.between(17, 21), random.between(17, 21), random.between(17, 19)};
    std::vector<Known> operands;
    std::vector<std::string> labels(random.between(1, dtype == f32 ? 2 : 4));
    Formulas tensors;
    std::string subscripts;
    for (std::string& own : labels) {
      const char broadcast = static_cast<char>('a' + random.below(20));
      Shape shape;
      for (std::int64_t rank = random.between(0, 3); rank > 0; --rank) {
        own += static_cast<char>('a' + random.below(std::ssize(extents)));
        shape.push_back(own.back() == broadcast ? 1 : extents[own.back() - 'a']);
      }
      const Operand operand = random_operand(random, dtype, shape, random_layout(random, shape, false));
      operands.push_back({operand.shape, operand.numbers});
      tensors.emplace_back(operand.tensor);
      subscripts += own + ",";
    }
    std::string output;
    for (const std::int64_t each : random.permutation(extents.size())) {
      const char label = static_cast<char>('a' + each);
      if (subscripts.find(label) != std::string::npos && random.percent(50)) output += label;
    }
    subscripts.replace(subscripts.size() - 1, 1, "->" + output);
    INFO("seed ", seed, ": ", subscripts);
    CHECK(difference(einsum(subscripts, tensors), contraction(operands, labels, output)) == "");
  }
}

}  // namespace
}  // namespace test
