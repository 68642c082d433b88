// Partitioning starts with everything fused, and cuts until every task has a good kernel. Then it merges the kernels
// that can run together, and makes sure that none reads what another has overwritten.
#include "jit/partition.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "jit/calls.hpp"
#include "jit/epilogues.hpp"
#include "jit/fuse.hpp"
#include "jit/heuristics.hpp"
#include "jit/review.hpp"
#include "jit/review_plan.hpp"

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
  Partitioner(const ir::Graph& graph, const backends::Target& target, Folding folding)
      : graph_(graph), target_(target), cut_(graph, target, folding) {}

  Partition run() && {
    while (true) {
      std::optional<std::map<Task, Job>> alone = plan_each_task();
      if (!alone) continue;
      std::vector<Job> jobs = merge(in_stages(std::move(*alone)));
      std::vector<const KernelStep*> kernels;
      for (const Job& job : jobs) {
        if (const auto* step = std::get_if<KernelStep>(&job.step)) kernels.push_back(step);
      }
      if (apply_all(review_plan(cut_, kernels))) continue;

      Partition result{std::move(cut_), {}};
      for (Job& job : jobs) result.steps.push_back(std::move(job.step));
      if (target_.kind == Device::Kind::cpu) attach_epilogues(result);
      return result;
    }
  }

 private:
  bool apply_all(const Cuts& cuts) {
    const auto applied = std::ranges::count_if(cuts, [&](const Cut& cut) { return cut_.apply(cut); });
    ensure(cuts.empty() || applied > 0, "each round of cuts makes progress");
    return applied > 0;
  }

  /// Storing a sum rather than the mean made from it would leave the division to every element of the consumer. So a
  /// cut moves down through the lone users that only involve scalars, as far as it can short of the task's own node.
  Cut sink_cut(Cut cut, const Task& task) const {
    if (cut.chunks != 0 || !ir::is_reduction(graph_[cut.node].kind)) return cut;
    while (cut_.users[cut.node].size() == 1) {
      const NodeId next = cut_.users[cut.node].front();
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
    const NodeId first = tasks.front().node;
    const std::optional<Fold>& fold = cut_.placements[first].fold;
    if (tasks.front().kind == Task::Kind::stored && (fold || ir::is_library_call(graph_[first].kind))) {
      auto routed = fold ? route_product(cut_, *fold) : route_routine(cut_, first);
      if (auto* cuts = std::get_if<Cuts>(&routed)) return std::move(*cuts);
      return Job{std::get<Routed>(routed).step, std::get<Routed>(routed).needs};
    }
    auto fused = fuse(cut_, tasks);
    if (auto* cuts = std::get_if<Cuts>(&fused)) return std::move(*cuts);
    auto& [kernel, needs] = std::get<Fused>(fused);
    kernel.in_place = std::ranges::any_of(tasks, [&](const Task& task) {
      return std::ranges::any_of(kernel.loads,
                                 [&](const Access& load) { return cut_.alias_of(task, load) != nullptr; });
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
      if (cut_.placements[cut_.before_reshapes(node)].home == i) cut_.add_writers(cut_.before_reshapes(node), tasks);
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
        if (cut_.goes_last(to)) job.stage = last + (to.contested ? 1 + static_cast<int>(task.output) : 0);
      }
      ordered.push_back(std::move(job));
    }
    std::ranges::stable_sort(ordered, {}, [&](const Job& job) { return std::pair(job.stage, overwrites(job)); });
    return ordered;
  }

  bool overwrites(const Job& job) const {
    const auto* step = std::get_if<KernelStep>(&job.step);
    return step != nullptr && step->tasks.front().kind == Task::Kind::output &&
           cut_.goes_last(graph_.outputs[step->tasks.front().output].destination);
  }

  double duration(const Schedule& schedule) const {
    const heuristics::Parallelism wanted = heuristics::parallelism(target_.kind);
    const double tiles = std::min<double>(schedule.independent_tiles, wanted.wanted_tiles);
    return std::max(schedule.cost / tiles, std::min(schedule.cost, wanted.min_chunk_cost)) + heuristics::launch_cost;
  }

  bool try_merge(Job& into, const Job& job) const {
    const auto* a = std::get_if<KernelStep>(&into.step);
    const auto* b = std::get_if<KernelStep>(&job.step);
    if (a == nullptr || b == nullptr || into.stage != job.stage || a->tasks.size() >= heuristics::max_merged_tasks)
      return false;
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

  const ir::Graph& graph_;
  const backends::Target& target_;
  CutGraph cut_;
};

}  // namespace

Partition partition(const ir::Graph& graph, const backends::Target& target, Folding folding) {
  return Partitioner(graph, target, folding).run();
}

}  // namespace weft::compiler
