// Evaluating expressions, and calling the functions that scripts define.
#include "dsl/text/conversions.hpp"
#include "dsl/text/format.hpp"
#include "dsl/text/frame.hpp"
#include "dsl/text/operators.hpp"
#include "dsl/text/registry.hpp"
#include "dsl/text/snapshot.hpp"

namespace weft::text {

Value Frame::evaluate(const Node& node) {
  if (node.form == Form::constant) return node.constant;
  if (node.form == Form::name) return read(node);
  at(node).spend(1);
  check_stack();
  switch (node.form) {
    case Form::tuple: return tuple_of(spread(node.children));
    case Form::list: return list_of(spread(node.children));
    case Form::dict: {
      const Values items = spread(node.children);
      Value dict = Value::make<Dict>();
      for (std::size_t i = 0; i < items.size(); i += 2) dict.object()->set(at(node[i]), items[i], items[i + 1]);
      return dict;
    }
    case Form::slice: {
      const std::array bounds{evaluate(node[0]), evaluate(node[1]), evaluate(node[2])};
      return Value::make<SliceObject>(at(node), bounds[0], bounds[1], bounds[2]);
    }
    case Form::unary: {
      const Value operand = evaluate(node[0]);
      return operate(at(node), node.op, operand);
    }
    case Form::binary:
    case Form::subscript: {
      const Value left = evaluate(node[0]);
      const Value right = evaluate(node[1]);
      at(node);
      return node.form == Form::binary ? operate(machine_, node.op, left, right) : container(left).get(machine_, right);
    }
    case Form::comparison: return compare(node);
    case Form::both:
    case Form::either: {
      Value left = evaluate(node[0]);
      return to_truth(at(node), left) == (node.form == Form::both) ? evaluate(node[1]) : left;
    }
    case Form::conditional: return evaluate(node[test(node[0]) ? 1 : 2]);
    case Form::call: return call(node);
    case Form::attribute: {
      const Value owner = evaluate(node[0]);
      return attribute(at(node), owner, node.name);
    }
    case Form::function: return make_function(node);
    case Form::comprehension: return comprehend(node);
    case Form::generator: return evaluate(node[0]).object()->iterate(machine_);
    default: return fill_in(node);
  }
}

Value& Frame::variable(const Node& name) {
  if (!name.slot) return *name.global;
  Value& slot = slots[*name.slot];
  return slot.is<Cell>() ? slot.as<Cell>()->value : slot;
}

Value Frame::read(const Node& name) {
  if (name.slot || name.global != nullptr) {
    if (Value& value = variable(name); value.is_bound()) return name.is_last_read ? std::exchange(value, {}) : value;
  }
  at(name);
  if (name.builtin != nullptr) return name.builtin->value(machine_);
  if (name.slot) fail("the local variable '{}' has no value yet; to use a global one, declare it global", name.name);
  // The function's own variables are found by name in the tree, since a frame keeps only their slots.
  std::vector<std::string_view> names;
  for (const Node& each : unit_->program.nodes) {
    if ((each.form == Form::name && each.slot) || each.form == Form::parameter) names.push_back(each.name);
  }
  for (const auto& [other, value] : *unit_->globals) {
    if (value.is_bound()) names.push_back(other);
  }
  fail_undefined(name.name, std::move(names));
}

bool Frame::test(const Node& node) {
  const Value value = evaluate(node);
  return to_truth(at(node), value);
}

Values Frame::spread(std::span<Node* const> nodes) {
  Values values;
  values.reserve(nodes.size());
  for (const Node* node : nodes) {
    if (node->form == Form::starred) {
      const Value iterable = evaluate((*node)[0]);
      for (Value& item : items_of(at(*node), iterable)) machine_.append(values, std::move(item));
    } else if (node->form != Form::keyword) {
      values.push_back(evaluate(*node));
    }
  }
  return values;
}

Value Frame::compare(const Node& chain) {
  Value left = evaluate(chain[0]);
  Value result;
  for (const Node* link : chain.from(1)) {
    if (result.is_bound() && !to_truth(at(*link), result)) break;
    Value right = evaluate((*link)[0]);
    result = operate(at(*link), link->op, left, right);
    left = std::move(right);
  }
  return result;
}

Value Frame::call(const Node& node) {
  const Value function = evaluate(node[0]);
  const Values positional = spread(node.from(1));
  std::vector<Keyword> keywords;
  for (const Node* argument : node.from(1)) {
    if (argument->form == Form::keyword) keywords.push_back({argument->name, evaluate((*argument)[0])});
  }
  return text::call(at(node), function, {positional, keywords});
}

Value Frame::make_function(const Node& node) {
  Value value = Value::make<Function>(unit_, node);
  Function& function = *value.as<Function>();
  bool is_past_star = false;
  for (const Node* parameter : node.from(0).first(node.children.size() - 1)) {
    if (parameter->form == Form::rest_parameter) {
      is_past_star = true;
      function.signature.takes_rest = !parameter->name.empty();
      continue;
    }
    function.signature.parameters.push_back(
        {parameter->name, parameter->children.empty() ? Value() : evaluate((*parameter)[0])});
    function.signature.positional += !is_past_star;
  }
  for (const Capture& capture : node.captures) {
    Value& slot = slots[capture.outer];
    if (!slot.is<Cell>()) slot = Value::make<Cell>(slot);
    function.cells.push_back(slot);
  }
  return value;
}

Value Frame::comprehend(const Node& node) {
  Value outer = std::exchange(collected_, evaluate(node[0]));
  execute(node[1]);
  for (const std::size_t slot : node.own_slots) slots[slot] = {};
  return std::exchange(collected_, std::move(outer));
}

std::string Frame::fill_in(const Node& node) {
  if (node.form == Form::field) {
    Value value = evaluate(node[0]);
    if (!node.name.empty()) value = node.name == "r" ? repr(at(node), value) : str(at(node), value);
    const std::string spec = fill_in(node[1]);
    return format(at(node), value, spec);
  }
  std::string text;
  for (const Node* part : node.children) machine_.append(text, to_text(evaluate(*part)));
  return text;
}

Value Function::call(Machine& machine, const Arguments& arguments) {
  const Nesting nesting(machine);
  // The call may rebind the last name that holds this function.
  const Value self(*this);
  Frame frame(machine, unit, node);
  std::vector<const Value*> bound(signature.parameters.size());
  signature.bind(node.name, arguments, bound);
  // The slot after the positional parameters is that of the `*`.
  for (std::size_t i = 0; i < bound.size(); ++i) frame.slots[i + (i >= signature.positional)] = *bound[i];
  if (const std::span rest = signature.rest_of(arguments); signature.takes_rest) {
    frame.slots[signature.positional] = tuple_of(Values(rest.begin(), rest.end()));
  }
  for (std::size_t i = 0; i < cells.size(); ++i) frame.slots[node.captures[i].inner] = cells[i];

  const Place caller = machine.place;
  try {
    frame.execute(*node.children.back());
  } catch (...) {
    rethrow_at(std::exchange(machine.place, caller), caller);
  }
  machine.place = caller;
  return std::move(frame.returned);
}

void Cell::add_to(Snapshot& snapshot) { snapshot.keep_variable(value); }

void Function::add_to(Snapshot& snapshot) {
  for (const Value& cell : cells) snapshot.add(cell);
  for (const auto& parameter : signature.parameters) snapshot.add(parameter.fallback);
  snapshot.add_globals(*unit->globals);
}

void Function::for_each_held(const Visitor& visit) const {
  for (const Value& cell : cells) visit(cell);
  for (const auto& parameter : signature.parameters) visit(parameter.fallback);
}

std::string Function::help() const {
  std::string parameters;
  for (const Node* parameter : node.from(0).first(node.children.size() - 1)) {
    parameters += fmt::format("{}{}{}{}", parameters.empty() ? "" : ", ", parameter->form == Form::parameter ? "" : "*",
                              parameter->name, parameter->children.empty() ? "" : "=...");
  }
  const Node& first = (*node.children.back())[0];
  const bool has_docstring = first.form == Form::expression && first[0].constant.is<Text>();
  return fmt::format("{}({})\n{}", node.name, parameters,
                     has_docstring ? fmt::format("  {}\n", to_text(first[0].constant)) : "");
}

}  // namespace weft::text
