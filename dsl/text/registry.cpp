// The index of all the tables of built-ins, calls through it, and help.
#include <algorithm>
#include <deque>
#include <unordered_map>

#include "dsl/text/builtins.hpp"
#include "dsl/text/operators.hpp"

namespace weft::text {
namespace {

struct Chapter {
  std::string_view title;
  Definitions (*definitions)();
  Purity purity;
};

constexpr auto chapters = std::to_array<Chapter>({
    {"Python's own", python_builtins, Purity::pure},
    {"Methods", method_builtins, Purity::impure},
    {"Making arrays", creation_builtins, Purity::pure},
    {"Element by element", elementwise_builtins, Purity::pure},
    {"Reductions", reduction_builtins, Purity::pure},
    {"Shapes and views", shape_builtins, Purity::pure},
    {"Sorting and indexing", selection_builtins, Purity::pure},
    {"Reading values", data_builtins, Purity::impure},
    {"Products", product_builtins, Purity::pure},
    {"Gradients", gradient_builtins, Purity::pure},
    {"Sparse matrices", sparse_builtins, Purity::impure},
    {"Random numbers", random_builtins, Purity::impure},
    {"Files and pictures", file_builtins, Purity::impure},
    {"Tools", tool_builtins, Purity::impure},
});

class Registry {
 public:
  using Members = std::unordered_map<std::string_view, Builtin>;

  static const Registry& get() {
    // Never freed, since another thread may still be using a formula at exit.
    static const Registry& registry = *new Registry;
    return registry;
  }

  const Members& members(std::string_view owner) const {
    const auto found = owners_.find(owner);
    return found == owners_.end() ? none_ : found->second;
  }
  const Signature& signature(const Definition& definition) const { return signatures_.at(&definition); }

 private:
  Registry() {
    for (const Chapter& chapter : chapters) {
      for (const Definition& definition : chapter.definitions()) add(definition, chapter.purity);
    }
    // A new maths function in the op table needs no row here.
    for (const ir::OpInfo& op : ir::op_table) {
      const bool is_maths = op.lowering == ir::Lowering::maths || op.lowering == ir::Lowering::composite;
      if (!is_maths || members("numpy").contains(op.name)) continue;
      add(from_ops_.emplace_back(Definition{op.name, op.arity == 1 ? "x" : "x1, x2", "Element by element.", apply_op}),
          Purity::pure);
    }
  }

  void add(const Definition& definition, Purity purity) {
    if (definition.role != Role::module) signatures_.emplace(&definition, Signature::parse(definition.parameters));
    const std::vector<std::string_view> names = split(definition.names, " ");
    std::optional<ir::Op> op;
    if (definition.body == apply_op) {
      const auto* row = std::ranges::find(ir::op_table, names[0], &ir::OpInfo::name);
      ensure(row != ir::op_table.end(), "the built-in is in the op table");
      op = static_cast<ir::Op>(row - ir::op_table.begin());
    }
    for (const std::string_view each : names) {
      const std::size_t dot = each.rfind('.');
      const std::string_view owner = dot == 0                        ? "ndarray"
                                     : dot == std::string_view::npos ? "numpy"
                                                                     : each.substr(0, dot);
      const std::string_view name = each.substr(dot + 1);
      const bool is_new = owners_[owner].try_emplace(name, Builtin{owner, name, &definition, purity, op}).second;
      if (!is_new) fail("internal error in weft: {} is defined twice", each);
    }
  }

  std::unordered_map<std::string_view, Members> owners_;
  std::unordered_map<const Definition*, Signature> signatures_;
  std::deque<Definition> from_ops_;
  Members none_;
};

/// The words after an indent, in lines that fit a terminal.
std::string wrapped(std::span<const std::string_view> words) {
  constexpr std::size_t width = 100;
  std::string lines;
  std::string line = " ";
  for (const std::string_view word : words) {
    if (line.size() + word.size() >= width) lines += std::exchange(line, " ") + '\n';
    line += fmt::format(" {}", word);
  }
  return lines + line + '\n';
}

}  // namespace

// Any function that gives one array takes NumPy's `out`.
Value Builtin::call(Machine& machine, const Arguments& arguments) const {
  const Signature& signature = Registry::get().signature(*definition);
  const auto out = std::ranges::find(arguments.keywords, "out", &Keyword::name);
  if (out != arguments.keywords.end() && !signature.takes_keywords && !machine.arrays.tracer) {
    std::vector<Keyword> others(arguments.keywords.begin(), arguments.keywords.end());
    others.erase(others.begin() + (out - arguments.keywords.begin()));
    if (out->value.is<None>()) return call(machine, {arguments.positional, others});
    auto* destination = out->value.as<Array>();
    if (destination == nullptr || destination->is_scalar()) fail("{}: out must be an array", name);
    const Expr result = to_formula(machine, call(machine, {arguments.positional, others}));
    write_result(machine, name, *destination, result);
    return out->value;
  }

  Call c(machine, *this, signature, arguments);
  Result result = definition->body(c);
  if (result.formulas.size() == 1 && !result.is_tuple) return from_formula(machine, std::move(result.formulas[0]));
  if (!result.is_tuple) return std::move(result.value);
  Values items;
  for (Expr& formula : result.formulas) items.push_back(from_formula(machine, std::move(formula)));
  return tuple_of(std::move(items));
}

std::string Builtin::help() const {
  std::string text = fmt::format("{}{}{}", owner == "numpy" || owner == "import" ? "" : owner,
                                 owner == "numpy" || owner == "import" ? "" : ".", name);
  if (role() == Role::function) text += fmt::format("({})", definition->parameters);
  text += '\n' + wrapped(split(definition->help, " "));
  if (role() == Role::module) return text + wrapped(member_names(definition->parameters));
  std::string others;
  for (const std::string_view each : split(definition->names, " ")) {
    const bool is_own =
        owner == "numpy" ? each == name : each == fmt::format("{}.{}", owner == "ndarray" ? "" : owner, name);
    if (!is_own) others += fmt::format("{} {}{}", others.empty() ? "  Also" : ",", each[0] == '.' ? "x" : "", each);
  }
  return others.empty() ? text : text + others + ".\n";
}

const Builtin* find_member(std::string_view owner, std::string_view name) {
  const Registry::Members& members = Registry::get().members(owner);
  const auto found = members.find(name);
  return found == members.end() ? nullptr : &found->second;
}

std::vector<std::string_view> member_names(std::string_view owner) {
  std::vector<std::string_view> names;
  for (const auto& member : Registry::get().members(owner)) names.push_back(member.first);
  std::ranges::sort(names);
  return names;
}

void fail_undefined(std::string_view name, std::vector<std::string_view> variables) {
  if (find_module(name) != nullptr) fail("'{}' is not defined; import it first", name);
  for (const std::string_view lacking :
       split("open input set frozenset bytes type iter next exec getattr hasattr", " ")) {
    if (name == lacking) fail("Python's '{}' is not supported", name);
  }
  for (const std::string_view builtin : member_names("numpy")) variables.push_back(builtin);
  variables.insert(variables.end(), {"True", "False", "None"});
  fail("'{}' is not defined{}", name, suggestion(name, variables));
}

void fail_no_member(std::string_view shown, std::string_view owner, std::string_view name) {
  fail("'{}' has no attribute '{}'{}", shown, name, suggestion(name, member_names(owner)));
}

void require_pure(const Builtin& builtin) {
  if (builtin.purity != Purity::pure) fail("'{}' cannot be used in a formula", builtin.name);
}

std::string help_on_type(std::string_view type) {
  const std::vector<std::string_view> members = member_names(type);
  return fmt::format("A value of type {}.\n{}", type, members.empty() ? "" : wrapped(members));
}

std::string help_on(const Value& value) {
  if (const auto* builtin = value.as<const Builtin*>()) return (*builtin)->help();
  if (value.is_bound()) return value.object() != nullptr ? value.object()->help() : help_on_type(value.type_name());
  std::string text = "The language is a subset of Python, with these in scope. help(name) describes one.\n\n";
  for (const Chapter& chapter : chapters) {
    std::vector<std::string_view> names;
    for (const Definition& definition : chapter.definitions()) {
      const std::string_view first = split(definition.names, " ")[0];
      if (!first.starts_with("import.")) names.push_back(first);
    }
    text += fmt::format("{}\n{}", chapter.title, wrapped(names));
  }
  return text;
}

}  // namespace weft::text
