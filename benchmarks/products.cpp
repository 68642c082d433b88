// The set of products. products.py says the same to the peers.
#include <algorithm>
#include <cmath>
#include <random>

#include "formulas.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

using namespace weft;

/// The values, indices and offsets of a square matrix. Its rows have 16 values each, or else lengths that follow a
/// power law with exponent 1.2 and a like mean. The columns of a row are distinct, ascending, and otherwise random. All
/// is positive, so that a peer's sum of a long row still agrees.
Formulas sparse_matrix(std::int64_t side, bool is_uniform, Draw& draw, const Device& device) {
  std::mt19937 bits(1);
  std::vector<std::int32_t> indices;
  std::vector<std::int32_t> offsets{0};
  for (std::int64_t row = 0; row < side; ++row) {
    const double tail = (static_cast<double>(bits()) + 1) * 0x1p-32;
    const auto length = std::min(side, is_uniform ? 16 : static_cast<std::int64_t>(3 * std::pow(tail, -1 / 1.2) - 2));
    for (std::int64_t each = 0; each < length; ++each) {
      const std::int64_t first = each * side / length;
      indices.push_back(static_cast<std::int32_t>(first + bits() % ((each + 1) * side / length - first)));
    }
    offsets.push_back(static_cast<std::int32_t>(indices.size()));
  }
  return {abs(draw.normal({indices.size()})), asarray(indices, device), asarray(offsets, device)};
}

Expr product(const Expr& a, const Expr& b) { return matmul(a, b); }
Expr fused_matvec(const Expr& a, const Expr& b, const Expr& v) { return matmul(tanh(a) * b, v); }
Expr fused_vecmat(const Expr& a, const Expr& b, const Expr& v) { return matmul(v, tanh(a) * b); }
Expr transform(const Expr& points, const Expr& rotation, const Expr& shift) { return matmul(points, rotation) + shift; }
Expr dense_layer(const Expr& x, const Expr& w, const Expr& bias) { return formulas::bias_gelu(matmul(x, w), bias); }
Expr attention(const Expr& q, const Expr& k, const Expr& v) {
  return matmul(softmax(matmul(q, matrix_transpose(k)) * 0.125), v);
}
Expr chain(const Expr& a, const Expr& b, const Expr& v) { return einsum("ij,jk,k->i", {a, b, v}); }

Expr s_d(const Csr& s, const Expr& d) { return matmul(s, d); }
Expr st_d(const Csr& s, const Expr& d) { return matmul(s.T(), d); }
Expr d_s(const Csr& s, const Expr& d) { return matmul(d, s); }
Expr d_st(const Csr& s, const Expr& d) { return matmul(d, s.T()); }

}  // namespace

std::vector<Workload> products(std::int64_t count, Draw draw, const Device& device) {
  const auto normals = [&](std::initializer_list<Shape> shapes, DType dtype = f32) {
    Formulas inputs;
    for (const Shape& shape : shapes) inputs.push_back(draw.normal(shape, dtype));
    return inputs;
  };
  const auto side = static_cast<std::int64_t>(10 * std::sqrt(count));
  const std::int64_t length = side / 8;
  const Shape square{side, side}, smaller{side / 4, side / 4}, heads{12, length, 64};
  std::vector<Workload> all{
      {"batched.3x3", product, normals({Shape{count, 3, 3}, Shape{count, 3, 3}})},
      {"batched.4x4", product, normals({Shape{count, 4, 4}, Shape{count, 4, 4}})},
      {"batched.24x24", product, normals({Shape{count / 32, 24, 24}, Shape{count / 32, 24, 24}})},
      {"fused_matvec", fused_matvec, normals({square, square, Shape{side}})},
      {"fused_vecmat", fused_vecmat, normals({square, square, Shape{side}})},
      {"transform", transform, normals({Shape{10 * count, 3}, Shape{3, 3}, Shape{3}})},
      {"dense_layer", dense_layer, normals({Shape{side, 96}, Shape{96, side / 2}, Shape{side / 2}})},
      {"attention", attention, normals({heads, heads, heads})},
      {"chain", chain, normals({square, square, Shape{side}})},
      {"square.f32", product, normals({smaller, smaller})},
      {"square.f64", product, normals({smaller, smaller}, f64)},
      {"square.f16", product, normals({smaller, smaller}, f16)},
      {"square.c64",
       product,
       {draw.normal({side / 4 * (side / 4)}, c64).reshape(smaller),
        draw.normal({side / 4 * (side / 4)}, c64).reshape(smaller)}},
  };
  for (const bool is_uniform : {true, false}) {
    const Formulas matrix = sparse_matrix(count, is_uniform, draw, device);
    const auto add = [&](const std::string& form, Expr (*formula)(const Csr&, const Expr&), const Shape& dense) {
      all.push_back(
          Workload::sparse(form + (is_uniform ? ".uniform" : ".power_law"), formula, matrix, abs(draw.normal(dense))));
    };
    add("s_v", s_d, {count});
    add("st_v", st_d, {count});
    add("s_d", s_d, {count, 32});
    add("st_d", st_d, {count, 32});
    add("d_s", d_s, {32, count});
    add("d_st", d_st, {32, count});
  }
  return all;
}

}  // namespace bench
