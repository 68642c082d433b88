// The parser's entry points, its way through the tokens, and its refusals.
#include "dsl/text/parser.hpp"

#include <array>

namespace weft::text {
namespace {

struct Refusal {
  std::string_view symbol;
  std::string_view message;
};

constexpr auto refusals = std::to_array<Refusal>({
    {"class", "classes are not supported"},
    {"try", "'try' statements are not supported"},
    {"raise", "'raise' statements are not supported; use assert"},
    {"with", "'with' statements are not supported"},
    {"yield", "'yield' is not supported; return a list"},
    {"async", "'async' is not supported"},
    {"await", "'await' is not supported"},
    {":=", "assignment expressions (:=) are not supported"},
    {"**", "unpacking with ** is not supported"},
    {"@", "decorators are not supported"},
});

}  // namespace

Program::Program(std::string_view file, std::string_view text) : source{std::string(file), {}} {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!text.substr(at).starts_with("\r\n")) source.text += text[at];
  }
}

void parse_script(Program& program) { program.root = Parser(program, tokenise(program.source)).script(); }

void parse_formula(Program& program, std::int64_t max_nodes) {
  // Generous for any text of that many nodes, and it bounds the memory of the tokens.
  if (std::cmp_greater(program.source.text.size() / 256, max_nodes)) {
    fail_at({&program.source, 0}, fmt::format("the formula is too long for its limit of {} nodes", max_nodes));
  }
  program.root =
      Parser(program, tokenise_expression(program.source, program.source.text), max_nodes).whole_expression();
}

Parser::Parser(Program& program, std::vector<Token> tokens, std::int64_t max_nodes)
    : program_(program), max_nodes_(max_nodes) {
  read_from(std::move(tokens));
}

Parser::Nesting::Nesting(Parser& parser) : parser_(parser) {
  try {
    check_stack();
    if (parser.nesting_ > max_nesting) fail("this is nested more than {} deep", max_nesting);
  } catch (...) {
    rethrow_at(parser.here());
  }
  ++parser.nesting_;
}

void Parser::read_from(std::vector<Token> tokens) {
  tokens_ = std::move(tokens);
  next_ = 0;
  const auto [kind, text] = tokens_.back();
  if (kind != Kind::unfinished) return;
  fail_at(place_of(program_.source, text), text == "\\"      ? "no line follows this backslash"
                                           : text.size() > 1 ? "this string is never closed"
                                                             : fmt::format("this '{}' is never closed", text));
}

bool Parser::at(std::string_view symbol, std::size_t ahead) const {
  return peek(ahead).kind == Kind::symbol && peek(ahead).text == symbol;
}

bool Parser::accept(std::string_view symbol) { return at(symbol) && accept(Kind::symbol); }

bool Parser::accept(Kind kind) {
  if (peek().kind != kind) return false;
  take();
  return true;
}

void Parser::expect(std::string_view symbol) {
  if (!accept(symbol)) expected(fmt::format("'{}'", symbol));
}

std::string_view Parser::expect_name() {
  if (peek().kind != Kind::name) expected("a name");
  return take().text;
}

void Parser::expected(std::string_view what) const {
  for (const auto& [symbol, message] : refusals) {
    if (at(symbol)) fail_at(here(), message);
  }
  const Kind kind = peek().kind;
  if (kind == Kind::indent) fail_at(here(), "unexpected indentation");
  const std::string found = kind == Kind::newline  ? "the end of the line"
                            : kind == Kind::dedent ? "the end of the block"
                            : kind == Kind::end    ? "the end of the text"
                            : kind == Kind::string ? "a string"
                                                   : fmt::format("'{}'", peek().text.substr(0, 40));
  fail_at(here(), fmt::format("expected {}, found {}", what, found));
}

Node* Parser::make(Form form, Place place, std::initializer_list<Node*> children) {
  if (++nodes_ > max_nodes_) fail_at(place, fmt::format("the formula is past its limit of {} nodes", max_nodes_));
  Node* node = &program_.nodes.emplace_front(Node{form, place});
  for (Node* child : children) add(node, child);
  return node;
}

Node* Parser::make(Form form, Place place, Operator op, std::initializer_list<Node*> children) {
  Node* node = make(form, place, children);
  node->op = op;
  return node;
}

Node* Parser::make_named(Form form, Place place, std::string_view name, std::initializer_list<Node*> children) {
  Node* node = make(form, place, children);
  node->name = name;
  return node;
}

Node* Parser::make_constant(Place place, Value value) {
  Node* node = make(Form::constant, place);
  node->constant = std::move(value);
  return node;
}

void Parser::add(Node* parent, Node* child) {
  parent->children.push_back(child);
  parent->depth = std::max(parent->depth, child->depth + 1);
  if (parent->depth > max_depth) fail_at(parent->place, fmt::format("this chains more than {} operations", max_depth));
}

}  // namespace weft::text
