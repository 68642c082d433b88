// jit: a function of formulas that is traced once for each signature, so that later calls build no graph.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/eval.hpp>
#include <weft/schedule.hpp>
#include <weft/sparse.hpp>

namespace weft {
namespace detail {

/// A parameter whose value the trace sees.
template <class T>
concept TraceConstant = std::integral<std::remove_cvref_t<T>> || std::is_enum_v<std::remove_cvref_t<T>>;

template <class T>
concept SparseParameter = std::same_as<T, Csr> || std::same_as<T, const Csr&>;

template <class T>
concept JitParameter = std::same_as<T, Expr> || std::same_as<T, const Expr&> || SparseParameter<T> || TraceConstant<T>;

/// One argument of one call.
struct Argument {
  enum class Kind : std::uint8_t { tensor, scalar, constant, sparse };

  Kind kind;
  const Tensor* tensor;
  Scalar value;
  /// `tensor` holds its values.
  const Csr* sparse = nullptr;
};

/// The part of a jit function that does not depend on its C++ type.
class WEFT_API Function {
 public:
  Function();
  Function(const Function&) = default;
  Function& operator=(const Function&) = default;
  virtual ~Function() = default;

  /// Runs the user's code on `operands`, which stand in for the arguments that are not constants.
  virtual std::vector<Expr> trace(std::span<const Argument> arguments, std::span<const Expr> operands) const = 0;
  /// Sees the most memory that the calls of a new trace will take, and may throw.
  virtual void admit(double /*bytes*/) const {}
  std::uint64_t identity() const { return identity_; }

 protected:
  void call(std::span<const Argument> arguments, std::span<Tensor> results) const;
  void call_into(std::span<const Argument> arguments, std::span<const Tensor> destinations) const;
  void compile(std::span<const Argument> arguments) const;
  /// The source in `language`, or without one the explanation.
  std::string describe(std::span<const Argument> arguments, std::optional<Language> language) const;

 private:
  std::uint64_t identity_;
};

}  // namespace detail

/// What `jit` returns. It is safe to call from many threads, and its copies share their traces.
template <class Result, class... Parameters>
class Jit final : private detail::Function {
  static_assert(
      (detail::JitParameter<Parameters> && ...),
      "a jit function takes Expr, Csr, integers, bool and enums: make a number that varies an Expr parameter");

 public:
  explicit Jit(Result (*body)(Parameters...)) : body_(body) {}

  /// Evaluates the function: a tensor, or a tuple of them. If any argument is an `Expr`, the body joins the caller's
  /// formula instead, and nothing runs.
  template <class... Arguments>
  auto operator()(const Arguments&... arguments) const {
    if constexpr ((std::same_as<Arguments, Expr> || ...)) {
      static_assert(((!detail::TraceConstant<Parameters> || detail::TraceConstant<Arguments>) && ...),
                    "this parameter of the jit function takes an integer or an enum");
      return body_(arguments...);
    } else if constexpr (std::same_as<Result, Expr>) {
      Tensor result;
      call(pack(arguments...), {&result, 1});
      return result;
    } else {
      std::array<Tensor, std::tuple_size_v<Result>> results;
      call(pack(arguments...), results);
      return detail::to_tuple(std::move(results));
    }
  }

  /// Writes the results in place, by the rules of `assign`.
  template <class... Arguments>
  void into(const Tensor& destination, const Arguments&... arguments) const {
    call_into(pack(arguments...), {&destination, 1});
  }
  template <class... Arguments>
  void into(std::initializer_list<Tensor> destinations, const Arguments&... arguments) const {
    call_into(pack(arguments...), {destinations.begin(), destinations.size()});
  }

  /// Compiles what a call with arguments like these needs, and runs nothing.
  template <class... Arguments>
  void prepare(const Arguments&... arguments) const {
    compile(pack(arguments...));
  }

  /// Times the schedules for a call with these arguments, and stores the best, as a `TuningScope` does.
  template <class... Arguments>
  void tune(const Arguments&... arguments) const {
    const TuningScope tuning;
    prepare(arguments...);
  }

  /// What `weft::explain` and `weft::source` say of a call with these arguments.
  template <class... Arguments>
  std::string explain(const Arguments&... arguments) const {
    return describe(pack(arguments...), {});
  }
  template <class... Arguments>
  std::string source(Language language, const Arguments&... arguments) const {
    return describe(pack(arguments...), language);
  }

 private:
  using Argument = detail::Argument;

  template <class Parameter, class Given>
  static Argument pack_one(const Given& given) {
    if constexpr (detail::TraceConstant<Parameter>) {
      static_assert(detail::TraceConstant<Given>, "this parameter of the jit function takes an integer or an enum");
      const std::remove_cvref_t<Parameter> constant = given;
      return {Argument::Kind::constant, nullptr, static_cast<std::int64_t>(constant)};
    } else if constexpr (detail::SparseParameter<Parameter>) {
      static_assert(std::same_as<Given, Csr>, "this parameter of the jit function takes a Csr");
      return {Argument::Kind::sparse, &detail::SparseAccess::stored(given), 0, &given};
    } else if constexpr (std::same_as<Given, Tensor>) {
      return {Argument::Kind::tensor, &given, 0};
    } else {
      static_assert(std::convertible_to<Given, Scalar>,
                    "into, prepare, explain and source take tensors and numbers, not formulas");
      return {Argument::Kind::scalar, nullptr, given};
    }
  }

  template <class... Arguments>
  static std::array<Argument, sizeof...(Parameters)> pack(const Arguments&... arguments) {
    static_assert(sizeof...(Arguments) == sizeof...(Parameters), "wrong number of arguments for this jit function");
    return {pack_one<Parameters>(arguments)...};
  }

  template <class Parameter>
  static std::remove_cvref_t<Parameter> unpack(const Argument& argument, const Expr& operand) {
    if constexpr (detail::TraceConstant<Parameter>) {
      return static_cast<std::remove_cvref_t<Parameter>>(argument.value.integer());
    } else if constexpr (detail::SparseParameter<Parameter>) {
      return detail::SparseAccess::traced(*argument.sparse, operand);
    } else {
      return operand;
    }
  }

  std::vector<Expr> trace(std::span<const Argument> arguments, std::span<const Expr> operands) const override {
    const Result result = [&]<std::size_t... i>(std::index_sequence<i...>) {
      return body_(unpack<Parameters>(arguments[i], operands[i])...);
    }(std::index_sequence_for<Parameters...>());
    if constexpr (std::same_as<Result, Expr>) {
      return {result};
    } else {
      return std::apply([](const auto&... each) { return std::vector<Expr>{each...}; }, result);
    }
  }

  Result (*body_)(Parameters...);
};

/// Takes a function, or a lambda without captures, that returns an `Expr` or a tuple, pair or array of them.
///
/// An `Expr` parameter takes a tensor or a number at run time. Integer, bool and enum parameters are visible to the
/// trace. The function is traced once for each signature: shapes, dtypes, layouts, device, those constants, and the
/// pattern of each `Csr`.
template <class Body>
auto jit(Body body) {
  static_assert(
      requires { +body; },
      "jit takes a function or a lambda with no captures and no auto parameters: make what varies an Expr parameter");
  return Jit(+body);
}

}  // namespace weft
