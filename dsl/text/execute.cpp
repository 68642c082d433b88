// Executing statements.
#include "dsl/text/conversions.hpp"
#include "dsl/text/format.hpp"
#include "dsl/text/frame.hpp"
#include "dsl/text/operators.hpp"

namespace weft::text {
namespace {

bool has_subscript(const Node& target) {
  bool found = target.form == Form::subscript;
  for (const Node* item : target.children) found = found || has_subscript(*item);
  return found;
}

/// Whether an update has only changed a container in place, so that no old value is about to be lost.
bool is_same_container(const Value& before, const Value& after) {
  return !after.is<Array>() && after.object() == before.object();
}

}  // namespace

Frame::Flow Frame::execute(const Node& node) {
  at(node).poll();
  machine_.cycles.collect_if_due();
  check_stack();
  switch (node.form) {
    case Form::block:
      for (const Node* statement : node.children) {
        if (const Flow flow = execute(*statement); flow != Flow::onward) return flow;
      }
      break;
    case Form::expression: show(node); break;
    case Form::assign: assign(node); break;
    case Form::update: update(node); break;
    case Form::del: erase(node[0]); break;
    case Form::collect: collect(node); break;
    case Form::if_:
      if (test(node[0])) return execute(node[1]);
      return node.children.size() > 2 ? execute(node[2]) : Flow::onward;
    case Form::while_:
    case Form::for_: return loop(node);
    case Form::break_: return Flow::break_;
    case Form::continue_: return Flow::continue_;
    case Form::return_: returned = evaluate(node[0]); return Flow::return_;
    case Form::assert_:
      if (!test(node[0])) {
        const std::string message = node.children.size() > 1 ? ": " + str(machine_, evaluate(node[1])) : "";
        fail_at(node.place, "assertion failed" + message);
      }
      break;
    default: break;
  }
  return Flow::onward;
}

void Frame::end_statement(const Node& node) {
  if (level_ != Level::function) at(node).arrays.store_all();
}

/// For a place that outlives the call. It keeps its old value if `value` turns out to have a bad index.
void Frame::before_overwriting(const Node& node, const Value& value) {
  end_statement(node);
  at(node).arrays.store_if_indexed(value);
}

void Frame::show(const Node& node) {
  const Value value = evaluate(node[0]);
  end_statement(node);
  if (level_ != Level::prompt || value.is<None>()) return;
  const auto* text = value.as<Text>();
  const std::string shown = text != nullptr && text->is_report ? text->text : repr(machine_, value);
  machine_.print(shown.ends_with('\n') ? shown : shown + '\n');
  (*unit_->globals)["_"] = value;
}

// Outside a function, a name or an item is bound only to what has been evaluated without a fault. What goes into an
// array fuses with the write.
void Frame::assign(const Node& node) {
  Value value = evaluate(node[0]);
  const Node& last = *node.children.back();
  if (!has_subscript(last)) end_statement(node[0]);
  for (const Node* target : node.from(1).first(node.children.size() - 2)) bind(*target, value);
  bind(last, std::move(value));
  end_statement(node);
}

void Frame::bind(const Node& target, Value value) {
  if (target.form == Form::name) {
    if (!target.slot) before_overwriting(target, value);
    variable(target) = std::move(value);
  } else if (target.form == Form::subscript) {
    const Value owner = evaluate(target[0]);
    Value key = evaluate(target[1]);
    if (!owner.is<Array>()) before_overwriting(target, value);
    at(target);
    container(owner).set(machine_, std::move(key), std::move(value));
  } else {
    Values items = items_of(at(target), value);
    value = {};
    unpack(target, std::move(items));
  }
}

void Frame::unpack(const Node& targets, Values items) {
  const std::size_t count = targets.children.size();
  std::size_t star = 0;
  while (star < count && targets[star].form != Form::starred) ++star;
  if (star == count ? items.size() != count : items.size() + 1 < count) {
    fail("{} values cannot be unpacked into {} targets", items.size(), count);
  }
  auto next = std::make_move_iterator(items.begin());
  for (const Node* target : targets.children) {
    if (target->form != Form::starred) {
      bind(*target, *next++);
    } else {
      const auto first = std::exchange(next, next + (items.size() + 1 - count));
      bind((*target)[0], list_of(Values(first, next)));
    }
  }
}

void Frame::update(const Node& node) {
  const Node& target = node[0];
  if (target.form == Form::name) {
    const Value left = read(target);
    Value right = evaluate(node[1]);
    Value result = text::update(at(node), node.op, left, std::move(right));
    target.slot || is_same_container(left, result) ? end_statement(node) : before_overwriting(node, result);
    variable(target) = std::move(result);
    return;
  }
  const Value owner = evaluate(target[0]);
  const Value key = evaluate(target[1]);
  at(target);
  Value item = container(owner).get(machine_, key);
  Value right = evaluate(node[1]);
  Value result = text::update(at(node), node.op, item, std::move(right));
  const bool overwrites = !owner.is<Array>() && !is_same_container(item, result);
  item = std::move(result);
  if (overwrites) before_overwriting(node, item);
  container(owner).set(machine_, key, std::move(item));
  end_statement(node);
}

void Frame::erase(const Node& target) {
  at(target);
  if (target.form == Form::name) {
    if (!std::exchange(variable(target), {}).is_bound()) fail("'{}' is not defined", target.name);
  } else if (target.form == Form::subscript) {
    const Value owner = evaluate(target[0]);
    const Value key = evaluate(target[1]);
    at(target);
    container(owner).erase(machine_, key);
  } else {
    for (const Node* item : target.children) erase(*item);
  }
}

void Frame::collect(const Node& node) {
  Value first = evaluate(node[0]);
  if (node.children.size() == 1) return machine_.append(collected_.as<Sequence>()->items, std::move(first));
  Value second = evaluate(node[1]);
  collected_.object()->set(at(node), first, std::move(second));
}

Frame::Flow Frame::loop(const Node& node) {
  std::optional<Cursor> cursor;
  if (node.form == Form::for_) {
    const Value iterable = evaluate(node[0]);
    cursor.emplace(at(node[0]), iterable);
  }
  const auto start_lap = [&] {
    if (!cursor) return test(node[0]);
    Value item;
    if (!cursor->next(item)) return false;
    bind(node[1], std::move(item));
    return true;
  };
  const std::size_t body = cursor ? 2 : 1;
  while (start_lap()) {
    const Flow flow = execute(node[body]);
    if (flow == Flow::break_) return Flow::onward;
    if (flow == Flow::return_) return flow;
    at(node).arrays.end_lap();
  }
  return node.children.size() > body + 1 ? execute(node[body + 1]) : Flow::onward;
}

}  // namespace weft::text
