// The recursive-descent parser, whose parts are in parse_*.cpp.
#pragma once

#include "dsl/text/lexer.hpp"
#include "dsl/text/syntax.hpp"

namespace weft::text {

class Parser {
 public:
  Parser(Program& program, std::vector<Token> tokens, std::int64_t max_nodes = INT64_MAX);

  Node* script();
  /// An expression or a tuple, which takes all the tokens.
  Node* whole_expression();

 private:
  using Kind = Token::Kind;
  using Rule = Node* (Parser::*)();

  /// Counts one level of recursion while it lives.
  class Nesting {
   public:
    explicit Nesting(Parser& parser);
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --parser_.nesting_; }

   private:
    Parser& parser_;
  };

  void read_from(std::vector<Token> tokens);
  const Token& peek(std::size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
  const Token& take() { return tokens_[next_++]; }
  Place here() const { return place_of(program_.source, peek().text); }
  bool at(std::string_view symbol, std::size_t ahead = 0) const;
  bool accept(std::string_view symbol);
  bool accept(Kind kind);
  void expect(std::string_view symbol);
  std::string_view expect_name();
  /// Names the construct instead, if the next token starts one that the language lacks.
  [[noreturn]] void expected(std::string_view what) const;

  Node* make(Form form, Place place, std::initializer_list<Node*> children = {});
  Node* make(Form form, Place place, Operator op, std::initializer_list<Node*> children);
  Node* make_named(Form form, Place place, std::string_view name, std::initializer_list<Node*> children = {});
  Node* make_constant(Place place, Value value);
  static void add(Node* parent, Node* child);

  // Expressions, from the loosest to the tightest.
  bool at_expression() const;
  /// One `item`, or a tuple of them if there is a comma.
  Node* listed(Rule item);
  Node* expressions() { return listed(&Parser::starred); }
  Node* starred();
  Node* expression();
  Node* disjunction();
  Node* conjunction();
  Node* inversion();
  Node* comparison();
  std::optional<Operator> comparison_operator();
  Node* binary(int precedence = 0);
  Node* unary();
  Node* postfix();
  Node* member_of(Node* owner);
  Node* call(Node* function);
  Node* subscript_item();
  Node* atom();
  Node* bracketed(Form form, std::string_view closer);
  Node* braced();
  Node* comprehension(Form container, Node* collect);
  Node* clauses(Node* collect);
  void parameters(Node* function, std::string_view closer);

  // Literals.
  Node* number(bool is_negated = false);
  Node* strings();
  /// Adds the text and the fields of `rest` to `joined`, up to the end or, in a format spec, to a closing brace.
  void formatted(Node* joined, std::string_view& rest, bool is_raw, bool is_spec);
  void field(Node* joined, std::string_view& rest, bool is_raw);

  // Statements.
  void statement(Node* into);
  Node* simple_statement();
  Node* assignment();
  Node* block();
  Node* if_statement();
  Node* loop();
  Node* definition();
  Node* import();
  Node* module();
  Node* targets();
  Node* target_item();
  static Node* as_target(Node* node);

  Program& program_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  std::int64_t max_nodes_;
  std::int64_t nodes_ = 0;
  int nesting_ = 0;
  bool is_in_function_ = false;
  bool is_in_loop_ = false;
};

}  // namespace weft::text
