// jit: a function of formulas that is traced once for each signature, so that later calls build no graph.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/eval.hpp>
#include <weft/nested.hpp>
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
concept JitParameter =
    std::same_as<T, Expr> || std::same_as<T, const Expr&> || FormulaList<T> || SparseParameter<T> || TraceConstant<T>;

/// One argument of one call. A list is a constant, which is its length, and then its tensors.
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
  virtual Leaves<Expr> trace(std::span<const Argument> arguments, std::span<const Expr> operands) const = 0;
  /// Sees the most memory that the calls of a new trace will take, and may throw.
  virtual void admit(double /*bytes*/) const {}
  std::uint64_t identity() const { return identity_; }

 protected:
  void call(std::span<const Argument> arguments, std::span<Tensor> results) const;
  /// For results whose number only the trace knows.
  Leaves<Tensor> call(std::span<const Argument> arguments) const;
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
  static_assert((detail::JitParameter<Parameters> && ...),
                "a jit function takes Expr, lists of Expr, Csr, integers, bool and enums: make a number that varies an "
                "Expr parameter");

 public:
  explicit Jit(std::function<Result(Parameters...)> body) : body_(std::move(body)) {}

  /// Evaluates the function: a tensor for each formula that it returns. If any argument is an `Expr` or a list of them,
  /// the body joins the caller's formula instead, and nothing runs.
  template <class... Arguments>
  auto operator()(const Arguments&... arguments) const {
    if constexpr ((detail::Unevaluated<Arguments> || ...)) {
      static_assert(((!detail::TraceConstant<Parameters> || detail::TraceConstant<Arguments>) && ...),
                    "this parameter of the jit function takes an integer or an enum");
      return body_(detail::as_parameter(arguments)...);
    } else if constexpr (std::same_as<Result, Expr>) {
      Tensor result;
      call(pack(arguments...), {&result, 1});
      return result;
    } else if constexpr (detail::FlatTuple<Result>) {
      std::array<Tensor, std::tuple_size_v<Result>> results;
      call(pack(arguments...), results);
      return detail::to_tuple(std::move(results));
    } else {
      return detail::Nester(call(pack(arguments...))).template next<Result>();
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
  /// One destination for each formula in the result, in order.
  template <class... Arguments>
  void into(const std::vector<Tensor>& destinations, const Arguments&... arguments) const {
    call_into(pack(arguments...), destinations);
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

  template <class Parameter, class Given>
  static void pack_into(std::vector<Argument>& packed, const Given& given) {
    if constexpr (detail::FormulaList<Parameter>) {
      static_assert(std::same_as<Given, std::vector<Tensor>>,
                    "this parameter of the jit function takes a std::vector of tensors");
      packed.push_back(pack_one<std::size_t>(given.size()));
      for (const Tensor& each : given) packed.push_back(pack_one<Expr>(each));
    } else {
      packed.push_back(pack_one<Parameter>(given));
    }
  }

  template <class... Arguments>
  static auto pack(const Arguments&... arguments) {
    static_assert(sizeof...(Arguments) == sizeof...(Parameters), "wrong number of arguments for this jit function");
    if constexpr ((detail::FormulaList<Parameters> || ...)) {
      std::vector<Argument> packed;
      (pack_into<Parameters>(packed, arguments), ...);
      return packed;
    } else {
      return std::array<Argument, sizeof...(Parameters)>{pack_one<Parameters>(arguments)...};
    }
  }

  /// Takes the parameter that starts at `next`, and moves that past it.
  template <class Parameter>
  static std::remove_cvref_t<Parameter> unpack(std::span<const Argument> arguments, std::span<const Expr> operands,
                                               std::size_t& next) {
    const Argument& argument = arguments[next];
    const Expr& operand = operands[next++];
    if constexpr (detail::FormulaList<Parameter>) {
      const std::span list = operands.subspan(next, static_cast<std::size_t>(argument.value.integer()));
      next += list.size();
      return {list.begin(), list.end()};
    } else if constexpr (detail::TraceConstant<Parameter>) {
      return static_cast<std::remove_cvref_t<Parameter>>(argument.value.integer());
    } else if constexpr (detail::SparseParameter<Parameter>) {
      return detail::SparseAccess::traced(*argument.sparse, operand);
    } else {
      return operand;
    }
  }

  detail::Leaves<Expr> trace([[maybe_unused]] std::span<const Argument> arguments,
                             [[maybe_unused]] std::span<const Expr> operands) const override {
    [[maybe_unused]] std::size_t next = 0;
    // Braces evaluate in order.
    const std::tuple<std::remove_cvref_t<Parameters>...> parameters{unpack<Parameters>(arguments, operands, next)...};
    detail::Leaves<Expr> results;
    detail::flatten(std::apply(body_, parameters), results);
    return results;
  }

  std::function<Result(Parameters...)> body_;
};

/// Takes a function, or a lambda without captures, that returns an `Expr`, a `std::vector` of them, or a tuple, pair or
/// array of any of these.
///
/// An `Expr` parameter takes a tensor or a number at run time, and a `std::vector<Expr>` takes a vector of tensors.
/// Integer, bool and enum parameters are visible to the trace. The function is traced once for each signature: shapes,
/// dtypes, layouts, device, those constants, and the pattern of each `Csr`.
template <class Body>
auto jit(Body body) {
  static_assert(
      requires { +body; },
      "jit takes a function or a lambda with no captures and no auto parameters: make what varies an Expr parameter");
  return []<class Result, class... Parameters>(Result (*function)(Parameters...)) {
    return Jit<Result, Parameters...>(function);
  }(+body);
}

template <class Result, class... Parameters>
Jit<Result, Parameters...> jit(Jit<Result, Parameters...> function) {
  return function;
}

}  // namespace weft
