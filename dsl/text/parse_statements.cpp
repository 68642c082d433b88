// Parsing statements.
#include "dsl/text/parser.hpp"
#include "dsl/text/registry.hpp"

namespace weft::text {

Node* Parser::script() {
  Node* root = make(Form::block, here());
  while (peek().kind != Kind::end) statement(root);
  return root;
}

void Parser::statement(Node* into) {
  if (at("if")) return add(into, if_statement());
  if (at("while") || at("for")) return add(into, loop());
  if (at("def")) return add(into, definition());
  const Place place = here();
  const std::string_view first = peek().kind == Kind::name ? peek().text : "";
  const std::size_t start = next_;
  do {
    add(into, simple_statement());
  } while (accept(";") && peek().kind != Kind::newline);
  if (accept(Kind::newline)) return;
  if (first == "match") fail_at(place, "'match' statements are not supported");
  if (first == "print" && next_ == start + 1) fail_at(here(), "print is a function, and needs brackets");
  expected("the end of the statement");
}

Node* Parser::simple_statement() {
  const Place place = here();
  if (accept("pass")) return make(Form::block, place);
  if (at("break") || at("continue")) {
    if (!is_in_loop_) fail_at(place, fmt::format("'{}' is outside any loop", peek().text));
    return make(take().text == "break" ? Form::break_ : Form::continue_, place);
  }
  if (accept("return")) {
    if (!is_in_function_) fail_at(place, "'return' is outside any function");
    return make(Form::return_, place, {at_expression() ? expressions() : make_constant(place, None{})});
  }
  if (accept("assert")) {
    Node* node = make(Form::assert_, place, {expression()});
    if (accept(",")) add(node, expression());
    return node;
  }
  if (accept("del")) return make(Form::del, place, {targets()});
  if (at("global") || at("nonlocal")) {
    Node* node = make(take().text == "global" ? Form::global : Form::nonlocal, place);
    do {
      const Place name = here();
      add(node, make_named(Form::name, name, expect_name()));
    } while (accept(","));
    return node;
  }
  return at("import") || at("from") ? import() : assignment();
}

Node* Parser::assignment() {
  const Place place = here();
  Node* first = expressions();
  const Place sign = here();
  for (auto op = Operator::add; op < Operator::equal; op = static_cast<Operator>(static_cast<int>(op) + 1)) {
    if (!accept(std::string(to_string(op)) + '=')) continue;
    if (first->form == Form::tuple || first->form == Form::list) fail_at(sign, "this updates one target, not several");
    return make(Form::update, sign, op, {as_target(first), expressions()});
  }
  if (first->form == Form::name && accept(":")) {
    expression();  // an annotation
    if (!at("=")) fail_at(sign, "an annotation without a value is not supported");
  }
  if (!at("=")) return make(Form::expression, place, {first});
  std::vector<Node*> sides{first};
  while (accept("=")) sides.push_back(expressions());
  Node* node = make(Form::assign, place, {sides.back()});
  sides.pop_back();
  for (Node* side : sides) add(node, as_target(side));
  return node;
}

Node* Parser::block() {
  const Nesting nesting(*this);
  if (at("=")) fail_at(here(), "expected ':', found '='; a comparison is ==");
  expect(":");
  Node* body = make(Form::block, here());
  if (!accept(Kind::newline)) {
    if (at("if") || at("while") || at("for") || at("def")) expected("a new line");
    statement(body);
  } else {
    if (!accept(Kind::indent)) expected("an indented block");
    while (!accept(Kind::dedent)) statement(body);
  }
  return body;
}

// A long run of `elif` is not nesting, so the chain is made from its end.
Node* Parser::if_statement() {
  std::vector<Node*> branches;
  do {
    take();
    const Place place = here();
    branches.push_back(make(Form::if_, place, {expression(), block()}));
  } while (at("elif"));
  if (accept("else")) add(branches.back(), block());
  for (std::size_t i = branches.size() - 1; i > 0; --i) add(branches[i - 1], branches[i]);
  return branches.front();
}

Node* Parser::loop() {
  Node* node = make(at("for") ? Form::for_ : Form::while_, here());
  take();
  if (node->form == Form::for_) {
    Node* target = targets();
    expect("in");
    add(node, expressions());
    add(node, target);
  } else {
    add(node, expression());
  }
  const bool was_in_loop = std::exchange(is_in_loop_, true);
  add(node, block());
  is_in_loop_ = was_in_loop;
  if (accept("else")) add(node, block());
  return node;
}

Node* Parser::definition() {
  take();
  const Place place = here();
  Node* function = make_named(Form::function, place, expect_name());
  expect("(");
  parameters(function, ")");
  if (accept("->")) expression();  // an annotation
  const bool was_in_loop = std::exchange(is_in_loop_, false);
  const bool was_in_function = std::exchange(is_in_function_, true);
  add(function, block());
  is_in_loop_ = was_in_loop;
  is_in_function_ = was_in_function;
  return make(Form::assign, place, {function, make_named(Form::name, place, function->name)});
}

Node* Parser::module() {
  const Place place = here();
  Node* node = make_named(Form::name, place, expect_name());
  node->builtin = find_module(node->name);
  if (node->builtin == nullptr) {
    fail_at(place,
            fmt::format("importing '{}' is not supported; there are numpy, scipy, math, time and sys", node->name));
  }
  while (accept(".")) node = member_of(node);
  return node;
}

// Every module is built in, so an import is only an assignment.
Node* Parser::import() {
  Node* assignments = make(Form::block, here());
  const auto bind = [&](Node* value) {
    Node* name = make_named(Form::name, value->place, accept("as") ? expect_name() : value->name);
    add(assignments, make(Form::assign, value->place, {value, name}));
  };
  if (accept("import")) {
    do {
      Node* value = module();
      while (!at("as") && value->form == Form::attribute) value = value->children[0];
      bind(value);
    } while (accept(","));
    return assignments;
  }
  take();
  Node* owner = module();
  expect("import");
  if (at("*") && owner->name != "numpy") fail_at(here(), "'import *' is supported only from numpy");
  if (accept("*")) return assignments;
  const bool is_bracketed = accept("(");
  do {
    bind(member_of(owner));
  } while (accept(",") && !at(")"));
  if (is_bracketed) expect(")");
  return assignments;
}

Node* Parser::targets() { return as_target(listed(&Parser::target_item)); }

Node* Parser::target_item() {
  const Place place = here();
  return accept("*") ? make(Form::starred, place, {postfix()}) : postfix();
}

Node* Parser::as_target(Node* node) {
  if (node->form == Form::name || node->form == Form::subscript) return node;
  if (node->form == Form::attribute) fail_at(node->place, "assigning to an attribute is not supported");
  if (node->form != Form::tuple && node->form != Form::list) fail_at(node->place, "this cannot be assigned to");
  bool has_star = false;
  for (Node* item : node->children) {
    const bool is_starred = item->form == Form::starred;
    if (is_starred && std::exchange(has_star, true)) fail_at(item->place, "only one target can be starred");
    as_target(is_starred ? item->children[0] : item);
  }
  return node;
}

}  // namespace weft::text
