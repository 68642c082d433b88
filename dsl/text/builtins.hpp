// What the tables of built-ins are written with.
#pragma once

#include <array>

#include <weft/sparse.hpp>
#include <weft/views.hpp>

#include "dsl/text/conversions.hpp"
#include "dsl/text/machine.hpp"
#include "dsl/text/registry.hpp"

namespace weft::text {

/// What a body returns. A formula becomes a pending array, and several become a tuple of those.
struct Result {
  template <std::convertible_to<Value> T>
  Result(T given) : value(std::move(given)) {}
  Result(const Tensor& tensor) : value(array_of(tensor)) {}
  Result(Expr formula) : formulas{std::move(formula)} {}
  Result(std::vector<Expr> several) : value(None{}), formulas(std::move(several)), is_tuple(true) {}

  Value value;
  std::vector<Expr> formulas;
  bool is_tuple = false;
};

/// The arguments of one call of a built-in, by the positions of its parameters, not counting any `*`.
class Call {
 public:
  Call(Machine& host, const Builtin& called, const Signature& signature, const Arguments& arguments);

  const Value& operator[](std::size_t i) const { return *bound_[i]; }
  /// Whether it is anything but `None`.
  bool has(std::size_t i) const { return !bound_[i]->is<None>(); }

  // An error in one of these names the function and the parameter.
  Expr expr(std::size_t i) const;
  Formulas exprs(std::size_t i) const;
  Tensor tensor(std::size_t i) const;
  /// An `Array`.
  Value array(std::size_t i) const;
  Scalar scalar(std::size_t i) const;
  std::int64_t integer(std::size_t i) const;
  double real(std::size_t i) const;
  bool flag(std::size_t i) const;
  const std::string& text(std::size_t i) const;
  Dims dims(std::size_t i) const;
  int axis(std::size_t i) const;
  DType dtype(std::size_t i) const;
  /// Its position among `words`.
  std::size_t choice(std::size_t i, std::initializer_list<std::string_view> words) const;

  // These take `None`.
  std::optional<Expr> maybe_expr(std::size_t i) const { return has(i) ? std::optional(expr(i)) : std::nullopt; }
  std::optional<int> maybe_axis(std::size_t i) const { return has(i) ? std::optional(axis(i)) : std::nullopt; }
  std::optional<DType> maybe_dtype(std::size_t i) const { return has(i) ? std::optional(dtype(i)) : std::nullopt; }
  Axes axes(std::size_t i) const { return has(i) ? Axes(dims(i)) : Axes(); }
  KeepDims keep(std::size_t i) const { return static_cast<KeepDims>(flag(i)); }
  std::optional<Device> device(std::size_t i) const;

  /// Whether it is an array that `grad` may have to follow, and that must therefore stay a formula.
  bool is_held(std::size_t i) const { return (*this)[i].is<Array>() && machine.arrays.holds(*(*this)[i].as<Array>()); }
  /// A view of the first argument: see `Arrays::view`.
  Value view(const auto& take) const { return machine.arrays.view(*array(0).template as<Array>(), take); }

  Machine& machine;
  const Builtin& builtin;
  /// What `*rest` and `**keywords` took.
  std::span<const Value> rest;
  std::vector<Keyword> keywords;

 private:
  decltype(auto) convert(std::size_t i, const auto& conversion) const;

  const Signature& signature_;
  std::array<const Value*, 10> bound_{};
};

/// Gives a variable another value while it lives.
template <class T>
class Override {
 public:
  Override(T& variable, std::type_identity_t<T> value)
      : variable_(variable), saved_(std::exchange(variable, std::move(value))) {}
  Override(const Override&) = delete;
  Override& operator=(const Override&) = delete;
  ~Override() { variable_ = std::move(saved_); }

 private:
  T& variable_;
  T saved_;
};

/// A body of one expression, in which `c` is the call.
#define WEFT_BODY(...) []([[maybe_unused]] Call& c) -> Result { return __VA_ARGS__; }

using Definitions = std::span<const Definition>;

// The tables, each in builtins_<name>.cpp.
Definitions python_builtins();
Definitions method_builtins();
Definitions creation_builtins();
Definitions elementwise_builtins();
Definitions reduction_builtins();
Definitions shape_builtins();
Definitions selection_builtins();
Definitions data_builtins();
Definitions product_builtins();
Definitions gradient_builtins();
Definitions sparse_builtins();
Definitions random_builtins();
Definitions file_builtins();
Definitions tool_builtins();

/// An array even if it has no axes, where other results are then scalars.
inline Value new_array(const Call& c, Expr formula) {
  return c.machine.arrays.add(placed(c.machine, std::move(formula)), Array::Kind::array);
}

inline Expr flattened(const Expr& x) { return x.reshape({x.size()}); }
/// What `pick`, which copies elements into a tensor, makes of `x`; but as a formula, which `grad` can follow.
Expr picked_by_position(const Expr& x, const std::function<Tensor(const Expr&)>& pick);
inline Expr cast_if(const Expr& x, std::optional<DType> dtype) { return dtype ? x.astype(*dtype) : x; }
/// The matrix, if the value is a sparse one.
std::optional<Csr> sparse_in(const Value& value);
/// Sets the keys in the `*items` and `**named` of a call, as Python's `dict` and `update` do.
void fill(Dict& dict, const Call& c);
/// Python's `sorted`. `key` may be `None`.
Values sorted(Machine& machine, const Values& items, const Value& key, bool is_reversed);

/// The body of a built-in that is a row of the op table.
Result apply_op(Call& c);

}  // namespace weft::text
