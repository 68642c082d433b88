// Turns each instruction of a loop program into a line of CUDA C. A vector becomes a scalar for each lane.
#include "backends/cuda/emit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <concepts>
#include <iterator>
#include <vector>

#include "backends/cuda/hints.hpp"
#include "backends/cuda/syntax.hpp"
#include "ir/fail.hpp"

namespace weft::backends::cuda {
namespace {

using ir::Code;
using ir::Instruction;
using ir::no_value;
using ir::ValueId;
using Scope = ir::Local::Scope;
using Strings = std::vector<std::string>;

constexpr int warp_size = 32;
constexpr std::size_t line_width = 120;

/// `text(0)`, `text(1)` and so on.
Strings tabulate(int count, std::invocable<int> auto&& text) {
  Strings items;
  for (int i = 0; i < count; ++i) items.push_back(text(i));
  return items;
}

/// `name` if there is only one part, and otherwise `name_0`, `name_1` and so on.
std::string part_name(const std::string& name, int part, int parts) {
  return parts == 1 ? name : fmt::format("{}_{}", name, part);
}

class Emitter {
 public:
  explicit Emitter(const ir::Program& program) : program_(program), values_(program.code.size()) {}

  std::string run() && {
    signature();
    ++depth_;
    for (std::size_t local = 0; local < program_.locals.size(); ++local) declare_local(local);
    for (at_ = 0; at_ < std::ssize(program_.code); ++at_) instruction(program_.code[at_]);
    --depth_;
    line("}}");
    return std::move(text_);
  }

 private:
  void signature() {
    const int cluster = program_.threads.cluster;
    const int x = program_.threads.x / cluster;
    const int y = program_.threads.y;
    ensure(std::has_single_bit<unsigned>(x * y) && x * y >= warp_size && x * y <= 1024, "a block is 1 to 32 warps");
    Strings parameters;
    for (const auto [role, dtype] : program_.parameters) {
      const std::string name = parameter_name(parameters.size());
      parameters.push_back(role == ir::Parameter::Role::scalar
                               ? fmt::format("{} {}", dtype, name)
                               : fmt::format("{}{}* {}{}", role == ir::Parameter::Role::input ? "const " : "",
                                             stored_type(dtype), program_.in_place ? "" : "__restrict__ ", name));
    }
    for (int dimension = 1; dimension < program_.grid_rank; ++dimension) {
      parameters.push_back(fmt::format("u32 tiles{}", dimension));
    }
    line("{}{}\n// Blocks of {} by {} threads.", type_aliases, definitions(program_), x, y);
    const std::optional<int> resident = resident_blocks(program_);
    line("extern \"C\" __global__ void {}__launch_bounds__({}{})",
         cluster > 1 ? fmt::format("__cluster_dims__({}) ", cluster) : "", x * y,
         resident ? fmt::format(", {}", *resident) : "");
    list(kernel_name(program_) + '(', parameters, ",", ") {");
  }

  void declare_local(std::size_t local) {
    const auto [scope, dtype, length] = program_.locals[local];
    const std::string name = local_name(local);
    if (scope == Scope::variable) {
      const int lanes = length;
      list(fmt::format("{} ", dtype), tabulate(lanes, [&](int l) { return part_name(name, l, lanes); }), ",", ";");
    } else if (scope == Scope::block) {
      line("__shared__ {} {}[{}];", dtype, name, length / program_.threads.cluster);
    } else {
      line("{} {}[{}];", dtype, name, length);
    }
  }

  void instruction(const Instruction& it) {
    const ValueId a = it.operands[0];
    const ValueId b = it.operands[1];
    const DType dtype = it.type.dtype;
    const int n = static_cast<int>(it.immediate);
    switch (it.code) {
      case Code::constant: return alias([&](int) { return literal(dtype, it.immediate); });
      case Code::scalar: return alias([&](int) { return parameter_name(n); });
      case Code::splat: return alias([&](int) { return value(a); });
      case Code::ramp: return alias([&](int l) { return literal(dtype, ir::encode_integer(dtype, l)); });
      case Code::extract: return alias([&](int l) { return value(a, n + l); });
      case Code::interleave: return alias([&](int l) { return value(l % 2 == 0 ? a : b, l / 2); });
      case Code::pick: return ensure(false, "a GPU has no shuffles within a thread");
      case Code::any: return define([&](int) { return fmt::format("{}", fmt::join(values_[a], " | ")); });
      case Code::address: return define([&](int) { return fmt::format("i64({})", parameter_name(n)); });
      case Code::tile: return define([&](int) { return tile(n); });
      case Code::thread: return define([&](int) { return thread(n); });
      case Code::apply: return works_in_pairs(it) ? apply_in_pairs(it) : define([&](int l) { return apply(it, l); });
      case Code::shuffle:
        return define([&](int l) {
          return fmt::format("__shfl_sync(~0u, {}, {}, {})", value(a, l), value(b),
                             std::min(program_.threads.x, warp_size));
        });
      case Code::load: return is_packed(it) ? load_packets(it) : load_lanes(it);
      case Code::store: return is_packed(it) ? store_packets(it) : store_lanes(it);
      case Code::prefetch: return;  // other warps hide the latency
      case Code::read: return define([&](int l) { return local_element(it, l); });
      case Code::write:
        return list("", tabulate(it.type.lanes, [&](int l) { return local_element(it, l) + " = " + value(b, l); }), ";",
                    ";");
      case Code::barrier:
        return line("{}", in_cluster() ? "__cluster_barrier_arrive(); __cluster_barrier_wait();" : "__syncthreads();");
      case Code::loop: return open_loop(it);
      case Code::end: --depth_; return line("}}");
    }
  }

  bool in_cluster() const { return program_.threads.cluster > 1; }

  std::string thread(int dimension) const {
    const auto [x, y, cluster] = program_.threads;
    if (dimension == 1) return "threadIdx.y";
    return in_cluster() ? fmt::format("blockIdx.x % {} * {} + threadIdx.x", cluster, x / cluster) : "threadIdx.x";
  }

  std::string tile(int dimension) const {
    std::string text = in_cluster() ? fmt::format("blockIdx.x / {}", program_.threads.cluster) : "blockIdx.x";
    for (int inner = program_.grid_rank - 1; inner > dimension; --inner) text += fmt::format(" / tiles{}", inner);
    return dimension == 0 ? text : fmt::format("{} % tiles{}", text, dimension);
  }

  std::string apply(const Instruction& it, int lane) const {
    const int arity = info(it.op).arity;
    const Strings operands = tabulate(arity, [&](int i) { return value(it.operands[i], lane); });
    return operation(it, program_.code[it.operands[arity - 1]].type.dtype, operands);
  }

  void apply_in_pairs(const Instruction& it) {
    const int pairs = it.type.lanes / 2;
    const auto pair = [&](int p) {
      const auto operand = [&](int i) {
        const std::span two = std::span(values_[it.operands[i]]).subspan(2 * p, 2);
        // A conversion takes the upper lane first.
        return info(it.op).arity == 1 ? two[1] + ", " + two[0] : words_.join(two, u16);
      };
      const std::string name = part_name(value_name(), p, pairs);
      std::ranges::copy(words_.split(name, u16), std::back_inserter(values_[at_]));
      return fmt::format("{} = {}x2({})", name, info(it.op).name,
                         fmt::join(tabulate(info(it.op).arity, operand), ", "));
    };
    list("const u32 ", tabulate(pairs, pair), ",", ";");
  }

  void open_loop(const Instruction& it) {
    values_[at_] = {fmt::format("at{}", at_)};
    if (const std::optional<int> turns = unrolling(program_, at_)) line("#pragma unroll {}", *turns);
    line("for ({0} {1} = {2}; {1} < {3}; {1} += {4}) {{", program_.index_type, value(at_), value(it.operands[0]),
         value(it.operands[1]), it.immediate);
    ++depth_;
  }

  // Memory

  /// Whether an access can move whole packets: it is aligned, and all its lanes are on or off together.
  bool is_packed(const Instruction& access) const {
    const ValueId mask = access.operands[2];
    const bool is_aligned = access.hint == ir::Hint::aligned || access.hint == ir::Hint::streaming;
    return is_aligned && access.type.lanes > 1 &&
           (mask == no_value || std::ranges::count(values_[mask], value(mask)) == std::ssize(values_[mask]));
  }

  void load_lanes(const Instruction& load) {
    const std::string zero = literal(load.type.dtype, 0);
    define([&](int l) { return masked(load, l, element(load, l) + (load.type.dtype == bool_ ? " != 0" : ""), zero); });
  }

  void store_lanes(const Instruction& store) {
    const auto lane = [&](int l) {
      const std::string place = element(store, l);
      const std::string& stored = value(store.operands[3], l);
      return guarded(store, l,
                     store.hint == ir::Hint::racy ? fmt::format("atomicExch((u64*)&{}, {})", place, stored)
                                                  : place + " = " + stored);
    };
    list("", tabulate(store.type.lanes, lane), ";", ";");
  }

  void load_packets(const Instruction& load) {
    const Packet packet(load.type);
    const int count = load.type.lanes / packet.lanes();
    for (int i = 0; i < count; ++i) {
      const std::string name = part_name(value_name(), i, count);
      const std::string place = fmt::format("*(const {}*)&{}", packet.type(), element(load, i * packet.lanes()));
      line("const {} {} = {};", packet.type(), name, masked(load, 0, place, packet.type() + "{}"));
      std::ranges::copy(packet.unpack(name, words_), std::back_inserter(values_[at_]));
    }
  }

  void store_packets(const Instruction& store) {
    const Packet packet(store.type);
    for (int first = 0; first < store.type.lanes; first += packet.lanes()) {
      const std::string packed = packet.pack(std::span(values_[store.operands[3]]).subspan(first), words_);
      line("{};", guarded(store, 0, fmt::format("*({}*)&{} = {}", packet.type(), element(store, first), packed)));
    }
  }

  std::string masked(const Instruction& load, int lane, const std::string& loaded, const std::string& zero) const {
    const ValueId mask = load.operands[2];
    return mask == no_value ? loaded : fmt::format("{} ? {} : {}", value(mask, lane), loaded, zero);
  }

  std::string guarded(const Instruction& store, int lane, const std::string& statement) const {
    const ValueId mask = store.operands[2];
    return mask == no_value ? statement : fmt::format("if ({}) {}", value(mask, lane), statement);
  }

  std::string element(const Instruction& access, int lane) const {
    return subscript(parameter_name(access.immediate), access.operands[0], access.operands[1], lane);
  }

  std::string local_element(const Instruction& access, int lane) const {
    const std::string name = local_name(access.immediate);
    const ValueId index = access.operands[0];
    const auto [scope, dtype, length] = program_.locals[access.immediate];
    if (scope == Scope::block && in_cluster()) {
      const int part = length / program_.threads.cluster;
      return fmt::format("(({0}*)__cluster_map_shared_rank({1}, ({2} + {3}) / {4}))[({2} + {3}) % {4}]", dtype, name,
                         value(index), lane, part);
    }
    return index == no_value ? part_name(name, lane, access.type.lanes) : subscript(name, index, no_value, lane);
  }

  std::string subscript(const std::string& array, ValueId index, ValueId stride, int lane) const {
    if (stride != no_value && program_.code[stride].type.lanes > 1)
      return fmt::format("{}[{} + {}]", array, value(index), value(stride, lane));
    if (lane == 0) return fmt::format("{}[{}]", array, value(index));
    if (stride == no_value) return fmt::format("{}[{} + {}]", array, value(index), lane);
    return fmt::format("{}[{} + {} * {}]", array, value(index), lane, value(stride));
  }

  // Names

  std::string parameter_name(std::size_t parameter) const {
    const ir::Parameter::Role role = program_.parameters[parameter].role;
    const bool is_scalar = role == ir::Parameter::Role::scalar;
    return fmt::format("{}{}", is_scalar ? "arg" : role == ir::Parameter::Role::input ? "in" : "out", parameter);
  }

  std::string local_name(std::size_t local) const {
    const Scope scope = program_.locals[local].scope;
    return fmt::format("{}{}", scope == Scope::variable ? "var" : scope == Scope::thread ? "kept" : "shared", local);
  }

  /// Values have the numbers that they have in the printed loop program.
  std::string value_name() const { return fmt::format("v{}", at_); }

  /// A scalar stands for every lane.
  const std::string& value(ValueId id, int lane = 0) const { return values_[id][values_[id].size() == 1 ? 0 : lane]; }

  /// Lets the current value be written out wherever it is used.
  void alias(std::invocable<int> auto&& lane) { values_[at_] = tabulate(program_.code[at_].type.lanes, lane); }

  /// Computes the current value into a variable for each lane.
  void define(std::invocable<int> auto&& lane) {
    const ir::Type type = program_.code[at_].type;
    alias([&](int l) { return part_name(value_name(), l, type.lanes); });
    const auto definition = [&](int l) { return value(at_, l) + " = " + lane(l); };
    list(fmt::format("const {} ", type.dtype), tabulate(type.lanes, definition), ",", ";");
  }

  // Text

  template <class... Arguments>
  void line(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
    text_.append(2 * depth_, ' ');
    fmt::format_to(std::back_inserter(text_), format, arguments...);
    text_ += '\n';
  }

  /// Writes the items on one line if they fit, and otherwise in aligned rows of a power of two of them.
  void list(const std::string& open, std::span<const std::string> items, const std::string& separator,
            std::string_view close) {
    std::size_t widest = 0;
    for (const std::string& item : items) widest = std::max(widest, item.size());
    const std::size_t room = line_width - std::min(line_width, 2 * depth_ + open.size());
    const std::size_t per_row = std::max<std::size_t>(1, std::bit_floor(room / (widest + 2)));
    std::string lead = open;
    for (; items.size() > per_row; items = items.subspan(per_row)) {
      line("{}{}{}", lead, fmt::format("{}", fmt::join(items.first(per_row), separator + ' ')), separator);
      lead.assign(open.size(), ' ');
    }
    line("{}{}{}", lead, fmt::format("{}", fmt::join(items, separator + ' ')), close);
  }

  const ir::Program& program_;
  /// For each value so far, an expression for each of its lanes.
  std::vector<Strings> values_;
  Words words_;
  ValueId at_ = 0;
  std::size_t depth_ = 0;
  std::string text_;
};

}  // namespace

std::string kernel_name(const ir::Program& program) {
  ir::Hasher hasher;
  hash_into(hasher, program);
  return "weft_" + to_string(hasher.finish()).substr(0, 8);
}

std::string emit(const ir::Program& program) { return Emitter(program).run(); }

}  // namespace weft::backends::cuda
