// Plans and their code, as text.
#include "jit/explain.hpp"

#include <array>

#include "jit/lower.hpp"
#include "jit/partition.hpp"

namespace weft::compiler {
namespace {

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

std::string describe(const ir::Node& node) {
  constexpr std::array kinds{"copy", "scalar",  "constant", "range",       "",       "view",   "reshape",
                             "copy", "concat",  "",         "indices",     "gather", "matmul", "scan",
                             "sort", "argsort", "scatter",  "scatter_add", "nonzero"};
  std::string_view name = kinds[static_cast<std::size_t>(node.kind)];
  if (node.kind == ir::NodeKind::apply) name = ir::info(node.op).name;
  if (node.kind == ir::NodeKind::reduce) name = to_string(node.reducer);
  return fmt::format("{} {}{}", name, node.dtype, node.shape);
}

std::string describe(const CutGraph& graph, const Task& task) {
  const Placement& placement = graph.placements[task.node];
  const std::string node = describe(graph.graph[task.node]);
  if (task.kind == Task::Kind::output) return fmt::format("result {}: {}", task.output, node);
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
  std::string how = fmt::format("for i{} < {}", loop.axis, step.kernel.extents[loop.axis]);
  append(how, axis.tile != 0, fmt::format("tiles of {}", axis.tile));
  append(how, threads > 1, fmt::format("{} threads", threads));
  append(how, axis.lanes > 1,
         fmt::format("{}{} lanes", loop.unroll > 1 ? fmt::format("{} x ", loop.unroll) : "", axis.lanes));
  append(how, axis.unrolled > axis.lanes * threads, "unrolled");

  std::string what;
  for (const ValueId id : loop.accumulates) append(what, true, to_string(step.kernel.values[id].reducer));
  append(what, !loop.keeps.empty(), "keep");
  append(what, !loop.stores.empty(), loop.streams.empty() ? "store" : "streaming store");
  return what.empty() ? how : fmt::format("{}: {}", how, what);
}

}  // namespace

std::string explain(const ir::Graph& graph, const backends::Target& target) {
  const Partition parts = partition(graph, target);
  std::string text;
  for (int number = 1; const Step& part : parts.steps) {
    const auto* step = std::get_if<KernelStep>(&part);
    if (step == nullptr) {
      const auto& [node, call, buffers] = std::get<CallStep>(part);
      text += fmt::format("{}. library call: {}", number++, describe(graph[node]));
      if (const auto* gemm = std::get_if<backends::Gemm>(&call)) {
        text +=
            fmt::format(" = A{} B{}, over {}", gemm->a.transposed ? ".T" : "", gemm->b.transposed ? ".T" : "", gemm->k);
      }
      text += '\n';
      continue;
    }
    text += fmt::format("{}. kernel\n", number++);
    for (const Task& task : step->tasks) text += fmt::format("   {}\n", describe(parts.graph, task));
    for_each_loop(step->schedule.root, [&](const Loop& loop) {
      if (loop.axis != no_axis) text += fmt::format("{:{}}{}\n", "", 1 + 2 * loop.open.size(), describe(*step, loop));
    });
  }
  return text;
}

std::string source(const ir::Graph& graph, const backends::Backend& backend, Language language) {
  std::string text;
  for (const Step& part : partition(graph, backend.target()).steps) {
    const auto* step = std::get_if<KernelStep>(&part);
    if (step == nullptr) continue;
    const ir::Program program = lower(step->kernel, step->schedule, backend.target()).program;
    text += (text.empty() ? "" : "\n") + (language == Language::ir ? to_string(program) : backend.source(program));
  }
  return text;
}

}  // namespace weft::compiler
