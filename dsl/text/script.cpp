// The interpreter's public face.
#include <weft/script.hpp>

#include <algorithm>

#include "dsl/text/conversions.hpp"
#include "dsl/text/frame.hpp"
#include "dsl/text/lexer.hpp"
#include "dsl/text/operators.hpp"
#include "dsl/text/registry.hpp"
#include "ir/float_mode.hpp"

namespace weft {

using namespace text;

struct Interpreter::State {
  /// What a name stands for, or a chain such as `np.linalg`; unbound if that is unknown. It runs none of the script.
  Value find(std::string_view path) {
    const std::size_t dot = path.rfind('.');
    const std::string_view name = path.substr(dot + 1);
    std::string_view owner = "numpy";
    if (dot != std::string_view::npos) {
      const Value before = find(path.substr(0, dot));
      const auto* builtin = before.as<const Builtin*>();
      // `list.append` and `ndarray.sum` name a type.
      owner = builtin != nullptr && (*builtin)->role() == Role::module ? (*builtin)->definition->parameters
              : builtin != nullptr || !before.is_bound()               ? path.substr(0, dot)
                                                                       : before.type_name();
    } else if (const auto variable = globals.find(name); variable != globals.end() && variable->second.is_bound()) {
      return variable->second;
    }
    const Builtin* member = find_member(owner, name);
    if (member == nullptr) return {};
    return name == "random" && owner == "numpy" ? member->value(machine) : Value(*member);
  }

  std::vector<std::string_view> variable_names() const {
    std::vector<std::string_view> names;
    for (const auto& [name, value] : globals) {
      if (value.is_bound()) names.push_back(name);
    }
    return names;
  }

  Machine machine;
  Globals globals;
};

Interpreter::Interpreter(Options options) : state_(std::make_unique<State>()) {
  Machine& machine = state_->machine;
  const Cycles::Scope scope(machine.cycles);
  machine.device = options.device;
  machine.output = std::move(options.output);
  if (options.terminal) machine.terminal = std::move(options.terminal);
  machine.argv = list_of(Values(options.argv.begin(), options.argv.end()));
}

Interpreter::Interpreter(Interpreter&&) noexcept = default;
Interpreter& Interpreter::operator=(Interpreter&&) noexcept = default;
Interpreter::~Interpreter() = default;

std::optional<int> Interpreter::run(std::string_view text, std::string_view file, Echo echo) {
  const DefaultFloatEnvironment environment;
  Machine& machine = state_->machine;
  const Cycles::Scope scope(machine.cycles);
  machine.is_interrupted = false;
  const auto parsed = std::make_shared<Unit>(file, text);
  parsed->globals = &state_->globals;
  parse_script(parsed->program);
  resolve_script(parsed->program, state_->globals);

  const std::shared_ptr<const Unit> unit = parsed;
  const Node& root = *unit->program.root;
  try {
    Frame(machine, unit, root, echo == Echo::yes ? Frame::Level::prompt : Frame::Level::script).execute(root);
    machine.arrays.store_all();
    // A GPU reports an index that was out of range only when it is waited for.
    synchronize(*machine.device);
    return {};
  } catch (const Exited& exited) {
    machine.arrays.recover();
    return exited.status;
  } catch (...) {
    machine.arrays.recover();
    rethrow_at(machine.place);
  }
}

void Interpreter::interrupt() noexcept { state_->machine.is_interrupted = true; }

void Interpreter::set(std::string_view name, const Tensor& value) {
  if (!is_name(name)) fail("set: '{}' cannot be the name of a variable", name);
  state_->globals[std::string(name)] = array_of(value.index({}));
}

Tensor Interpreter::get(std::string_view name) {
  const DefaultFloatEnvironment environment;
  const auto found = state_->globals.find(name);
  if (found == state_->globals.end() || !found->second.is_bound()) {
    fail("get: '{}' is not defined{}", name, suggestion(name, state_->variable_names()));
  }
  state_->machine.is_interrupted = false;
  return to_tensor(state_->machine, found->second);
}

std::vector<std::string> Interpreter::completions(std::string_view prefix) const {
  const std::string_view path = prefix.substr(0, prefix.rfind('.') + 1);
  std::vector<std::string_view> names;
  if (path.empty()) {
    names = member_names("numpy");
    for (const std::string_view name : state_->variable_names()) names.push_back(name);
    names.insert(names.end(), keywords().begin(), keywords().end());
  } else if (path.size() < max_nesting) {
    names = attribute_names(state_->find(path.substr(0, path.size() - 1)));
  }
  std::ranges::sort(names);
  std::vector<std::string> words;
  for (const std::string_view name : names) {
    std::string word = fmt::format("{}{}", path, name);
    if (word.starts_with(prefix) && (words.empty() || words.back() != word)) words.push_back(std::move(word));
  }
  return words;
}

std::string Interpreter::help(std::string_view name) const {
  if (name.empty()) return help_on(Value());
  const Value found = name.size() < max_nesting ? state_->find(name) : Value();
  if (found.is_bound()) return help_on(found);
  return fmt::format("'{}' is not defined{}\n", name, suggestion(name, member_names("numpy")));
}

bool Interpreter::is_incomplete(std::string_view text) {
  const DefaultFloatEnvironment environment;
  const Program program("", text);
  std::vector<Token> tokens;
  try {
    tokens = tokenise(program.source);
  } catch (const ScriptError&) {
    return false;
  }
  if (tokens.back().kind == Token::Kind::unfinished) return true;
  const std::string_view lines = program.source.text;
  if (std::ranges::count(lines.substr(lines.find_last_not_of(" \t\n") + 1), '\n') > 1) return false;
  // The first word of the last statement that stands outside any block.
  std::string_view first = tokens[0].text;
  for (int depth = 0; const Token& token : std::span(tokens).first(tokens.size() - 1)) {
    depth += token.kind == Token::Kind::indent ? 1 : token.kind == Token::Kind::dedent ? -1 : 0;
    const bool starts_line = token.kind == Token::Kind::newline || token.kind == Token::Kind::dedent;
    if (depth == 0 && starts_line && !(&token)[1].text.empty()) first = (&token)[1].text;
  }
  return std::ranges::count(std::array{"def", "for", "while", "if", "elif", "else"}, first) != 0;
}

}  // namespace weft
