// Arrays that behave as NumPy's do, and stay formulas for as long as nobody can tell.
#pragma once

#include <functional>
#include <vector>

#include <weft/tensor.hpp>

#include "dsl/text/link.hpp"
#include "dsl/text/value.hpp"
#include "ir/dtype.hpp"

namespace weft::text {

/// Stored, or pending: a formula that has yet to run.
class Array final : public Object, private Link {
 public:
  static constexpr Tag tag = Tag::array;
  /// A NumPy scalar has no axes, like some arrays, but is never written to.
  enum class Kind : bool { array, scalar };

  explicit Array(Tensor tensor, Kind kind = Kind::array) : Object(tag), kind_(kind), tensor_(std::move(tensor)) {}
  Array(Expr formula, Kind kind) : Object(tag), kind_(kind), formula_(std::move(formula)) {}
  ~Array() override { drop_base(); }

  DType dtype() const { return tensor_ ? tensor_->dtype() : formula_.dtype(); }
  const Shape& shape() const { return tensor_ ? tensor_->shape() : formula_.shape(); }
  std::int64_t size() const { return tensor_ ? tensor_->size() : formula_.size(); }
  Device device() const { return tensor_ ? tensor_->device() : formula_.device(); }
  bool is_scalar() const { return kind_ == Kind::scalar; }
  bool is_pending() const { return !tensor_; }
  /// As it stands, for a look. To compute with it, use `Arrays::formula`.
  Expr formula() const { return tensor_ ? Expr(*tensor_) : formula_; }

  std::string_view type_name() const override { return "ndarray"; }
  std::string repr(Machine& machine) override;
  std::optional<std::int64_t> length() const override;
  Value get(Machine& machine, const Value& given) override;
  void set(Machine& machine, Value given, Value value) override;
  Value iterate(Machine& machine) override;
  void add_to(Snapshot& snapshot) override;

 private:
  friend class Arrays;

  Array* base() const { return base_.as<Array>(); }
  void drop_base();
  void become(Tensor tensor);

  Kind kind_;
  std::optional<Tensor> tensor_;
  Expr formula_;
  /// A view of a pending array must come to share its storage, and so remembers how it was taken.
  Value base_;
  std::function<Tensor(const Tensor&)> view_;
  /// How many pending views have it as their base.
  std::int64_t views_ = 0;
  /// The lap of a loop in which its formula was made.
  std::int64_t lap_ = 0;
  /// The outermost call in which its formula was made, or 0.
  std::int64_t call_ = 0;
  /// Marks it for the evaluation that is being put together.
  bool is_wanted_ = false;
};

/// Whether they show the same elements in the same way.
bool are_same_view(const Tensor& a, const Tensor& b);

inline Value array_of(Tensor tensor) { return Value::make<Array>(std::move(tensor)); }

/// Keeps track of the pending arrays, and decides when each is evaluated.
class Arrays {
 public:
  /// A new pending array, or a scalar if it has no axes.
  Value add(Expr formula) {
    const Array::Kind kind = formula.ndim() == 0 ? Array::Kind::scalar : Array::Kind::array;
    return add(std::move(formula), kind);
  }
  Value add(Expr formula, Array::Kind kind);

  /// What `take` makes of `array`, sharing its storage. `take` maps a tensor to a tensor, and a formula to a formula.
  Value view(Array& array, const auto& take) {
    store_if_returned(array);
    if (array.is_scalar()) return add(take(formula(array)));
    if (array.tensor_) return array_of(take(*array.tensor_));
    return add_view(array, take(formula(array)), take);
  }

  /// Good until the next write.
  Expr formula(Array& array);
  /// Evaluates it, if it is pending.
  const Tensor& tensor(Array& array);
  /// Evaluates those of `values` that are pending arrays.
  void store_together(std::span<const Value> values);
  /// Evaluates the arrays in it that read at positions that are data, which may be out of range.
  void store_if_indexed(const Value& value);
  /// Writes in place, by the rules of `assign`.
  void write(Array& destination, const Expr& value);

  /// Whether it stays a formula whatever is done with it, since `grad` may have to follow it.
  bool holds(const Array& array) const { return is_under_grad && array.is_pending() && ir::is_inexact(array.dtype()); }
  /// For what shows or tests values, and so loses no derivative: `value`, or a constant copy if it is held.
  Value looked_at(const Value& value);

  /// Ends a statement outside any function.
  void store_all();
  /// What `store_all` would evaluate.
  std::vector<Expr> pending_formulas();
  /// Stores what can be stored after an error, and forgets the rest.
  void recover();
  /// Ends a lap of a loop. Left alone, a long loop would build one graph without end.
  void end_lap();
  /// Around a call from outside any function. What it leaves pending is evaluated before anything is made from it, or
  /// else with the rest of the statement.
  void begin_call() { call_ = ++calls_; }
  void end_call() { call_ = 0; }

  /// If it is set, a formula is being traced, and nothing can be evaluated. It is shown each new formula.
  std::function<void(const Expr&)> tracer;
  /// If it is set, it is shown the formulas of each evaluation and write, just before.
  std::function<void(const std::vector<Expr>&)> watcher;
  /// If there is one, it is told of each write.
  Snapshot* snapshot = nullptr;
  /// While it is set, only an array whose values are asked for is evaluated.
  bool is_under_grad = false;

 private:
  using Batch = std::vector<Array*>;

  Value add_view(Array& base, Expr formula, std::function<Tensor(const Tensor&)> take);
  /// Whether a loop may be handing it from lap to lap. Every evaluation stores those too, since a test or a write in
  /// each lap would otherwise compute all the laps before it again.
  bool is_carried(const Array& array) const { return array.size() <= carried_size_; }
  bool is_returned(const Array& array) const { return array.call_ != 0 && array.call_ != call_; }
  void store_if_returned(Array& array);
  void add_sharers(Batch& batch, std::vector<Expr> formulas);
  void note(Array& array);
  void free_lone_views();
  Batch roots(const auto& is_wanted);
  void store(const Batch& arrays);
  void settle_views();

  static Array& root_of(Array& array);
  /// Throws if it has a derivative.
  void store_constant(Array& array);
  /// `root` and the pending arrays that share its elements, each as a view of one row-major tensor.
  std::vector<std::pair<Array*, Tensor>> views_of(Array& root);
  /// A write that changes formulas, and no memory.
  void rewrite(Array& destination, const Expr& value);

  /// In the order of their making, so a base comes before its views.
  Link pending_;
  std::int64_t lap_ = 0;
  std::int64_t calls_ = 0;
  std::int64_t call_ = 0;
  /// Operations since the pending arrays were last stored.
  std::int64_t operations_ = 0;
  /// Elements in the largest pending array that one lap has left to another, during this statement.
  std::int64_t carried_size_ = -1;
};

}  // namespace weft::text
