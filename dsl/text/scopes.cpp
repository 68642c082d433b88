// Python's rules of scope: a name that a function assigns is its own, and any other is looked for further out.
#include <set>

#include "dsl/text/registry.hpp"
#include "dsl/text/syntax.hpp"

namespace weft::text {
namespace {

using Slots = std::map<std::string_view, std::size_t>;

/// A function, or the top level, whose only slots are those of its comprehensions.
struct Scope {
  Node& owner;
  Scope* outer = nullptr;
  Slots locals{};
  std::set<std::string_view> globals{};
  /// Innermost last.
  std::vector<Slots> comprehensions{};

  void declare(Slots& slots, std::string_view name) {
    if (slots.try_emplace(name, owner.frame_size).second) ++owner.frame_size;
  }

  std::optional<std::size_t> find(std::string_view name) {
    for (std::size_t i = comprehensions.size(); i-- > 0;) {
      if (comprehensions[i].contains(name)) return comprehensions[i][name];
    }
    if (locals.contains(name)) return locals[name];
    const std::optional<std::size_t> shared = outer && !globals.contains(name) ? outer->find(name) : std::nullopt;
    if (!shared) return {};
    declare(locals, name);
    owner.captures.push_back({*shared, locals[name]});
    return locals[name];
  }
};

void add_names(const Node& target, std::vector<std::string_view>& names) {
  if (target.form == Form::name) names.push_back(target.name);
  if (target.form == Form::subscript) return;
  for (const Node* item : target.children) add_names(*item, names);
}

/// What the statements of a function assign, and what they declare `global` or `nonlocal`.
struct Bindings {
  std::vector<std::string_view> assigned;
  std::vector<const Node*> declarations;

  void add(const Node& node) {
    if (node.form < Form::block) return;
    check_stack();
    if (node.form == Form::global || node.form == Form::nonlocal) declarations.push_back(&node);
    if (node.form == Form::update || node.form == Form::del) add_names(node[0], assigned);
    if (node.form == Form::for_) add_names(node[1], assigned);
    if (node.form == Form::assign) {
      for (const Node* target : node.from(1)) add_names(*target, assigned);
    }
    for (const Node* child : node.children) add(*child);
  }
};

class Resolver {
 public:
  /// Without globals, it is resolving a formula.
  explicit Resolver(Globals* globals) : globals_(globals) {}

  void run(Node& root, std::span<const std::string> parameters) {
    Scope scope{root};
    for (const std::string& name : parameters) scope.declare(scope.locals, name);
    try {
      resolve(root, scope);
    } catch (...) {
      rethrow_at(place_);
    }
  }

 private:
  void resolve(Node& node, Scope& scope) {
    place_ = node.place;
    check_stack();
    if (node.form == Form::name) return resolve_name(node, scope);
    if (node.form == Form::function) return resolve_function(node, scope);
    if (node.form == Form::comprehension) return resolve_comprehension(node, scope);
    if (node.form == Form::nonlocal && scope.outer == nullptr) fail("'nonlocal' is outside any function");
    for (Node* child : node.children) resolve(*child, scope);
    if (node.form == Form::attribute && globals_ == nullptr) resolve_member(node);
  }

  void resolve_name(Node& node, Scope& scope) {
    // An import has found its built-in already.
    if (node.builtin != nullptr) return;
    node.slot = scope.find(node.name);
    if (node.slot) return;
    node.builtin = find_member("numpy", node.name);
    if (globals_ != nullptr) {
      node.global = &(*globals_)[std::string(node.name)];
    } else if (node.builtin == nullptr) {
      std::vector<std::string_view> names;
      for (const Scope* each = &scope; each != nullptr; each = each->outer) {
        for (const auto& local : each->locals) names.push_back(local.first);
      }
      fail_undefined(node.name, std::move(names));
    } else {
      require_pure(*node.builtin);
    }
  }

  /// So that a formula's mistakes in `np.name` show when it is parsed.
  void resolve_member(Node& node) {
    const Builtin* owner = node[0].builtin;
    if (owner == nullptr || owner->role() != Role::module) return;
    place_ = node.place;
    const std::string_view module = owner->definition->parameters;
    node.builtin = find_member(module, node.name);
    if (node.builtin == nullptr) fail_no_member(module, module, node.name);
    require_pure(*node.builtin);
  }

  void resolve_function(Node& function, Scope& outer) {
    Scope scope{function, &outer};
    Node& body = *function.children.back();
    for (Node* parameter : function.from(0).first(function.children.size() - 1)) {
      resolve(*parameter, outer);
      scope.declare(scope.locals, parameter->name);
    }
    Bindings bindings;
    bindings.add(body);
    for (const Node* declaration : bindings.declarations) {
      for (const Node* each : declaration->children) {
        place_ = each->place;
        const auto local = scope.locals.find(each->name);
        if (local != scope.locals.end() && local->second < function.children.size() - 1) {
          fail("'{}' is a parameter", each->name);
        }
        if (declaration->form == Form::global) {
          scope.globals.insert(each->name);
        } else if (!scope.find(each->name)) {
          fail("no enclosing function has a variable '{}'", each->name);
        }
      }
    }
    for (const std::string_view name : bindings.assigned) {
      if (!scope.globals.contains(name)) scope.declare(scope.locals, name);
    }
    resolve(body, scope);
    mark_last_reads(function);
  }

  /// Its variables take slots of the frame around it. Only its first iterable cannot see them.
  void resolve_comprehension(Node& node, Scope& scope) {
    Node& loop = *node.children[1];
    resolve(*loop.children[0], scope);
    Bindings bindings;
    bindings.add(loop);
    Slots own;
    for (const std::string_view name : bindings.assigned) scope.declare(own, name);
    for (const auto& variable : own) node.own_slots.push_back(variable.second);
    scope.comprehensions.push_back(std::move(own));
    for (Node* child : loop.from(1)) resolve(*child, scope);
    scope.comprehensions.pop_back();
  }

  Globals* globals_;
  Place place_;
};

}  // namespace

void resolve_script(Program& program, Globals& globals) { Resolver(&globals).run(*program.root, {}); }

void resolve_formula(Program& program, std::span<const std::string> parameters) {
  Resolver(nullptr).run(*program.root, parameters);
}

}  // namespace weft::text
