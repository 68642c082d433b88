// Value: what a variable holds. Plain values lie inside it, and the rest are shared objects.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include <weft/ref.hpp>
#include <weft/scalar.hpp>

#include "dsl/text/source.hpp"

namespace weft::text {

class Machine;
class Snapshot;
class Value;
struct Arguments;
struct Builtin;

enum class Operator : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  remainder,
  power,
  matmul,
  bitwise_and,
  bitwise_or,
  bitwise_xor,
  shift_left,
  shift_right,
  // Comparisons.
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
  is,
  is_not,
  in,
  not_in,
  // With one operand.
  negative,
  positive,
  invert,
  logical_not,
};

/// As it is written.
std::string_view to_string(Operator op);

/// A value with an identity. Its methods and attributes are the built-ins named `type_name.member`, and each virtual
/// function refuses unless it is overridden.
class Object {
 public:
  /// Makes `Value::as` quick for the types that the interpreter itself looks for.
  enum class Tag : std::uint8_t { other, text, sequence, slice, array, cell };

  using Visitor = std::function<void(const Value&)>;

  explicit Object(Tag kind = Tag::other) : tag_(kind) {}
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;

  virtual std::string_view type_name() const = 0;
  virtual std::string repr(Machine& machine);
  virtual std::string printed(Machine& machine) { return repr(machine); }
  /// By default it lists the members.
  virtual std::string help() const;
  virtual std::optional<std::int64_t> length() const { return {}; }
  /// `object[key]`.
  virtual Value get(Machine& machine, const Value& key);
  /// It owns its arguments, so that a pending array among them need not outlive the write and be stored.
  virtual void set(Machine& machine, Value key, Value value);
  virtual void erase(Machine& machine, const Value& key);
  /// `key in object`, unless that is for its items to say.
  virtual std::optional<bool> has(const Value& /*key*/) const { return {}; }
  /// An `Iterator`: by default over `object[0]`, `object[1]` and so on, if it has a length.
  virtual Value iterate(Machine& machine);
  virtual Value call(Machine& machine, const Arguments& arguments);
  /// `a op b`, where it is one of the two; or an unbound value, to leave that to the usual rules.
  virtual Value operate(Machine& machine, Operator op, const Value& a, const Value& b);
  /// The array that stands in for it in operators, functions and attributes, and shares its storage; or unbound.
  virtual Value as_array(Machine& machine);
  /// Shows `snapshot` whatever in it a script can change, and the values that it holds.
  virtual void add_to(Snapshot& /*snapshot*/) {}
  /// Shows `visit` each value that it holds, for `Cycles`. One that it leaves out is only kept for longer.
  virtual void for_each_held(const Visitor& /*visit*/) const {}

  bool has_tag(Tag kind) const { return tag_ == kind; }
  std::int64_t references() const { return references_.load(std::memory_order_acquire); }
  bool is_shared() const { return references() > 1; }

  friend void retain(Object* object) noexcept { object->references_.fetch_add(1, std::memory_order_relaxed); }
  friend void release(Object* object) noexcept;

 private:
  Tag tag_;
  std::atomic<std::int64_t> references_ = 1;
  /// Chains the objects that are waiting to be freed.
  Object* next_to_free_ = nullptr;
};

struct None {};
struct Dots {};

/// Python's `complex`. It counts as a `ComplexNumber`, and spares every file a heavy header.
struct Complex {
  using value_type = double;
  double real() const { return re; }
  double imag() const { return im; }

  double re;
  double im;
};

class Value {
 public:
  /// Unbound: the value of a variable that has none, and of an iterator at its end.
  Value() = default;
  Value(None none) : plain_(none) {}
  Value(Dots dots) : plain_(dots) {}
  template <std::integral T>
  Value(T number) : plain_(std::conditional_t<std::same_as<T, bool>, bool, std::int64_t>(number)) {}
  Value(double number) : plain_(number) {}
  Value(Complex number) : plain_(number) {}
  Value(DType dtype) : plain_(dtype) {}
  Value(const Builtin& builtin) : plain_(&builtin) {}
  Value(std::string text);
  /// Another reference to `object`.
  explicit Value(Object& object) : object_(&object) { retain(&object); }

  template <std::derived_from<Object> T, class... Parts>
  static Value make(Parts&&... parts) {
    Value value;
    value.object_ = detail::Ref<Object>(new T(std::forward<Parts>(parts)...));
    return value;
  }

  /// Null unless it is exactly a `T`: a bool is not an `int64_t`. Objects are mutable through any handle.
  template <class T>
  auto* as() const {
    if constexpr (!std::derived_from<T, Object>) {
      return std::get_if<T>(&plain_);
    } else if constexpr (requires { T::tag; }) {
      return object_ && object_->has_tag(T::tag) ? static_cast<T*>(object_.get()) : nullptr;
    } else {
      return dynamic_cast<T*>(object_.get());
    }
  }
  template <class T>
  bool is() const {
    return as<T>() != nullptr;
  }

  Object* object() const { return object_.get(); }
  bool is_bound() const { return object_ || !is<std::monostate>(); }
  /// Whether it is a bool, an int, a float or a complex of Python's.
  bool is_number() const { return is<double>() || is<std::int64_t>() || is<bool>() || is<Complex>(); }
  /// For one that `is_number`.
  Scalar number() const;
  std::string_view type_name() const;

 private:
  std::variant<std::monostate, None, Dots, bool, std::int64_t, double, Complex, DType, const Builtin*> plain_;
  detail::Ref<Object> object_;
};

struct Keyword {
  std::string_view name;
  Value value;
};

struct Arguments {
  std::span<const Value> positional;
  std::span<const Keyword> keywords{};
};

}  // namespace weft::text
