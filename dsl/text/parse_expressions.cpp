// Parsing expressions, with Python's precedence.
#include <array>

#include "dsl/text/parser.hpp"

namespace weft::text {
namespace {

struct Infix {
  Operator op;
  int precedence;
};

constexpr auto infixes = std::to_array<Infix>({{Operator::bitwise_or, 0},
                                               {Operator::bitwise_xor, 1},
                                               {Operator::bitwise_and, 2},
                                               {Operator::shift_left, 3},
                                               {Operator::shift_right, 3},
                                               {Operator::add, 4},
                                               {Operator::subtract, 4},
                                               {Operator::multiply, 5},
                                               {Operator::divide, 5},
                                               {Operator::floor_divide, 5},
                                               {Operator::remainder, 5},
                                               {Operator::matmul, 5}});

bool has_child(const Node& parent, Form form, std::string_view name) {
  for (const Node* child : parent.children) {
    if (child->form == form && child->name == name) return true;
  }
  return false;
}

}  // namespace

Node* Parser::whole_expression() {
  Node* node = expressions();
  if (at("=") || at(";")) fail_at(here(), fmt::format("'{}' has no place here: this is one expression", peek().text));
  if (peek().kind != Kind::end) expected("an operator");
  return node;
}

bool Parser::at_expression() const {
  for (const char* symbol : {"(", "[", "{", "-", "+", "~", "*", ":", "...", "not", "lambda", "None", "True", "False"}) {
    if (at(symbol)) return true;
  }
  return peek().kind == Kind::name || peek().kind == Kind::number || peek().kind == Kind::string;
}

Node* Parser::listed(Rule item) {
  const Place place = here();
  Node* first = (this->*item)();
  if (!at(",")) {
    if (first->form == Form::starred) fail_at(place, "a starred expression must be part of a tuple, a list or a call");
    return first;
  }
  Node* tuple = make(Form::tuple, place, {first});
  while (accept(",") && at_expression() && (!at(":") || item == &Parser::subscript_item)) add(tuple, (this->*item)());
  return tuple;
}

Node* Parser::starred() {
  const Place place = here();
  return accept("*") ? make(Form::starred, place, {expression()}) : expression();
}

Node* Parser::expression() {
  const Nesting nesting(*this);
  const Place place = here();
  if (accept("lambda")) {
    Node* function = make_named(Form::function, place, "lambda");
    parameters(function, ":");
    add(function, make(Form::return_, place, {expression()}));
    return function;
  }
  Node* value = disjunction();
  if (!accept("if")) return value;
  Node* test = disjunction();
  expect("else");
  return make(Form::conditional, place, {test, value, expression()});
}

Node* Parser::disjunction() {
  Node* left = conjunction();
  for (Place place = here(); accept("or"); place = here()) left = make(Form::either, place, {left, conjunction()});
  return left;
}

Node* Parser::conjunction() {
  Node* left = inversion();
  for (Place place = here(); accept("and"); place = here()) left = make(Form::both, place, {left, inversion()});
  return left;
}

Node* Parser::inversion() {
  const Place place = here();
  if (!accept("not")) return comparison();
  const Nesting nesting(*this);
  return make(Form::unary, place, Operator::logical_not, {inversion()});
}

Node* Parser::comparison() {
  Node* left = binary();
  Node* chain = nullptr;
  for (Place place = here(); const std::optional<Operator> op = comparison_operator(); place = here()) {
    if (chain == nullptr) chain = make(Form::comparison, place, {left});
    add(chain, make(Form::unary, place, *op, {binary()}));
  }
  return chain != nullptr ? chain : left;
}

std::optional<Operator> Parser::comparison_operator() {
  if (accept("is")) return accept("not") ? Operator::is_not : Operator::is;
  if (at("in", 1) && accept("not") && accept("in")) return Operator::not_in;
  for (const Operator op : {Operator::equal, Operator::not_equal, Operator::less, Operator::less_equal,
                            Operator::greater, Operator::greater_equal, Operator::in}) {
    if (accept(to_string(op))) return op;
  }
  return {};
}

Node* Parser::binary(int precedence) {
  Node* left = unary();
  while (true) {
    const Place place = here();
    const Infix* found = nullptr;
    for (const Infix& infix : infixes) {
      if (infix.precedence >= precedence && at(to_string(infix.op))) found = &infix;
    }
    if (found == nullptr) return left;
    take();
    left = make(Form::binary, place, found->op, {left, binary(found->precedence + 1)});
  }
}

Node* Parser::unary() {
  const Place place = here();
  for (const Operator op : {Operator::negative, Operator::positive, Operator::invert}) {
    if (!accept(to_string(op))) continue;
    // The one integer that is in range only with its sign.
    if (op == Operator::negative && peek().text == "9223372036854775808" && !at("**", 1)) return number(true);
    const Nesting nesting(*this);
    return make(Form::unary, place, op, {unary()});
  }
  Node* base = postfix();
  const Place power = here();
  if (!accept("**")) return base;
  const Nesting nesting(*this);
  return make(Form::binary, power, Operator::power, {base, unary()});
}

Node* Parser::postfix() {
  Node* node = atom();
  while (true) {
    const Place place = here();
    if (accept("(")) {
      node = call(node);
    } else if (accept("[")) {
      node = make(Form::subscript, place, {node, listed(&Parser::subscript_item)});
      expect("]");
    } else if (accept(".")) {
      node = member_of(node);
    } else {
      return node;
    }
  }
}

Node* Parser::member_of(Node* owner) {
  const Place place = here();
  return make_named(Form::attribute, place, expect_name(), {owner});
}

Node* Parser::call(Node* function) {
  Node* node = make(Form::call, function->place, {function});
  while (!accept(")")) {
    const Place place = here();
    if (at("=", 1)) {
      const std::string_view name = expect_name();
      if (has_child(*node, Form::keyword, name)) fail_at(place, fmt::format("the keyword '{}' is repeated", name));
      take();
      add(node, make_named(Form::keyword, place, name, {expression()}));
    } else {
      if (node->children.back()->form == Form::keyword) fail_at(place, "a positional argument follows a keyword");
      Node* argument = starred();
      if (at("for")) {
        argument = make(Form::generator, place, {comprehension(Form::list, make(Form::collect, place, {argument}))});
      }
      add(node, argument);
    }
    if (!at(")") && !accept(",")) expected("',' or ')'");
  }
  return node;
}

Node* Parser::subscript_item() {
  const Place place = here();
  const auto bound = [&] { return at(":") || at(",") || at("]") ? make_constant(place, None{}) : expression(); };
  Node* start = at(":") ? bound() : starred();
  if (start->form == Form::starred || !accept(":")) return start;
  Node* stop = bound();
  return make(Form::slice, place, {start, stop, accept(":") ? bound() : make_constant(place, None{})});
}

Node* Parser::atom() {
  const Place place = here();
  if (peek().kind == Kind::name) return make_named(Form::name, place, take().text);
  if (peek().kind == Kind::number) return number();
  if (peek().kind == Kind::string) return strings();
  if (accept("(")) return bracketed(Form::tuple, ")");
  if (accept("[")) return bracketed(Form::list, "]");
  if (at("{")) return braced();
  if (accept("None")) return make_constant(place, None{});
  if (accept("...")) return make_constant(place, Dots{});
  if (at("True") || at("False")) return make_constant(place, take().text == "True");
  expected("an expression");
}

Node* Parser::bracketed(Form form, std::string_view closer) {
  const Place place = place_of(program_.source, tokens_[next_ - 1].text);
  Node* node = make(form, place);
  while (!accept(closer)) {
    Node* item = starred();
    if (node->children.empty() && at("for")) {
      if (form == Form::tuple) {
        fail_at(place, "a generator expression is supported only as the sole argument of a call; use [...]");
      }
      node = comprehension(Form::list, make(Form::collect, item->place, {item}));
      expect(closer);
      break;
    }
    if (node->children.empty() && form == Form::tuple && item->form != Form::starred && accept(closer)) return item;
    add(node, item);
    if (!at(closer) && !accept(",")) expected(fmt::format("',' or '{}'", closer));
  }
  return node;
}

Node* Parser::braced() {
  Node* dict = make(Form::dict, here());
  for (take(); !accept("}");) {
    Node* key = expression();
    if (!accept(":")) fail_at(dict->place, "sets are not supported; use a list, or unique");
    Node* value = expression();
    if (dict->children.empty() && at("for")) {
      dict = comprehension(Form::dict, make(Form::collect, key->place, {key, value}));
      expect("}");
      break;
    }
    add(dict, key);
    add(dict, value);
    if (!at("}") && !accept(",")) expected("',' or '}'");
  }
  return dict;
}

Node* Parser::comprehension(Form container, Node* collect) {
  if ((*collect)[0].form == Form::starred) fail_at(collect->place, "a comprehension cannot unpack its item with *");
  return make(Form::comprehension, collect->place, {make(container, collect->place), clauses(collect)});
}

Node* Parser::clauses(Node* collect) {
  const Nesting nesting(*this);
  const Place place = here();
  if (accept("if")) return make(Form::if_, place, {disjunction(), clauses(collect)});
  if (!accept("for")) return collect;
  Node* target = targets();
  expect("in");
  return make(Form::for_, place, {disjunction(), target, clauses(collect)});
}

void Parser::parameters(Node* function, std::string_view closer) {
  bool needs_default = false;
  bool has_rest = false;
  while (!accept(closer)) {
    const Place place = here();
    if (at("/")) fail_at(place, "positional-only parameters (/) are not supported");
    if (at("**")) fail_at(place, "a **keywords parameter is not supported");
    const bool is_rest = !has_rest && accept("*");
    has_rest |= is_rest;
    const std::string_view name = is_rest && at(",") ? "" : expect_name();
    if (has_child(*function, Form::parameter, name) || has_child(*function, Form::rest_parameter, name)) {
      fail_at(place, fmt::format("the parameter '{}' is repeated", name));
    }
    Node* parameter = make_named(is_rest ? Form::rest_parameter : Form::parameter, place, name);
    if (closer == ")" && accept(":")) expression();  // an annotation
    if (!is_rest && accept("=")) {
      add(parameter, expression());
      needs_default = true;
    } else if (needs_default && !has_rest) {
      fail_at(place, "a parameter without a default follows one with a default");
    }
    add(function, parameter);
    if (!at(closer) && !accept(",")) expected(fmt::format("',' or '{}'", closer));
  }
}

}  // namespace weft::text
