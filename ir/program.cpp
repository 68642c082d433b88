// Hashing and printing loop programs.
#include "ir/program.hpp"

#include <fmt/ranges.h>

#include <iterator>

#include "ir/fail.hpp"

namespace weft::ir {
namespace {

constexpr std::array code_names{"constant", "scalar",   "address",    "tile",  "thread",  "apply",   "splat",
                                "ramp",     "extract",  "interleave", "pick",  "any",     "shuffle", "load",
                                "store",    "prefetch", "read",       "write", "barrier", "loop",    "end"};
static_assert(code_names.size() == static_cast<std::size_t>(Code::end) + 1);

std::string type_name(Type type) {
  return type.lanes == 1 ? fmt::format("{}", type.dtype) : fmt::format("{}x{}", type.dtype, type.lanes);
}

class Printer {
 public:
  explicit Printer(const Program& program) : program_(program) {}

  std::string print() && {
    constexpr std::array roles{"scalar", "input", "output"};
    constexpr std::array scopes{"variable", "array", "shared"};
    line("kernel on a {}-d grid, {}x{} threads{}", program_.grid_rank, program_.threads.x, program_.threads.y,
         program_.in_place ? ", in place" : "");
    ++depth_;
    for (std::size_t i = 0; const Parameter& parameter : program_.parameters) {
      line("{} p{}: {}", roles[static_cast<std::size_t>(parameter.role)], i++, parameter.dtype);
    }
    for (std::size_t i = 0; const Local& local : program_.locals) {
      line("{} l{}: {}[{}]", scopes[static_cast<std::size_t>(local.scope)], i++, local.dtype, local.length);
    }
    for (ValueId id = 0; id < std::ssize(program_.code); ++id) print(id);
    return std::move(text_);
  }

 private:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_.append(2 * depth_, ' ');
    fmt::format_to(std::back_inserter(text_), format, std::forward<Arguments>(arguments)...);
    text_ += '\n';
  }

  std::string name(ValueId id) const {
    const Instruction& definition = program_.code[id];
    if (definition.code == Code::constant) return format_value(definition.type.dtype, definition.immediate);
    return definition.code == Code::scalar ? fmt::format("p{}", definition.immediate) : fmt::format("%{}", id);
  }

  std::string optional(std::string_view before, ValueId id, std::string_view after = "") const {
    return id == no_value ? "" : fmt::format("{}{}{}", before, name(id), after);
  }

  std::string in_buffer(const Instruction& access) const {
    const auto [index, stride, mask, value] = access.operands;
    const char* hint = access.hint == Hint::streaming ? " streaming" : access.hint == Hint::aligned ? " aligned" : "";
    return fmt::format("p{}[{}{}]{}{}", access.immediate, name(index), optional(" by ", stride), hint,
                       optional(" if ", mask));
  }

  std::string in_local(const Instruction& access) const {
    return fmt::format("l{}{}", access.immediate, optional("[", access.operands[0], "]"));
  }

  std::string expression(const Instruction& instruction) const {
    const Code code = instruction.code;
    if (code == Code::load) return in_buffer(instruction);
    if (code == Code::read) return in_local(instruction);
    std::string text(code == Code::apply ? info(instruction.op).name : code_names[static_cast<std::size_t>(code)]);
    for (const ValueId operand : instruction.operands) text += optional(" ", operand);
    if (code == Code::pick) text += fmt::format(" [{}]", fmt::join(program_.picks[instruction.immediate], " "));
    if (code == Code::address) text += fmt::format(" p{}", instruction.immediate);
    if (code == Code::tile || code == Code::thread || code == Code::extract) {
      text += fmt::format(" {}", instruction.immediate);
    }
    return text;
  }

  void print(ValueId id) {
    const Instruction& instruction = program_.code[id];
    const auto& operands = instruction.operands;
    switch (instruction.code) {
      case Code::constant:
      case Code::scalar: break;
      case Code::store: line("{} <- {}", in_buffer(instruction), name(operands[3])); break;
      case Code::prefetch: line("prefetch {}", in_buffer(instruction)); break;
      case Code::write: line("{} <- {}", in_local(instruction), name(operands[1])); break;
      case Code::barrier: line("barrier"); break;
      case Code::loop:
        line("for %{} from {} to {} by {}", id, name(operands[0]), name(operands[1]), instruction.immediate);
        ++depth_;
        break;
      case Code::end: --depth_; break;
      default: line("%{}: {} = {}", id, type_name(instruction.type), expression(instruction));
    }
  }

  const Program& program_;
  std::string text_;
  std::size_t depth_ = 0;
};

}  // namespace

void hash_into(Hasher& hasher, const Program& program) {
  hasher.add(program.index_type, program.grid_rank, program.threads.x, program.threads.y, program.threads.cluster,
             program.in_place);
  hasher.add(program.parameters.size(), program.locals.size(), program.code.size());
  for (const Parameter& parameter : program.parameters) hasher.add(parameter.role, parameter.dtype);
  for (const Local& local : program.locals) hasher.add(local.scope, local.dtype, local.length);
  for (const std::vector<int>& lanes : program.picks) {
    for (const int lane : lanes) hasher.add(lane);
  }
  for (const Instruction& each : program.code) {
    hasher.add(each.code, each.op, each.hint, each.type.dtype, each.type.lanes, each.immediate);
    for (const ValueId operand : each.operands) hasher.add(operand);
  }
}

std::string to_string(const Program& program) { return Printer(program).print(); }

}  // namespace weft::ir
