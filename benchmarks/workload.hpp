// A workload: a formula with its inputs, and the two ways to call it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <weft/weft.hpp>

namespace bench {

using Tensors = std::vector<weft::Tensor>;
using Formulas = std::vector<weft::Expr>;

/// Makes the formulas of random inputs: no two alike, and the same in every run.
class Draw {
 public:
  explicit Draw(const weft::Device& device) : device_(device) {}

  weft::Expr normal(const weft::Shape& shape, weft::DType dtype = weft::f32) {
    if (dtype != weft::c64 && dtype != weft::c128) return random_normal(shape, ++seed_, dtype, device_);
    const weft::Expr parts = normal({2, shape[0]}, dtype == weft::c64 ? weft::f32 : weft::f64);
    return make_complex(parts(0), parts(1));
  }
  weft::Expr integers(std::int64_t low, std::int64_t high, const weft::Shape& shape, weft::DType dtype = weft::i64) {
    return random_integers(low, high, shape, ++seed_, dtype, device_);
  }

 private:
  weft::Device device_;
  int seed_ = 0;
};

namespace detail {

template <std::size_t count>
auto call_with(const auto& function, const Tensors& inputs) {
  return [&]<std::size_t... i>(std::index_sequence<i...>) {
    return function(inputs[i]...);
  }(std::make_index_sequence<count>());
}

// A formula has one result or a tuple of them.
inline weft::Tensor evaluate(const weft::Expr& formula) { return formula; }
inline weft::Tensor evaluate(const weft::Tensor& result) { return result; }
template <class... Results>
auto evaluate(const std::tuple<Results...>& formulas) {
  return std::apply([](const auto&... each) { return weft::eval(each...); }, formulas);
}

template <class T>
std::vector<T> as_list(const auto& only) {
  return {only};
}
template <class T>
std::vector<T> as_list(const std::vector<T>& several) {
  return several;
}
template <class T, class... Results>
std::vector<T> as_list(const std::tuple<Results...>& several) {
  return std::apply([](const auto&... each) { return std::vector<T>{each...}; }, several);
}

Tensors repeat(std::int64_t calls, const auto& call) {
  while (--calls > 0) call();
  return as_list<weft::Tensor>(call());
}

}  // namespace detail

struct Workload {
  /// Makes `calls` calls, at least one, each of which allocates its results, and gives those of the last.
  using Repeat = std::function<Tensors(const Tensors& inputs, std::int64_t calls)>;

  /// A formula that returns a `Tensor` has evaluated it already and cannot be traced, so both its calls are plain.
  template <class Result, class... Parameters>
  Workload(std::string_view title, Result (*formula)(Parameters...), Formulas operands, double arithmetic = 0)
      : name(title), operations(arithmetic), inputs(std::move(operands)) {
    using namespace detail;
    static constexpr std::size_t count = sizeof...(Parameters);
    formulas = [=](const Tensors& tensors) { return as_list<weft::Expr>(call_with<count>(formula, tensors)); };
    jit = plain = [=](const Tensors& tensors, std::int64_t calls) {
      return repeat(calls, [&] { return evaluate(call_with<count>(formula, tensors)); });
    };
    if constexpr (!std::same_as<Result, weft::Tensor>) {
      jit = [function = weft::jit(formula)](const Tensors& tensors, std::int64_t calls) {
        return repeat(calls, [&] { return call_with<count>(function, tensors); });
      };
    }
  }

  /// The inputs are the three arrays of a square matrix, which is made once, and then `dense`.
  static Workload sparse(std::string_view title, weft::Expr (*formula)(const weft::Csr&, const weft::Expr&),
                         Formulas arrays, const weft::Expr& dense) {
    arrays.push_back(dense);
    Workload made(title, std::move(arrays));
    const auto matrix = [kept = std::make_shared<std::optional<weft::Csr>>()](const Tensors& in) -> const weft::Csr& {
      const std::int64_t side = in[2].size() - 1;
      return *kept ? **kept : kept->emplace(in[0], in[1], in[2], weft::Shape{side, side});
    };
    made.formulas = [=](const Tensors& in) { return Formulas{formula(matrix(in), in[3])}; };
    made.plain = [=](const Tensors& in, std::int64_t calls) {
      return detail::repeat(calls, [&] { return weft::eval(formula(matrix(in), in[3])); });
    };
    made.jit = [=, function = weft::jit(formula)](const Tensors& in, std::int64_t calls) {
      return detail::repeat(calls, [&] { return function(matrix(in), in[3]); });
    };
    return made;
  }

  /// For a formula with many inputs and results.
  static Workload on_lists(std::string_view title, Formulas (*formula)(const Formulas&), Formulas operands) {
    Workload made(title, std::move(operands));
    made.formulas = [=](const Tensors& in) { return formula({in.begin(), in.end()}); };
    made.plain = [formulas = made.formulas](const Tensors& in, std::int64_t calls) {
      return detail::repeat(calls, [&] { return weft::eval(formulas(in)); });
    };
    made.jit = [function = weft::jit(formula)](const Tensors& in, std::int64_t calls) {
      return detail::repeat(calls, [&] { return function(in); });
    };
    return made;
  }

  Tensors make_inputs() const { return {inputs.begin(), inputs.end()}; }

  std::string name;
  /// Those on reals in one call, or 0 where they are too few to be what limits it.
  double operations = 0;
  Formulas inputs;

  Repeat jit;
  /// Builds the formula anew at each call.
  Repeat plain;
  std::function<Formulas(const Tensors& inputs)> formulas;

 private:
  Workload(std::string_view title, Formulas operands) : name(title), inputs(std::move(operands)) {}
};

}  // namespace bench
