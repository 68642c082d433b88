// What values and objects do by default.
#include <array>

#include "dsl/text/objects.hpp"
#include "dsl/text/registry.hpp"

namespace weft::text {

// A list of a list of a list... may be far deeper than the stack.
void release(Object* object) noexcept {
  if (object->is_shared() && object->references_.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  [[gnu::tls_model("initial-exec")]] static thread_local Object* waiting = nullptr;
  [[gnu::tls_model("initial-exec")]] static thread_local bool is_freeing = false;
  object->next_to_free_ = std::exchange(waiting, object);
  if (std::exchange(is_freeing, true)) return;
  while (waiting != nullptr) delete std::exchange(waiting, waiting->next_to_free_);
  is_freeing = false;
}

std::string Object::repr(Machine& /*machine*/) { return fmt::format("<{}>", type_name()); }
std::string Object::help() const { return help_on_type(type_name()); }
Value Object::get(Machine& /*machine*/, const Value& /*key*/) { fail("'{}' cannot be subscripted", type_name()); }
Value Object::call(Machine& /*machine*/, const Arguments& /*arguments*/) { fail("'{}' cannot be called", type_name()); }
Value Object::operate(Machine& /*machine*/, Operator /*op*/, const Value& /*a*/, const Value& /*b*/) { return {}; }
Value Object::as_array(Machine& /*machine*/) { return {}; }

// NOLINTNEXTLINE(performance-unnecessary-value-param): those that override it keep or drop them
void Object::set(Machine& /*machine*/, Value /*key*/, Value /*value*/) {
  fail("the items of '{}' cannot be assigned to", type_name());
}

void Object::erase(Machine& /*machine*/, const Value& /*key*/) {
  fail("the items of '{}' cannot be deleted", type_name());
}

Value Object::iterate(Machine& machine) {
  if (!length()) fail("'{}' cannot be iterated over", type_name());
  return Value::make<Iterator>([&machine, self = Value(*this), next = std::int64_t{0}]() mutable {
    return next < self.object()->length() ? self.object()->get(machine, next++) : Value();
  });
}

Value::Value(std::string text) : Value(make<Text>(std::move(text))) {}

Scalar Value::number() const {
  if (const double* real = as<double>()) return *real;
  if (const std::int64_t* integer = as<std::int64_t>()) return *integer;
  return is<bool>() ? Scalar(*as<bool>()) : Scalar(*as<Complex>());
}

std::string_view Value::type_name() const {
  if (object_) return object_->type_name();
  if (const auto* builtin = as<const Builtin*>()) return (*builtin)->role() == Role::module ? "module" : "function";
  constexpr std::array names{"unbound", "NoneType", "ellipsis", "bool", "int", "float", "complex", "dtype"};
  return names[plain_.index()];
}

std::string_view to_string(Operator op) {
  static constexpr std::array<std::string_view, 27> symbols{
      "+",  "-", "*",  "/", "//", "%",  "**",     "@",  "&",      "|", "^", "<<", ">>", "==",
      "!=", "<", "<=", ">", ">=", "is", "is not", "in", "not in", "-", "+", "~",  "not"};
  return symbols[static_cast<std::size_t>(op)];
}

}  // namespace weft::text
