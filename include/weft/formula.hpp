// Formulas from text, which the user of an application may have typed.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <weft/jit.hpp>
#include <weft/script.hpp>

namespace weft {

/// What one formula may take. Past any of these it throws a `ScriptError`, and runs no kernel.
struct FormulaLimits {
  /// Nodes of its syntax tree, and again of the graph that it builds.
  std::int64_t nodes = 10'000;
  /// Bytes of its result and of the temporary arrays on the way. It does not apply where it joins another formula.
  std::int64_t memory = std::int64_t{1} << 30;
  /// Operations on elements, counted over all the nodes of its graph.
  std::int64_t work = 100'000'000'000;
};

/// What `formula` returns. It is safe to call from many threads, and its copies share their traces.
class WEFT_API Formula final : private detail::Function {
 public:
  /// A tensor or a number. It refers to the tensor, and so is only for passing to a call.
  struct Operand : detail::Argument {
    Operand(const Tensor& given) : Argument{Kind::tensor, &given, 0} {}
    template <Number T>
    Operand(T number) : Argument{Kind::scalar, nullptr, number} {}
  };

  Formula(std::string_view text, std::vector<std::string> parameters, const FormulaLimits& limits = {});

  /// Evaluates the formula. If any argument is an `Expr`, it joins the caller's formula instead, and nothing runs.
  template <class... Arguments>
  auto operator()(const Arguments&... arguments) const {
    if constexpr ((std::same_as<Arguments, Expr> || ...)) {
      return expand(std::array<Expr, sizeof...(Arguments)>{Expr(arguments)...});
    } else {
      return run(pack(arguments...));
    }
  }
  /// For arguments whose number is known only at run time.
  Tensor operator()(const std::vector<Operand>& arguments) const;

  /// Writes the result in place, by the rules of `assign`.
  template <class... Arguments>
  void into(const Tensor& destination, const Arguments&... arguments) const {
    call_into(checked(pack(arguments...)), {&destination, 1});
  }
  void into(const Tensor& destination, const std::vector<Operand>& arguments) const;
  /// Checks the shapes and the limits, compiles what a call with arguments like these needs, and runs nothing.
  template <class... Arguments>
  void prepare(const Arguments&... arguments) const {
    compile(checked(pack(arguments...)));
  }

  /// What `weft::explain` says of a call with these arguments.
  template <class... Arguments>
  std::string explain(const Arguments&... arguments) const {
    return describe(checked(pack(arguments...)), {});
  }

 private:
  using Packed = std::span<const detail::Argument>;
  struct Body;

  template <class... Arguments>
  static std::array<detail::Argument, sizeof...(Arguments)> pack(const Arguments&... arguments) {
    return {Operand(arguments)...};
  }

  void check_count(std::size_t arguments) const;
  Packed checked(Packed arguments) const;
  Tensor run(Packed arguments) const;
  Expr expand(std::span<const Expr> operands) const;
  detail::Leaves<Expr> trace(Packed arguments, std::span<const Expr> operands) const override;
  void admit(double bytes) const override;

  std::shared_ptr<const Body> body_;
};

/// Parses one expression of the language in docs/language.md, whose free names are `parameters` and the built-in
/// functions. It can neither print nor touch a file. A mistake in its syntax or names throws a `ScriptError` here, and
/// one in its shapes at the call.
WEFT_API Formula formula(std::string_view text, std::vector<std::string> parameters, const FormulaLimits& limits = {});

}  // namespace weft
