// Running a syntax tree.
#pragma once

#include "dsl/text/machine.hpp"
#include "dsl/text/signature.hpp"
#include "dsl/text/syntax.hpp"

namespace weft::text {

/// What all the frames of one program share. Its functions keep it alive.
struct Unit {
  Unit(std::string_view file, std::string_view text) : program(file, text) {}

  Program program;
  /// Null for a formula.
  Globals* globals = nullptr;
};

/// One call of a function, or one run of a script or a formula.
class Frame {
 public:
  enum class Level : std::uint8_t { function, script, prompt };
  enum class Flow : std::uint8_t { onward, break_, continue_, return_ };

  /// `owner` is a function or the root. `unit` must outlive the frame.
  Frame(Machine& machine, const std::shared_ptr<const Unit>& unit, const Node& owner, Level level = Level::function)
      : slots(owner.frame_size), machine_(machine), unit_(unit), level_(level) {}

  Value evaluate(const Node& node);
  Flow execute(const Node& node);

  /// Each holds a value, or a `Cell` once a nested function shares it.
  Values slots;
  Value returned = None{};

 private:
  /// Makes an error point at `node`, and gives the machine.
  Machine& at(const Node& node) {
    machine_.place = node.place;
    return machine_;
  }

  Value& variable(const Node& name);
  Value read(const Node& name);
  bool test(const Node& node);
  Values spread(std::span<Node* const> nodes);
  Value compare(const Node& chain);
  Value call(const Node& node);
  Value make_function(const Node& node);
  Value comprehend(const Node& node);
  std::string fill_in(const Node& node);

  void end_statement(const Node& node);
  void before_overwriting(const Node& node, const Value& value);
  void show(const Node& node);
  void assign(const Node& node);
  void bind(const Node& target, Value value);
  void unpack(const Node& targets, Values items);
  void update(const Node& node);
  void erase(const Node& target);
  void collect(const Node& node);
  Flow loop(const Node& node);

  Machine& machine_;
  const std::shared_ptr<const Unit>& unit_;
  Level level_;
  /// The list or dict of the innermost comprehension.
  Value collected_;
};

/// A variable that two functions share.
struct Cell final : Holder {
  static constexpr Tag tag = Tag::cell;
  explicit Cell(Value first) : Holder(tag), value(std::move(first)) {}
  std::string_view type_name() const override { return "cell"; }
  void add_to(Snapshot& snapshot) override;
  void for_each_held(const Visitor& visit) const override { visit(value); }
  void let_go() override { value = {}; }

  Value value;
};

/// A `def` or a `lambda`.
struct Function final : Object {
  Function(std::shared_ptr<const Unit> home, const Node& definition) : unit(std::move(home)), node(definition) {}

  std::string_view type_name() const override { return "function"; }
  std::string repr(Machine& /*machine*/) override { return fmt::format("<function {}>", node.name); }
  Value call(Machine& machine, const Arguments& arguments) override;
  /// Its signature, and its docstring.
  std::string help() const override;
  void add_to(Snapshot& snapshot) override;
  void for_each_held(const Visitor& visit) const override;

  std::shared_ptr<const Unit> unit;
  const Node& node;
  Signature signature;
  /// For each of `node.captures`.
  Values cells;
};

}  // namespace weft::text
