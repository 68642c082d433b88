// Partitioning starts with everything fused, and cuts until every task has a good kernel. Then it merges the kernels
// that can run together, and makes sure that none reads what another has overwritten.
#include "jit/partition.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "jit/calls.hpp"
#include "jit/fuse.hpp"
#include "jit/heuristics.hpp"
#include "jit/locate.hpp"
#include "jit/review.hpp"

namespace weft::compiler {
namespace {

struct Job {
  Step step;
  std::vector<Task> needs;
  /// Jobs of one stage do not depend on each other.
  int stage = 0;
};

class Partitioner {
 public:
  Partitioner(const ir::Graph& graph, const backends::Target& target)
      : graph_(graph),
        target_(target),
        cut_{graph, std::vector<Placement>(graph.size()), heuristics::modest_buffer},
        users_(graph.size()) {
    const auto make_room_for = [&](const Shape& shape) {
      cut_.largest_buffer = std::max(cut_.largest_buffer, ir::size_of(shape));
    };
    for (const ir::Output& output : graph.outputs) make_room_for(output.destination.shape);
    for (NodeId id = 0; id < graph.size(); ++id) {
      for (const NodeId operand : graph[id].operands()) users_[operand].push_back(id);
      if (graph[id].kind == ir::NodeKind::input) make_room_for(graph[id].shape);
      may_fault_ |= graph[id].kind == ir::NodeKind::checked;
    }
    make_required_cuts();
  }

  Partition run() && {
    while (true) {
      std::optional<std::map<Task, Job>> alone = plan_each_task();
      if (!alone) continue;
      std::vector<Job> jobs = merge(in_stages(std::move(*alone)));
      Cuts cuts = repeated_reductions(jobs);
      if (cuts.empty()) cuts = repeated_chains(jobs);
      if (cuts.empty()) cuts = overwritten_inputs(jobs);
      if (apply_all(cuts)) continue;

      Partition result{std::move(cut_), {}};
      for (Job& job : jobs) result.steps.push_back(std::move(job.step));
      return result;
    }
  }

 private:
  /// Whether it is written only once everything else has been computed.
  bool goes_last(const ir::Destination& destination) const {
    return destination.contested || !destination.aliases.empty() || (destination.existing && may_fault_);
  }

  void make_required_cuts() {
    const bool overwrites =
        std::ranges::any_of(graph_.outputs, [](const ir::Output& output) { return output.destination.existing; });
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const ir::Node& node = graph_[id];
      if (ir::is_library_call(node.kind)) apply({id, Reason::library_call});
      if (node.kind == ir::NodeKind::checked && overwrites) apply({id, Reason::index_check});
      if (node.kind == ir::NodeKind::join && !is_inner_join(graph_, users_, id)) {
        const bool is_result = target_.kind == Device::Kind::cpu && home_for(id);
        if (is_result || pieces_of(graph_, users_, id).size() > heuristics::max_fused_parts)
          apply({id, Reason::pieces});
      }
      if (node.kind != ir::NodeKind::in_memory) continue;
      const std::variant<Located, NodeId> found = locate(cut_, node.operand_ids[0], identity_index(node.shape));
      if (const auto* unstored = std::get_if<NodeId>(&found)) apply({*unstored, Reason::requested});
    }
  }

  /// Whether it changed anything.
  bool apply(const Cut& cut) {
    Placement& placement = cut_.placements[cut.node];
    if (cut.chunks != 0 ? placement.split : placement.stored) return false;
    if (cut.chunks != 0) {
      placement.split = cut.reason;
      placement.chunks = cut.chunks;
      return true;
    }
    placement.stored = cut.reason;
    placement.home = home_for(cut.node);
    if (graph_[cut.node].kind == ir::NodeKind::join) placement.pieces = pieces_of(graph_, users_, cut.node);
    return true;
  }

  NodeId before_reshapes(NodeId id) const {
    while (graph_[id].kind == ir::NodeKind::reshape) id = graph_[id].operand_ids[0];
    return id;
  }

  /// An output that can be a node's buffer, and so save a copy.
  std::optional<std::size_t> home_for(NodeId id) const {
    for (std::size_t i = 0; i < graph_.outputs.size(); ++i) {
      const auto& [node, to] = graph_.outputs[i];
      if (before_reshapes(node) == id && !goes_last(to) && to.offset == 0 && to.shape == graph_[node].shape &&
          ir::is_row_major(to.shape, to.strides))
        return i;
    }
    return {};
  }

  bool apply_all(const Cuts& cuts) {
    const auto applied = std::ranges::count_if(cuts, [&](const Cut& cut) { return apply(cut); });
    ensure(cuts.empty() || applied > 0, "each round of cuts makes progress");
    return applied > 0;
  }

  /// Storing a sum rather than the mean made from it would leave the division to every element of the consumer. So a
  /// cut moves down through the lone users that only involve scalars, as far as it can short of the task's own node.
  Cut sink_cut(Cut cut, const Task& task) const {
    if (cut.chunks != 0 || graph_[cut.node].kind != ir::NodeKind::reduce) return cut;
    while (users_[cut.node].size() == 1) {
      const NodeId next = users_[cut.node].front();
      const auto is_scalar_or_cut = [&](NodeId id) {
        return id == cut.node || graph_[id].kind == ir::NodeKind::scalar;
      };
      if (next == cut_.subject_of(task) || graph_[next].kind != ir::NodeKind::apply ||
          !std::ranges::all_of(graph_[next].operands(), is_scalar_or_cut)) {
        break;
      }
      cut.node = next;
    }
    return cut;
  }

  std::variant<Job, Cuts> plan(std::vector<Task> tasks) const {
    if (tasks.front().kind == Task::Kind::stored && ir::is_library_call(graph_[tasks.front().node].kind)) {
      auto routed = route_call(cut_, tasks.front().node, target_);
      if (auto* cuts = std::get_if<Cuts>(&routed)) return std::move(*cuts);
      return Job{std::get<Routed>(routed).step, std::get<Routed>(routed).needs};
    }
    auto fused = fuse(cut_, tasks);
    if (auto* cuts = std::get_if<Cuts>(&fused)) return std::move(*cuts);
    auto& [kernel, needs] = std::get<Fused>(fused);
    kernel.in_place = std::ranges::any_of(tasks, [&](const Task& task) {
      return std::ranges::any_of(kernel.loads, [&](const Access& load) { return alias_of(task, load) != nullptr; });
    });
    auto scheduled = schedule(kernel, target_);
    if (auto* cuts = std::get_if<Cuts>(&scheduled)) return std::move(*cuts);
    auto& chosen = std::get<Schedule>(scheduled);
    Cuts cuts = review(cut_, kernel, chosen, target_);
    if (!cuts.empty() || (kernel.chunks != 0 && chosen.split == no_axis)) return cuts;
    return Job{KernelStep{std::move(tasks), std::move(kernel), std::move(chosen)}, std::move(needs)};
  }

  /// Works back from the outputs, giving each task a job of its own. A cut can change the jobs made before it, so there
  /// is a result only from a round in which none did.
  std::optional<std::map<Task, Job>> plan_each_task() {
    std::set<Task, std::greater<>> waiting;
    for (std::size_t i = 0; i < graph_.outputs.size(); ++i) {
      const auto& [node, to] = graph_.outputs[i];
      if (ir::size_of(to.shape) == 0) continue;
      std::vector<Task> tasks;
      if (cut_.placements[before_reshapes(node)].home == i) cut_.add_writers(before_reshapes(node), tasks);
      if (tasks.empty()) tasks.push_back({node, Task::Kind::output, i});
      waiting.insert(tasks.begin(), tasks.end());
    }

    std::map<Task, Job> jobs;
    bool is_settled = true;
    while (!waiting.empty()) {
      const Task task = *waiting.begin();
      std::variant<Job, Cuts> outcome = plan({task});
      if (auto* cuts = std::get_if<Cuts>(&outcome)) {
        for (Cut& cut : *cuts) cut = sink_cut(cut, task);
        ensure(apply_all(*cuts), "a task alone has a kernel or needs a cut");
        is_settled = false;
        continue;
      }
      waiting.erase(waiting.begin());
      const Job& job = jobs.emplace(task, std::get<Job>(std::move(outcome))).first->second;
      waiting.insert(job.needs.begin(), job.needs.end());
    }
    return is_settled ? std::optional(std::move(jobs)) : std::nullopt;
  }

  /// Each job runs as early as it can, except that those which overwrite something wait until the end.
  std::vector<Job> in_stages(std::map<Task, Job> jobs) const {
    int last = 0;
    for (auto& [task, job] : jobs) {
      for (const Task& need : job.needs) job.stage = std::max(job.stage, jobs.at(need).stage + 1);
      last = std::max(last, job.stage + (task.kind == Task::Kind::output ? 0 : 1));
    }
    std::vector<Job> ordered;
    for (auto& [task, job] : jobs) {
      if (task.kind == Task::Kind::output) {
        const ir::Destination& to = graph_.outputs[task.output].destination;
        if (goes_last(to)) job.stage = last + (to.contested ? 1 + static_cast<int>(task.output) : 0);
      }
      ordered.push_back(std::move(job));
    }
    std::ranges::stable_sort(ordered, {}, [&](const Job& job) { return std::pair(job.stage, overwrites(job)); });
    return ordered;
  }

  bool overwrites(const Job& job) const {
    const auto* step = std::get_if<KernelStep>(&job.step);
    return step != nullptr && step->tasks.front().kind == Task::Kind::output &&
           goes_last(graph_.outputs[step->tasks.front().output].destination);
  }

  double duration(const Schedule& schedule) const {
    const heuristics::Parallelism wanted = heuristics::parallelism(target_.kind);
    const double tiles = std::min<double>(schedule.independent_tiles, wanted.wanted_tiles);
    return std::max(schedule.cost / tiles, std::min(schedule.cost, wanted.min_chunk_cost)) + heuristics::launch_cost;
  }

  bool try_merge(Job& into, const Job& job) const {
    const auto* a = std::get_if<KernelStep>(&into.step);
    const auto* b = std::get_if<KernelStep>(&job.step);
    if (a == nullptr || b == nullptr || into.stage != job.stage) return false;
    if (a->tasks.front().kind == Task::Kind::piece || b->tasks.front().kind == Task::Kind::piece) return false;
    std::vector<Task> tasks = a->tasks;
    tasks.push_back(b->tasks.front());
    std::variant<Job, Cuts> merged = plan(std::move(tasks));
    auto* both = std::get_if<Job>(&merged);
    if (both == nullptr) return false;
    const Schedule& together = std::get<KernelStep>(both->step).schedule;
    if (duration(together) > duration(a->schedule) + duration(b->schedule) ||
        together.cost > a->schedule.cost + b->schedule.cost + heuristics::launch_cost) {
      return false;
    }
    both->stage = into.stage;
    into = std::move(*both);
    return true;
  }

  std::vector<Job> merge(std::vector<Job> jobs) const {
    std::vector<Job> merged;
    for (Job& job : jobs) {
      auto latest = merged | std::views::reverse | std::views::take(heuristics::merge_candidates);
      if (std::ranges::none_of(latest, [&](Job& earlier) { return try_merge(earlier, job); })) {
        merged.push_back(std::move(job));
      }
    }
    return merged;
  }

  /// A reduction that two kernels compute is stored if it does much more than read its input, and its result is small.
  Cuts repeated_reductions(const std::vector<Job>& jobs) const {
    std::set<NodeId> seen;
    Cuts last;
    for (const Job& job : jobs) {
      const auto* step = std::get_if<KernelStep>(&job.step);
      if (step == nullptr) continue;
      std::set<NodeId> here;
      for (const KernelValue& value : step->kernel.values) {
        if (value.is_reduction() && value.phase == KernelValue::Phase::whole) here.insert(value.origin);
      }
      for (const NodeId id : here) {
        const ir::Node& node = graph_[id];
        if (!seen.insert(id).second && ir::size_of(node.shape) <= cut_.largest_buffer &&
            ir::size_of(graph_[node.operand_ids[0]].shape) / 2 > cut_.largest_buffer &&
            (last.empty() || last.front().node < id)) {
          last = {{id, Reason::several_uses}};
        }
      }
    }
    return last;
  }

  /// In an unrolled loop, each reduction would start again from the inputs. So a chain that many kernels compute is
  /// stored wherever it has grown costly, which also makes those kernels alike.
  Cuts repeated_chains(const std::vector<Job>& jobs) const {
    std::vector<int> kernels(graph_.size());
    for (const Job& job : jobs) {
      const auto* step = std::get_if<KernelStep>(&job.step);
      if (step == nullptr) continue;
      std::set<NodeId> here;
      for (const KernelValue& value : step->kernel.values) here.insert(value.origin);
      for (const NodeId id : here) ++kernels[id];
    }
    Cuts cuts;
    std::vector<double> cost(graph_.size());
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const ir::Node& node = graph_[id];
      if (cut_.placements[id].stored || node.kind == ir::NodeKind::reduce) continue;
      for (const NodeId operand : node.operands()) cost[id] = std::max(cost[id], cost[operand]);
      if (node.kind != ir::NodeKind::apply) continue;
      cost[id] += ir::info(node.op).cost;
      if (kernels[id] < heuristics::many_kernels || cost[id] < heuristics::costly_chain ||
          ir::size_of(node.shape) > cut_.largest_buffer)
        continue;
      cuts.push_back({id, Reason::several_uses});
      cost[id] = 0;
    }
    return cuts;
  }

  const ir::Alias* alias_of(const Task& task, const Access& load) const {
    if (task.kind != Task::Kind::output) return nullptr;
    const std::vector<ir::Alias>& aliases = graph_.outputs[task.output].destination.aliases;
    const auto found = std::ranges::find(aliases, load.buffer, &ir::Alias::input);
    return found == aliases.end() ? nullptr : &*found;
  }

  /// A kernel may overwrite the very element that it has just read, and nothing else that it or a later one reads. The
  /// results of a reader that would suffer are computed into temporary buffers first.
  Cuts overwritten_inputs(const std::vector<Job>& jobs) const {
    Cuts cuts;
    std::vector<Task> writers;
    for (const Job& job : jobs) {
      const auto* step = std::get_if<KernelStep>(&job.step);
      if (step == nullptr) continue;
      const auto is_spoilt = [&](const Access& load) {
        const auto spoils = [&](const Task& task) { return alias_of(task, load) != nullptr; };
        const auto spoils_here = [&](const Task& task) {
          if (!spoils(task)) return false;
          const ir::Destination& destination = graph_.outputs[task.output].destination;
          return !alias_of(task, load)->same_address || load.gather_extent != 0 ||
                 std::ranges::none_of(step->kernel.stores, [&](Store store) {
                   store.to.at.offset -= destination.offset;
                   return store.to.buffer == destination.slot && store.to.at == load.at &&
                          size_of(store.to.dtype) == size_of(load.dtype);
                 });
        };
        return std::ranges::any_of(writers, spoils) || std::ranges::any_of(step->tasks, spoils_here);
      };
      if (std::ranges::any_of(step->kernel.loads, is_spoilt)) {
        for (const Task& task : step->tasks) cuts.push_back({task.node, Reason::overlap});
      }
      std::ranges::copy_if(step->tasks, std::back_inserter(writers), [&](const Task& task) {
        return task.kind == Task::Kind::output && goes_last(graph_.outputs[task.output].destination);
      });
    }
    return cuts;
  }

  const ir::Graph& graph_;
  const backends::Target& target_;
  CutGraph cut_;
  Users users_;
  bool may_fault_ = false;
};

}  // namespace

Partition partition(const ir::Graph& graph, const backends::Target& target) { return Partitioner(graph, target).run(); }

}  // namespace weft::compiler
