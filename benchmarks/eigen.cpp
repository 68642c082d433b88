// weft_eigen: Eigen as a contender. weft only reads and writes its files.
#include <fmt/core.h>

#include <complex>
#include <map>
#include <memory>

#include "eigen_formulas.hpp"
#include "protocol.hpp"
#include "workload.hpp"

namespace {

using namespace bench;

template <class Array>
Array to_eigen(const weft::Tensor& x) {
  const std::int64_t columns = x.shape().back();
  return Eigen::Map<const Array>(x.data<typename Array::Scalar>(), x.size() / columns, columns);
}

Tensors to_tensors(float value) { return {weft::asarray(std::vector{value}).reshape({})}; }

template <class Array>
Tensors to_tensors(const Array& x) {
  const weft::Tensor flat = weft::asarray(std::vector(x.data(), x.data() + x.size()));
  return {Array::IsVectorAtCompileTime ? flat : flat.reshape({x.rows(), x.cols()})};
}

template <class... Arrays>
Tensors to_tensors(const std::tuple<Arrays...>& several) {
  return std::apply([](const auto&... each) { return Tensors{to_tensors(each).front()...}; }, several);
}

/// Makes the compiler store a result that nothing reads.
void keep(const auto& result) { asm volatile("" : : "g"(&result) : "memory"); }

template <class Result, class... Arrays>
auto loader(Result (*formula)(const Arrays&...)) {
  return [=](const Tensors& inputs) {
    auto input = inputs.begin();
    const auto arguments = std::make_shared<std::tuple<Arrays...>>(std::tuple{to_eigen<Arrays>(*input++)...});
    const auto repeat = [=](std::int64_t calls) {
      while (calls-- > 0) keep(std::apply(formula, *arguments));
    };
    return Loaded{repeat, [=] { return to_tensors(std::apply(formula, *arguments)); }};
  };
}

}  // namespace

int main() {
  const std::map<std::string, std::function<Loaded(const Tensors&)>> loaders{
      {"axpby", loader(eigen::axpby)},
      {"tanh", loader(eigen::tanh<float>)},
      {"tanh_f64", loader(eigen::tanh<double>)},
      {"tanh_c64", loader(eigen::tanh<std::complex<float>>)},
      {"bias_gelu", loader(eigen::bias_gelu)},
      {"black_scholes", loader(eigen::black_scholes)},
      {"adam", loader(eigen::adam)},
      {"add_transposed", loader(eigen::add_transposed)},
      {"stencil", loader(eigen::stencil)},
      {"l1_distance", loader(eigen::l1_distance)},
      {"swish_grad_bias", loader(eigen::swish_grad_bias)},
      {"column_var", loader(eigen::column_var)},
      {"row_argmax", loader(eigen::row_argmax)},
      {"row_logsumexp", loader(eigen::row_logsumexp)},
      {"softmax", loader(eigen::softmax)},
      {"softmax_short", loader(eigen::softmax_short)},
      {"softmax_long", loader(eigen::softmax)},
      {"layer_norm", loader(eigen::layer_norm)},
      {"kmeans_assign", loader(eigen::kmeans_assign)},
      {"gauss_kernel_sum", loader(eigen::gauss_kernel_sum)},
      {"affine_relu", loader(eigen::affine_relu)},
  };
  serve(fmt::format("Eigen {}.{}.{}", EIGEN_WORLD_VERSION, EIGEN_MAJOR_VERSION, EIGEN_MINOR_VERSION), weft::cpu(),
        [&](const std::string& name, const std::string&, const Tensors& inputs) { return loaders.at(name)(inputs); });
}
