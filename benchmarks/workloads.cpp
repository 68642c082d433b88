// Gives each formula its inputs, at each size.
#include "workloads.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "formulas.hpp"

namespace bench {
namespace {

using weft::Expr, weft::Shape, weft::Tensor;

template <class... Parameters>
constexpr std::size_t arity(auto (*)(Parameters...)) {
  return sizeof...(Parameters);
}

template <std::size_t count>
auto call_with(const auto& function, const Tensors& inputs) {
  return [&]<std::size_t... i>(std::index_sequence<i...>) {
    return function(inputs[i]...);
  }(std::make_index_sequence<count>());
}

// A formula has one result or a tuple of them.
Tensor evaluate(const Expr& formula) { return formula; }
template <class... Formulas>
auto evaluate(const std::tuple<Formulas...>& formulas) {
  return std::apply([](const auto&... each) { return weft::eval(each...); }, formulas);
}

template <class T>
std::vector<T> as_list(const T& only) {
  return {only};
}
template <class T, class... Rest>
std::vector<T> as_list(const std::tuple<T, Rest...>& several) {
  return std::apply([](const auto&... each) { return std::vector<T>{each...}; }, several);
}

Tensors repeat(std::int64_t calls, const auto& call) {
  while (--calls > 0) call();
  return as_list(call());
}

template <auto formula>
Workload workload(std::string_view name, std::vector<Shape> shapes, Bound bound = Bound::memory,
                  weft::DType dtype = weft::f32) {
  static constexpr std::size_t count = arity(formula);
  const auto jit = [](const Tensors& inputs, std::int64_t calls) {
    static const auto function = weft::jit(formula);
    return repeat(calls, [&] { return call_with<count>(function, inputs); });
  };
  const auto plain = [](const Tensors& inputs, std::int64_t calls) {
    return repeat(calls, [&] { return evaluate(call_with<count>(formula, inputs)); });
  };
  const auto build = [](const Tensors& inputs) { return as_list(call_with<count>(formula, inputs)); };
  return {name, bound, dtype, std::move(shapes), jit, plain, build};
}

std::int64_t elements_at(std::string_view size, const weft::Device& device) {
  if (size == "tiny") return 1 << 10;
  if (size == "cache") return 1 << 17;
  if (size == "large") return device == weft::cpu() ? 1 << 24 : 1 << 27;
  throw std::invalid_argument(fmt::format("the sizes are tiny, cache and large, not '{}'", size));
}

/// Inputs repeat these, because drawing each of 2^27 values would take longer than timing them.
std::vector<float> draw_normals() {
  constexpr std::size_t prime_count = 1'000'003;
  std::mt19937 engine(1);
  std::normal_distribution<float> normal;
  std::vector<float> values(prime_count);
  std::ranges::generate(values, [&] { return normal(engine); });
  return values;
}

}  // namespace

std::vector<Workload> workloads(std::string_view size, const weft::Device& device) {
  const std::int64_t n = elements_at(size, device);
  const auto side = static_cast<std::int64_t>(std::sqrt(n));
  const std::int64_t columns = std::min<std::int64_t>(side, 1024);
  const std::int64_t long_row = std::min<std::int64_t>(n, 1 << 17);
  const std::int64_t batch = std::max<std::int64_t>(n / columns / 16, 4);
  const Shape flat{n}, matrix{n / columns, columns}, row{columns}, square{side, side}, points{side, 3};

  namespace f = formulas;
  return {
      workload<f::axpby>("axpby", {flat, flat}),
      workload<weft::tanh>("tanh", {flat}),
      workload<weft::tanh>("tanh_f64", {flat}, Bound::memory, weft::f64),
      workload<f::bias_gelu>("bias_gelu", {matrix, row}),
      workload<f::black_scholes>("black_scholes", {flat, flat, flat}),
      workload<f::adam>("adam", {flat, flat, flat, flat}),
      workload<f::add_transposed>("add_transposed", {square, square}),
      workload<f::stencil>("stencil", {square}),
      workload<f::l1_distance>("l1_distance", {flat, flat}),
      workload<f::swish_grad_bias>("swish_grad_bias", {matrix, matrix, matrix}),
      workload<f::column_var>("column_var", {matrix}),
      workload<f::row_argmax>("row_argmax", {matrix}),
      workload<f::row_logsumexp>("row_logsumexp", {matrix}),
      workload<f::softmax>("softmax", {matrix}),
      workload<f::softmax>("softmax_short", {Shape{n / 10, 10}}),
      workload<f::softmax>("softmax_long", {Shape{n / long_row, long_row}}),
      workload<f::layer_norm>("layer_norm", {matrix, row, row}),
      workload<f::kmeans_assign>("kmeans_assign", {Shape{n / 256, 16}, Shape{64, 16}}, Bound::arithmetic),
      workload<f::gauss_kernel_sum>("gauss_kernel_sum", {points, points, Shape{side}}, Bound::arithmetic),
      workload<f::affine_relu>("affine_relu", {Shape{batch, columns}, Shape{columns, columns}, row}, Bound::arithmetic),
  };
}

Workload find_workload(std::string_view name, std::string_view size, const weft::Device& device) {
  const std::vector<Workload> all = workloads(size, device);
  const auto found = std::ranges::find(all, name, &Workload::name);
  if (found == all.end()) throw std::invalid_argument(fmt::format("no workload is called '{}': see --list", name));
  return *found;
}

Tensors make_inputs(const Workload& workload, const weft::Device& device) {
  static const std::vector<float> normals = draw_normals();
  Tensors inputs;
  std::size_t next = 0;
  for (const Shape& shape : workload.shapes) {
    std::vector<float> values(std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies()));
    for (float& value : values) value = normals[next++ % normals.size()];
    const Tensor input = weft::asarray(values, device).reshape(shape);
    inputs.push_back(workload.dtype == weft::f32 ? input : weft::eval(input.astype(workload.dtype)));
  }
  return inputs;
}

}  // namespace bench
