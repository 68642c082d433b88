// Plans and their code, as text.
#include "jit/explain.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "jit/lower.hpp"
#include "jit/traffic.hpp"

namespace weft::compiler {
namespace {

using compiler::describe;

std::string_view describe(Reason reason) {
  switch (reason) {
    case Reason::library_call: return "a library call needs it in memory";
    case Reason::random_access: return "it is read at computed positions";
    case Reason::requested: return "it is read many times";
    case Reason::index_check: return "its indices are checked before anything is overwritten";
    case Reason::pieces: return "its parts are written one by one";
    case Reason::size_limit: return "one kernel would be too large";
    case Reason::under_broadcast: return "it would be recomputed under a broadcast";
    case Reason::several_uses: return "it would be computed several times";
    case Reason::reshape: return "strides cannot express its reshape";
    case Reason::parallelism: return "there would be too few tiles to share among threads";
    case Reason::locality: return "its columns are too long for the cache";
    case Reason::overlap: return "it reads memory that a result overwrites";
  }
  return {};
}

/// A complex result is two outputs with one slot.
std::string result_name(const ir::Graph& graph, std::size_t output) {
  const auto slot_of = [](const ir::Output& each) { return each.destination.slot; };
  const ir::Destination& destination = graph.outputs[output].destination;
  const bool is_part = std::ranges::count(graph.outputs, destination.slot, slot_of) > 1;
  const std::string_view part = destination.offset == 0 ? ", real part" : ", imaginary part";
  return fmt::format("result {}{}", destination.slot - slot_of(graph.outputs.front()), is_part ? part : "");
}

std::string describe(const CutGraph& graph, const Task& task) {
  const Placement& placement = graph.placements[task.node];
  const std::string node = describe(graph.graph[task.node]);
  if (task.kind == Task::Kind::output) return fmt::format("{}: {}", result_name(graph.graph, task.output), node);
  if (task.kind == Task::Kind::piece) return fmt::format("part {} of {}", task.output, node);
  if (task.kind == Task::Kind::stored) return fmt::format("{}, stored because {}", node, describe(*placement.stored));
  return fmt::format("{} in {} chunks, because {}", node, placement.chunks, describe(*placement.split));
}

void append(std::string& list, bool applies, std::string_view item) {
  if (applies) list += fmt::format("{}{}", list.empty() ? "" : ", ", item);
}

std::string describe(const KernelStep& step, const Loop& loop) {
  const AxisSchedule& axis = step.schedule.axes[loop.axis];
  const int threads = step.schedule.threads(loop.axis);
  std::string how =
      fmt::format("for i{} {} {}", loop.axis, step.kernel.ragged.has(loop.axis) ? "in a sparse row of about" : "<",
                  step.kernel.extents[loop.axis]);
  append(how, axis.tile != 0, fmt::format("tiles of {}", axis.tile));
  append(how, threads > 1, fmt::format("{} threads", threads));
  append(how, threads > 1 && step.schedule.block.cluster > 1, fmt::format("{} blocks", step.schedule.block.cluster));
  append(how, std::ranges::count(step.schedule.shared, loop.axis, &SharedTile::across) != 0, "through shared memory");
  append(how, axis.lanes > 1,
         fmt::format("{}{} lanes", loop.unroll > 1 ? fmt::format("{} x ", loop.unroll) : "", axis.lanes));
  const auto is_row = [&](const Staged& staged) { return staged.rows.has(loop.axis); };
  append(how, std::ranges::any_of(step.schedule.staged, is_row), "transposed in blocks");
  append(how, axis.unrolled > axis.lanes * threads, "unrolled");

  std::string what;
  for (const ValueId id : loop.accumulates) append(what, true, to_string(step.kernel.values[id].reducer));
  append(what, !loop.keeps.empty(), "keep");
  append(what, !loop.stores.empty(), loop.streams.empty() ? "store" : "streaming store");
  return what.empty() ? how : fmt::format("{}: {}", how, what);
}

std::string describe(const ir::Graph& graph, const CallStep& step) {
  const auto* gemm = std::get_if<backends::Gemm>(&step.call);
  if (gemm == nullptr) return describe(graph[step.node]);
  std::string maths = fmt::format("A{} B{}", gemm->a.transposed ? ".T" : "", gemm->b.transposed ? ".T" : "");
  if (gemm->alpha.negated || (!step.numbers.empty() && step.numbers.front().slot)) maths = "alpha " + maths;
  maths += fmt::format("{}{}", gemm->c ? " + beta C" : "", gemm->bias ? " + bias" : "");
  const std::int64_t matrices = ir::size_of(gemm->batch);
  return fmt::format("matmul {}{} = {}, {}{} x {} by {} x {}", gemm->result, graph[step.node].shape,
                     gemm->relu ? "relu(" + maths + ")" : maths, matrices > 1 ? fmt::format("{} of ", matrices) : "",
                     gemm->m, gemm->k, gemm->k, gemm->n);
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// With three digits, such as `16.4 MB`.
std::string size_text(double bytes) {
  constexpr std::array units{"B", "kB", "MB", "GB", "TB", "PB", "EB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1000;
  return fmt::format("{:.3g} {}", bytes, units[unit]);
}

double total(const std::map<Slot, double>& buffers) {
  double sum = 0;
  for (const auto& [slot, bytes] : buffers) sum += bytes;
  return sum;
}

/// Names in the order of their first appearance, each with how often it appears: `multiply x 2, sum`.
std::string tally(const std::vector<std::string>& names) {
  constexpr std::size_t most = 8;
  std::vector<std::string_view> distinct;
  for (const std::string& name : names) {
    if (std::ranges::count(distinct, name) == 0) distinct.emplace_back(name);
  }
  std::string list;
  for (const std::string_view name : std::span(distinct).first(std::min(most, distinct.size()))) {
    const auto count = std::ranges::count(names, name);
    append(list, true, count == 1 ? std::string(name) : fmt::format("{} x {}", name, count));
  }
  return distinct.size() > most ? fmt::format("{} and {} more", list, distinct.size() - most) : list;
}

std::string operations_of(const Kernel& kernel) {
  std::vector<std::string> names;
  for (const KernelValue& value : kernel.values) {
    if (value.kind == KernelValue::Kind::apply) names.emplace_back(ir::info(value.op).name);
    if (value.is_reduction()) names.emplace_back(to_string(value.reducer));
  }
  return names.empty() ? "nothing" : tally(names);
}

/// Lines under a label.
std::string field(std::string_view label, const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += fmt::format("   {:<8}{}\n", std::exchange(label, ""), line);
  return text;
}

std::string describe(const CutGraph& graph, const KernelStep& step) {
  std::vector<std::string> tasks;
  for (const Task& task : step.tasks) tasks.push_back(describe(graph, task));
  std::vector<std::string> loops;
  for_each_loop(step.schedule.root, [&](const Loop& loop) {
    if (loop.axis != no_axis) loops.push_back(std::string(2 * loop.open.size() - 2, ' ') + describe(step, loop));
  });
  return field("fuses", {operations_of(step.kernel)}) + field("makes", tasks) + field("loops", loops) +
         (step.schedule.choices == Choices() ? "" : field("chosen", {to_string(step.schedule.choices)}));
}

std::string heading(const Partition& parts, std::size_t index) {
  const auto* call = std::get_if<CallStep>(&parts.steps[index]);
  if (call == nullptr) return fmt::format("{}. kernel", index + 1);
  return fmt::format("{}. library call: {}{}", index + 1, describe(parts.graph.graph, *call),
                     call->epilogue ? ", and a kernel on each tile" : "");
}

}  // namespace

std::string describe(const ir::Node& node) {
  constexpr std::array kinds{"copy",    "scalar",  "constant",       "range",   "",       "view",   "reshape", "copy",
                             "concat",  "",        "sparse product", "indices", "gather", "matmul", "scan",    "sort",
                             "argsort", "scatter", "scatter_add",    "nonzero"};
  std::string_view name = kinds[static_cast<std::size_t>(node.kind)];
  if (node.kind == ir::NodeKind::apply) name = ir::info(node.op).name;
  if (node.kind == ir::NodeKind::reduce) name = to_string(node.reducer);
  return fmt::format("{} {}{}", name, node.dtype, node.shape);
}

std::string explain(const ir::Graph& graph, std::span<const ir::Bits> slots, const backends::Target& target,
                    const Forced* forced) {
  Partition parts = partition(graph, target);
  apply_choices(parts, forced);
  // What is in each buffer: an input, or the work of a step.
  std::map<Slot, std::string> contents;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].kind != ir::NodeKind::input) continue;
    contents.try_emplace(static_cast<Slot>(graph[id].immediate), fmt::format("{}{}", graph[id].dtype, graph[id].shape));
  }

  std::string steps;
  std::size_t kernels = 0;
  double moved = 0;
  double temporary = 0;
  for (std::size_t index = 0; const auto& [reads, writes] : traffic_of(parts, slots)) {
    std::vector<std::string> sources;
    for (const auto& [slot, bytes] : reads) sources.push_back(contents[slot]);
    for (const auto& [slot, bytes] : writes) {
      contents[slot] = fmt::format("step {}", index + 1);
      if (slot >= graph.slots) temporary += bytes;
    }
    moved += total(reads) + total(writes);
    const std::string read = reads.empty() ? "nothing" : size_text(total(reads)) + " of " + tally(sources);
    steps += '\n' + heading(parts, index) + '\n';
    steps += field("moves", {fmt::format("reads {}; writes {}", read, size_text(total(writes)))});
    if (const KernelStep* step = kernel_of(parts.steps[index++])) {
      steps += describe(parts.graph, *step);
      ++kernels;
    }
  }

  const std::size_t calls =
      std::ranges::count_if(parts.steps, [](const Step& step) { return std::holds_alternative<CallStep>(step); });
  return fmt::format("{}{} on the {}: {} moved, {}\n{}", counted(kernels, "kernel"),
                     calls == 0 ? "" : " and " + counted(calls, "library call"),
                     target.kind == Device::Kind::cpu ? "CPU" : "GPU", size_text(moved),
                     temporary == 0 ? "no temporaries" : size_text(temporary) + " of temporaries", steps);
}

std::string source(const ir::Graph& graph, const backends::Writer& writer, const Forced* forced) {
  Partition parts = partition(graph, writer.target);
  apply_choices(parts, forced);
  std::string text;
  for (std::size_t index = 0; index < parts.steps.size(); ++index) {
    const KernelStep* step = kernel_of(parts.steps[index]);
    if (parts.steps.size() > 1 || std::holds_alternative<CallStep>(parts.steps[index])) {
      text += fmt::format("{}{} {}\n", index == 0 ? "" : "\n", writer.comment, heading(parts, index));
    }
    if (step != nullptr) text += writer.write(lower(step->kernel, step->schedule, writer.target).program);
  }
  return text;
}

}  // namespace weft::compiler
