// Gives each fused formula its inputs, and each set its sizes.
#include "workloads.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <stdexcept>

#include "formulas.hpp"

namespace bench {
namespace {

using weft::Shape;

std::int64_t elements_at(std::string_view size, std::int64_t large, std::int64_t cache = 1 << 17,
                         std::int64_t tiny = 1 << 10) {
  if (size == "tiny") return tiny;
  if (size == "cache") return cache;
  if (size == "large") return large;
  throw std::invalid_argument(fmt::format("the sizes are tiny, cache and large, not '{}'", size));
}

std::vector<Workload> fused_formulas(std::int64_t n, weft::DType dtype, Draw draw) {
  const auto side = static_cast<std::int64_t>(std::sqrt(n));
  const std::int64_t columns = std::min<std::int64_t>(side, 1024);
  const std::int64_t long_row = std::min<std::int64_t>(n, 1 << 17);
  const std::int64_t batch = std::max<std::int64_t>(n / columns / 16, 4);
  const Shape flat{n}, matrix{n / columns, columns}, row{columns}, square{side, side}, points{side, 3};
  const auto normals = [&](std::initializer_list<Shape> shapes) {
    Formulas inputs;
    for (const Shape& shape : shapes) inputs.push_back(draw.normal(shape, dtype));
    return inputs;
  };
  // A multiply-add counts as two operations, and a maths function as a nominal 20: a reduction and a polynomial.
  constexpr double maths = 20;

  namespace f = formulas;
  return {
      {"axpby", f::axpby, normals({flat, flat})},
      {"tanh", weft::tanh, normals({flat})},
      {"tanh_f64", weft::tanh, {draw.normal(flat, weft::f64)}},
      {"tanh_c64", weft::tanh, {draw.normal(flat, weft::c64)}, (3 * maths + 10) * n},
      {"bias_gelu", f::bias_gelu, normals({matrix, row})},
      {"black_scholes", f::black_scholes, normals({flat, flat, flat}), (4 * maths + 28) * n},
      {"adam", f::adam, normals({flat, flat, flat, flat})},
      {"add_transposed", f::add_transposed, normals({square, square})},
      {"stencil", f::stencil, normals({square})},
      {"l1_distance", f::l1_distance, normals({flat, flat})},
      {"swish_grad_bias", f::swish_grad_bias, normals({matrix, matrix, matrix})},
      {"column_var", f::column_var, normals({matrix})},
      {"row_argmax", f::row_argmax, normals({matrix})},
      {"row_logsumexp", f::row_logsumexp, normals({matrix})},
      {"softmax", f::softmax, normals({matrix})},
      {"softmax_short", f::softmax, normals({Shape{n / 10, 10}})},
      {"softmax_long", f::softmax, normals({Shape{n / long_row, long_row}})},
      {"layer_norm", f::layer_norm, normals({matrix, row, row})},
      {"kmeans_assign", f::kmeans_assign, normals({Shape{n / 256, 16}, Shape{64, 16}}), (3.0 * 16 + 1) * 64 * n / 256},
      {"gauss_kernel_sum", f::gauss_kernel_sum, normals({points, points, Shape{side}}),
       (3 * 3 + maths + 2) * side * side},
      {"affine_relu", f::affine_relu, normals({Shape{batch, columns}, Shape{columns, columns}, row}),
       2.0 * batch * columns * columns},
  };
}

/// The fused formulas that are used on 16-bit reals, and whose results fit in them.
std::vector<Workload> half_formulas(std::int64_t n, Draw draw) {
  std::vector<Workload> all;
  for (const auto& [dtype, variant] : {std::pair(weft::f16, ".f16"), std::pair(weft::bf16, ".bf16")}) {
    const std::vector<Workload> fused = fused_formulas(n, dtype, draw);
    for (const auto* name : {"axpby", "tanh", "bias_gelu", "add_transposed", "stencil", "column_var", "row_argmax",
                             "row_logsumexp", "softmax", "layer_norm"}) {
      all.emplace_back(find_workload(name, fused)).name += variant;
    }
  }
  return all;
}

}  // namespace

std::vector<Workload> workloads(std::string_view set, std::string_view size, const weft::Device& device) {
  if (set == "functions") return single_functions(elements_at(size, 1 << 22), Draw(device));
  if (set == "training")
    return training(elements_at(size, 4096, 512, 64), elements_at(size, 1024, 256, 128), Draw(device));
  const std::int64_t elements = elements_at(size, device == weft::cpu() ? 1 << 24 : 1 << 27);
  if (set == "fused") return fused_formulas(elements, weft::f32, Draw(device));
  if (set == "half") return half_formulas(elements, Draw(device));
  if (set == "products")
    return products(elements_at(size, device == weft::cpu() ? 100'000 : 1'000'000, 2000, 32), Draw(device), device);
  throw std::invalid_argument(fmt::format("the sets are fused, half, functions, products and training, not '{}'", set));
}

Workload find_workload(std::string_view name, const std::vector<Workload>& among) {
  const auto found = std::ranges::find(among, name, &Workload::name);
  if (found == among.end()) throw std::invalid_argument(fmt::format("no workload is called '{}': see --list", name));
  return *found;
}

}  // namespace bench
