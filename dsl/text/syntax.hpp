// The syntax tree, and the passes that make it.
#pragma once

#include <forward_list>
#include <map>
#include <memory>
#include <vector>

#include "dsl/text/value.hpp"

namespace weft::text {

/// Of the tree, where each operator of a chain such as `a + b + c` is a level.
inline constexpr int max_depth = 5000;

/// What a node is, with its children in order. Those in brackets may be absent.
enum class Form : std::uint8_t {
  constant,
  name,
  tuple,           ///< items
  list,            ///< items
  dict,            ///< a key and a value, for each item
  slice,           ///< start, stop, step
  starred,         ///< what is spread, or what collects the rest
  unary,           ///< operand
  binary,          ///< left, right
  comparison,      ///< left, and then a `unary` for each operator with its right operand
  both,            ///< left, right
  either,          ///< left, right
  conditional,     ///< test, if true, if false
  call,            ///< function, arguments
  keyword,         ///< the value for the parameter `name`
  subscript,       ///< object, key
  attribute,       ///< object
  function,        ///< parameters, body
  parameter,       ///< [default]
  rest_parameter,  ///< `*name`, or a bare `*`
  comprehension,   ///< the empty list or dict, and the `for_` that fills it
  generator,       ///< a `comprehension`
  joined,          ///< the parts of an f-string
  field,           ///< value, format spec; `name` is the conversion

  block,       ///< statements
  expression,  ///< value
  assign,      ///< value, targets
  update,      ///< target, value
  if_,         ///< test, then, [else]
  while_,      ///< test, body, [else]
  for_,        ///< iterable, target, body, [else]
  collect,     ///< what a comprehension adds: an item, or a key and a value
  break_,
  continue_,
  return_,   ///< value
  assert_,   ///< test, [message]
  del,       ///< target
  global,    ///< names
  nonlocal,  ///< names
};

/// A variable that a function shares with the one around it, by its slot in each one's frame.
struct Capture {
  std::size_t outer;
  std::size_t inner;
};

struct Node {
  Form form;
  Place place;
  std::vector<Node*> children{};
  std::string_view name{};
  Operator op = Operator::add;
  Value constant{};
  int depth = 1;

  // Where a name lives: in a slot of its frame, or else in a global, which may hide a built-in.
  std::optional<std::size_t> slot{};
  Value* global = nullptr;
  const Builtin* builtin = nullptr;
  /// Whether the variable is sure not to be read again before it is assigned.
  bool is_last_read = false;

  // For a function, and the root. The parameters take the first slots.
  std::size_t frame_size = 0;
  std::vector<Capture> captures{};
  /// The variables of a comprehension.
  std::vector<std::size_t> own_slots{};

  const Node& operator[](std::size_t child) const { return *children[child]; }
  std::span<Node* const> from(std::size_t child) const { return std::span(children).subspan(child); }
};

struct Program {
  /// Drops a byte-order mark, and the carriage returns before newlines.
  Program(std::string_view file, std::string_view text);

  Source source;
  /// In a list, so that freeing a deep tree takes no stack.
  std::forward_list<Node> nodes;
  Node* root = nullptr;
};

/// Entries are never erased, since nodes point at them.
using Globals = std::map<std::string, Value, std::less<>>;

void parse_script(Program& program);
/// The root is one expression, of at most `max_nodes`.
void parse_formula(Program& program, std::int64_t max_nodes);

/// Finds where each name lives.
void resolve_script(Program& program, Globals& globals);
/// Any name but the parameters must be a built-in that a formula may use.
void resolve_formula(Program& program, std::span<const std::string> parameters);
/// For a function whose names have been resolved.
void mark_last_reads(const Node& function);

}  // namespace weft::text
