// Builds a loop nest from the outside in. It recurses over axes, of which there are few, and never over values.
#include "jit/nest.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <tuple>

namespace weft::compiler {
namespace {

/// What a loop is there for.
struct Sink {
  enum class Kind : std::uint8_t { reduction, keep, store };

  Kind kind;
  /// A value, or for a store its index.
  ValueId id;
  /// The axes that are open where it happens.
  AxisSet axes;
};

struct Sweep {
  int stage;
  Axis axis;
  std::vector<Sink> sinks;
  bool has_stores = false;
};

/// An axis goes outside the others if more reductions and stores depend on it, so that none of them sits in a loop
/// that it has no use for. Otherwise larger strides go outside, unless they are sunk.
std::vector<Axis> outermost_first(const Kernel& kernel, AxisSet sunk) {
  std::array<int, max_axes> dependents{};
  for (const KernelValue& value : kernel.values) {
    for (const Axis axis : value.is_reduction() ? value.axes : AxisSet()) ++dependents[axis];
  }
  for (const Store& store : kernel.stores) {
    for (const Axis axis : store.axes) ++dependents[axis];
  }

  std::array<std::int64_t, max_axes> stride{};
  std::array<double, max_axes> largest{};
  kernel.for_each_access([&](const Access& access) {
    const AxisSet axes = access.at.axes();
    for (const Axis axis : axes) {
      if (kernel.points(axes) <= largest[axis]) continue;
      largest[axis] = kernel.points(axes);
      stride[axis] = std::abs(access.at.steps[axis]);
    }
  });

  std::vector<Axis> order(kernel.extents.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](Axis axis) { return std::tuple(dependents[axis], !sunk.has(axis), stride[axis]); });
  return order;
}

class Nester {
 public:
  Nester(const Kernel& kernel, const KeepPolicy& keep, AxisSet sunk)
      : kernel_(kernel), keep_(keep), order_(outermost_first(kernel, sunk)) {}

  std::variant<Loop, Cuts> run() && {
    std::vector<Sink> stores;
    for (const Store& store : kernel_.stores) {
      stores.push_back({Sink::Kind::store, static_cast<ValueId>(stores.size()), store.axes});
    }
    Loop root;
    fill(root, stores, ValueSet(kernel_.values.size()));
    if (stores_diverge_ || !cuts_.empty()) return std::move(cuts_);
    return root;
  }

 private:
  const KernelValue& value(ValueId id) const { return kernel_.values[id]; }

  std::span<const ValueId> inputs_of(const Sink& sink) const {
    if (sink.kind == Sink::Kind::reduction) return value(sink.id).operands();
    return {sink.kind == Sink::Kind::keep ? &sink.id : &kernel_.stores[sink.id].value, 1};
  }

  /// All that `sinks` depend on, short of the values for which `is_given` holds.
  ValueSet cone(std::span<const Sink> sinks, auto&& is_given) const {
    ValueSet needed(kernel_.values.size());
    for (const Sink& sink : sinks) {
      for (const ValueId input : inputs_of(sink)) needed[input] = true;
    }
    for (ValueId id = kernel_.size(); id-- > 0;) {
      if (needed[id] && is_given(id)) needed[id] = false;
      for (const ValueId operand : needed[id] ? value(id).operands() : std::span<const ValueId>())
        needed[operand] = true;
    }
    return needed;
  }

  void fill(Loop& loop, std::span<const Sink> sinks, ValueSet available) {
    const ValueSet needed = cone(sinks, [&](ValueId id) { return bool(available[id]); });
    for (ValueId id = 0; id < kernel_.size(); ++id) {
      if (!needed[id] || !value(id).axes.within(loop.open)) continue;
      available[id] = true;
      if (!value(id).is_reduction()) loop.computes.push_back(id);
      if (value(id).is_reduction() && value(id).axes != loop.open) {
        cuts_.push_back({value(id).origin, Reason::under_broadcast});
      }
    }
    if (!cuts_.empty()) return;

    for (const Sink& sink : sinks) {
      if (sink.axes != loop.open) continue;
      if (sink.kind == Sink::Kind::reduction) loop.accumulates.push_back(sink.id);
      if (sink.kind == Sink::Kind::keep) loop.keeps.push_back(sink.id);
      if (sink.kind == Sink::Kind::store) loop.stores.push_back(sink.id);
    }

    std::vector<Sweep> sweeps = plan_sweeps(loop.open, sinks, needed);
    if (keep_) add_keeps(sweeps, loop.open, available);
    for (const Sweep& sweep : sweeps) {
      Loop& inner = loop.inner.emplace_back(Loop{.axis = sweep.axis, .open = loop.open | AxisSet::of(sweep.axis)});
      for (const Sink& sink : sweep.sinks) {
        if (sink.kind == Sink::Kind::reduction && value(sink.id).axes == loop.open) inner.spans.push_back(sink.id);
      }
      fill(inner, sweep.sinks, available);
      for (const ValueId kept : inner.keeps) available[kept] = true;
    }
  }

  /// The reductions at this level run as early as their inputs allow, and what the outer levels want runs last. Those
  /// that are due together over the same axis share a sweep.
  std::vector<Sweep> plan_sweeps(AxisSet open, std::span<const Sink> sinks, const ValueSet& needed) {
    std::vector<Sweep> sweeps;
    const auto add = [&](const Sink& sink, int stage) {
      const Axis axis = *std::ranges::find_if(order_, [&](Axis each) { return (sink.axes - open).has(each); });
      auto sweep = std::ranges::find_if(sweeps, [&](const Sweep& s) { return s.stage == stage && s.axis == axis; });
      if (sweep == sweeps.end()) sweep = sweeps.insert(sweep, {stage, axis, {}});
      sweep->sinks.push_back(sink);
      sweep->has_stores |= sink.kind == Sink::Kind::store;
    };

    std::vector<int> ready(kernel_.values.size());
    const auto ready_at = [&](std::span<const ValueId> inputs) {
      int stage = 0;
      for (const ValueId input : inputs) stage = std::max(stage, ready[input]);
      return stage;
    };
    int last_stage = 0;
    for (ValueId id = 0; id < kernel_.size(); ++id) {
      if (!needed[id]) continue;
      ready[id] = ready_at(value(id).operands());
      if (!value(id).is_reduction() || value(id).axes != open) continue;
      last_stage = std::max(last_stage, ready[id]);
      add({Sink::Kind::reduction, id, open | value(id).bound}, ready[id]++);
    }
    for (const Sink& sink : sinks) {
      if (sink.axes != open) last_stage = std::max(last_stage, ready_at(inputs_of(sink)));
    }
    for (const Sink& sink : sinks) {
      if (sink.axes != open) add(sink, last_stage);
    }

    std::ranges::stable_sort(sweeps, {}, [](const Sweep& sweep) { return std::pair(sweep.stage, sweep.has_stores); });
    stores_diverge_ |= std::ranges::count(sweeps, true, &Sweep::has_stores) > 1;
    return sweeps;
  }

  /// A value that adds one axis to the open ones is computed again by each sweep of that axis, and at each step of a
  /// loop over another. The first such sweep can keep it, or else a sweep that is added for the purpose.
  void add_keeps(std::vector<Sweep>& sweeps, AxisSet open, ValueSet available) const {
    std::vector<ValueSet> computed;
    for (std::size_t at = 0; at < sweeps.size(); ++at) {
      std::vector<std::pair<std::size_t, Sink>> keeps;
      const ValueSet needed = cone(sweeps[at].sinks, [&](ValueId id) {
        const AxisSet extra = value(id).axes - open;
        if (available[id] || extra.size() != 1) return bool(available[id]);
        const Axis axis = *extra.begin();
        std::size_t source = 0;
        while (source < at && (sweeps[source].axis != axis || !computed[source][id])) ++source;
        if ((source == at && sweeps[at].axis == axis) || !keep_(id, axis, open)) return false;
        keeps.push_back({source, {Sink::Kind::keep, id, open | extra}});
        return true;
      });

      const std::size_t consumer = at;
      for (const auto& [source, sink] : keeps) {
        available[sink.id] = true;
        if (source < consumer) {
          sweeps[source].sinks.push_back(sink);
          continue;
        }
        const Axis axis = *(sink.axes - open).begin();
        if (at == consumer || sweeps[at - 1].axis != axis) {
          sweeps.insert(sweeps.begin() + static_cast<std::ptrdiff_t>(at++), {0, axis, {}});
          computed.emplace_back(kernel_.values.size());
        }
        sweeps[at - 1].sinks.push_back(sink);
      }
      computed.push_back(needed);
    }
  }

  const Kernel& kernel_;
  const KeepPolicy& keep_;
  std::vector<Axis> order_;
  Cuts cuts_;
  bool stores_diverge_ = false;
};

}  // namespace

std::variant<Loop, Cuts> nest(const Kernel& kernel, const KeepPolicy& keep, AxisSet sunk) {
  return Nester(kernel, keep, sunk).run();
}

}  // namespace weft::compiler
