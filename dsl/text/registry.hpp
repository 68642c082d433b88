// Finding built-ins by name.
#pragma once

#include "dsl/text/signature.hpp"
#include "ir/op.hpp"

namespace weft::text {

class Call;
struct Result;

enum class Role : std::uint8_t {
  function,
  /// Called when it is named: on the value whose attribute it is, or on nothing if it is a constant.
  attribute,
  module,
};

/// One row of a table of built-ins.
struct Definition {
  /// Apart by spaces. `linalg.norm` is a member of a module, and `list.append` of a type. `.sum` is a method of arrays.
  std::string_view names;
  /// As `Signature::parse` reads them. For a module, the owner of its members.
  std::string_view parameters;
  std::string_view help;
  Result (*body)(Call&) = nullptr;
  Role role = Role::function;
};

/// Whether a formula may use it: whether its result follows from its arguments' shapes, and it has no other effect.
enum class Purity : bool { impure, pure };

/// One name of a definition.
struct Builtin {
  Role role() const { return definition->role; }
  Value call(Machine& machine, const Arguments& arguments) const;
  /// What its name evaluates to.
  Value value(Machine& machine) const { return role() == Role::attribute ? call(machine, {}) : Value(*this); }
  std::string help() const;

  std::string_view owner;
  std::string_view name;
  const Definition* definition;
  Purity purity;
  /// The row of the op table that has its first name, if there is one.
  std::optional<ir::Op> op;
};

/// Names with no owner of their own are members of `numpy`.
const Builtin* find_member(std::string_view owner, std::string_view name);
/// For the first name in an `import`.
inline const Builtin* find_module(std::string_view name) { return find_member("import", name); }
std::vector<std::string_view> member_names(std::string_view owner);

[[noreturn]] void fail_undefined(std::string_view name, std::vector<std::string_view> variables);
[[noreturn]] void fail_no_member(std::string_view shown, std::string_view owner, std::string_view name);
void require_pure(const Builtin& builtin);

/// For an unbound value, all the names by subject.
std::string help_on(const Value& value);
std::string help_on_type(std::string_view type);

}  // namespace weft::text
