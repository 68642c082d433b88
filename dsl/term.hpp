// What an Expr points to: a node of a graph, together with the data that a graph leaves out.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <span>
#include <variant>

#include "dsl/array.hpp"
#include "dsl/checks.hpp"
#include "ir/graph.hpp"

namespace weft::detail {

/// Marks the stand-ins of a combiner.
inline constexpr std::uint64_t no_trace = ~std::uint64_t{0};

/// Which argument of which trace a term stands in for.
struct Parameter {
  std::uint64_t trace;
  std::size_t position;
  /// 1 for the imaginary part of a complex argument.
  int part = 0;
  /// For an array of a sparse argument's pattern. The trace serves that pattern alone, so it keeps the address.
  bool is_pattern = false;
};

struct Pullback;

/// The first fields are those of `ir::Node`. An `iota` counts in row-major order along the axes in its `immediate`.
/// A term of a complex dtype is only a pair: its two operands are its parts, and it never enters a graph.
struct Term : Counted<Term> {
  Term(ir::NodeKind node_kind, DType type, const Shape& extents) : kind(node_kind), dtype(type), shape(extents) {}

  ir::NodeKind kind;
  DType dtype;
  ir::Op op = ir::Op::copy;
  ir::Reducer reducer = ir::Reducer::sum;
  /// If it was written inside an `AccuracyScope`.
  std::optional<Accuracy> accuracy;
  std::uint8_t member = 0;
  std::uint8_t arity = 0;
  /// Whether it is made of host numbers alone, and so takes the dtype of a tensor that it meets.
  bool weak = false;
  /// Each holds a reference.
  std::array<const Term*, ir::max_arity> operand_terms{};
  /// For a scalar, its value.
  std::uint64_t immediate = 0;
  /// The newest differentiation on whose variables it may depend, or 0.
  std::uint64_t differentiation = 0;
  Shape shape;

  std::optional<Device> device;
  std::optional<Parameter> parameter;
  /// For an input, a view, a custom reduction, and a marker.
  std::variant<std::monostate, Reading, std::unique_ptr<const ir::View>, std::shared_ptr<const ir::Combiner>,
               std::shared_ptr<const Pullback>>
      data;
  /// Chains the terms that are waiting to be freed.
  mutable const Term* next_to_free = nullptr;

  std::span<const Term* const> operands() const { return std::span(operand_terms).first(arity); }
  const Reading& reading() const { return std::get<Reading>(data); }
  const ir::View& view() const { return *std::get<std::unique_ptr<const ir::View>>(data); }

  /// A marker has the value of its last operand, and a derivative of its own by the others. It never enters a graph.
  bool is_marker() const { return std::holds_alternative<std::shared_ptr<const Pullback>>(data); }

  std::shared_ptr<const ir::Combiner> combiner() const {
    return reducer == ir::Reducer::custom ? std::get<std::shared_ptr<const ir::Combiner>>(data) : nullptr;
  }

  void add_operand(Operation operation, const Term& operand) {
    join_devices(operation, device, operand.device);
    differentiation = std::max(differentiation, operand.differentiation);
    operand.add_reference();
    operand_terms[arity++] = &operand;
  }
};

/// A term that is still being built. It becomes immutable by becoming an `Expr`.
class Draft {
 public:
  Draft(ir::NodeKind kind, DType dtype, const Shape& shape) : term_(new Term(kind, dtype, shape)) {}

  Term* operator->() const { return term_.get(); }
  Term& operator*() const { return *term_; }
  operator Expr() &&;

 private:
  Ref<Term> term_;
};

/// The way into the public handles.
struct Access {
  static const Term& term(const Expr& formula) {
    if (!formula.term_) fail("Expr: this handle is empty; it has never been assigned, or was moved from");
    return *formula.term_;
  }
  static const ArrayRef& array(const Tensor& tensor) {
    if (!tensor.array_) fail("Tensor: this handle is empty; it has never been assigned, or was moved from");
    return tensor.array_;
  }
  static Expr formula(Ref<const Term> term) {
    Expr handle;
    handle.term_ = std::move(term);
    return handle;
  }
  static Tensor tensor(ArrayRef array) {
    Tensor handle;
    handle.array_ = std::move(array);
    return handle;
  }
};

inline Draft::operator Expr() && { return Access::formula(Ref<const Term>(term_.detach())); }

inline const Term& term_of(const Expr& formula) { return Access::term(formula); }
inline const Array& array_of(const Tensor& tensor) { return *Access::array(tensor); }

inline Expr share(const Term& term) {
  term.add_reference();
  return Access::formula(Ref<const Term>(&term));
}

/// Whether the boolean or integer `number` is a value of `dtype`.
bool holds(DType dtype, Scalar number);
/// `number` as a value of `dtype`, which is of its kind or a wider one. Throws if it is an integer that does not fit.
ir::Bits encode(Operation operation, Scalar number, DType dtype);

Expr input(ArrayRef array, std::optional<Parameter> parameter = {});
/// A weak number that is passed to the kernel.
Expr scalar(Scalar number, std::optional<Parameter> parameter = {});
/// A weak number that is compiled in.
Expr constant(Scalar number);
/// Positions, in the narrower integer type that holds them all.
Draft iota(const Shape& shape, std::uint64_t axes);
Draft view(const Term& source, const ir::View& through);

/// The product of the extents of the axes in a mask.
std::int64_t count_along(const Shape& shape, std::uint64_t axes);

}  // namespace weft::detail
