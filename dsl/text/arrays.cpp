// When pending arrays are evaluated.
#include "dsl/text/arrays.hpp"

#include <weft/eval.hpp>
#include <weft/functions.hpp>
#include <weft/views.hpp>

#include "dsl/derivative.hpp"
#include "dsl/overlap.hpp"
#include "dsl/text/snapshot.hpp"
#include "dsl/text/term_walk.hpp"
#include "ir/dtype.hpp"

namespace weft::text {
namespace {

/// Results of one evaluation. A long list of like results then needs one plan, and no huge kernel.
constexpr std::size_t max_batch = 16;
/// Gradients and what is made of them share a backward pass, which each evaluation would run again.
constexpr std::size_t max_batch_of_gradients = 1024;
/// A loop is evaluated in stretches of about this many operations, which share their kernels.
constexpr std::int64_t operations_per_stretch = 128;
/// Elements in an array that costs less to store than to keep track of.
constexpr std::int64_t small_size = 4096;
/// Elements in an array that may be stored, even if every input is smaller.
constexpr std::int64_t modest_size = 1 << 20;

bool is_gather(const detail::Term& term) { return term.kind == ir::NodeKind::gather; }

bool is_sum_of_reals(const detail::Term& term) {
  const bool rounds = term.reducer != ir::Reducer::max && term.reducer != ir::Reducer::min;
  return (ir::is_reduction(term.kind) || term.kind == ir::NodeKind::matmul) && rounds && ir::is_real(term.dtype);
}

}  // namespace

bool are_same_view(const Tensor& a, const Tensor& b) {
  const detail::Array& x = detail::array_of(a);
  const detail::Array& y = detail::array_of(b);
  return x.data == y.data && x.dtype == y.dtype && x.device == y.device && x.shape == y.shape && x.strides == y.strides;
}

void Array::drop_base() {
  if (base() != nullptr) --base()->views_;
  base_ = {};
  view_ = {};
}

void Array::add_to(Snapshot& snapshot) {
  if (tensor_) snapshot.keep_elements(*tensor_);
}

void Array::become(Tensor tensor) {
  tensor_ = std::move(tensor);
  formula_ = Expr();
  drop_base();
  leave();
}

Value Arrays::add(Expr formula, Array::Kind kind) {
  Value value = Value::make<Array>(std::move(formula), kind);
  value.as<Array>()->join_before(pending_);
  note(*value.as<Array>());
  return value;
}

Value Arrays::add_view(Array& base, Expr formula, std::function<Tensor(const Tensor&)> take) {
  Value value = add(std::move(formula), Array::Kind::array);
  value.as<Array>()->base_ = Value(base);
  value.as<Array>()->view_ = std::move(take);
  ++base.views_;
  return value;
}

void Arrays::note(Array& array) {
  array.lap_ = lap_;
  array.call_ = call_;
  ++operations_;
  if (tracer) tracer(array.formula_);
}

Expr Arrays::formula(Array& array) {
  store_if_returned(array);
  if (array.tensor_) return *array.tensor_;
  if (array.lap_ != lap_) carried_size_ = std::max(carried_size_, array.size());
  return array.formula_;
}

// Nobody can tell a view from a copy once it alone holds its base, so the base need never be stored.
void Arrays::free_lone_views() {
  for (Link* link = pending_.next(); link != &pending_; link = link->next()) {
    auto& array = static_cast<Array&>(*link);
    const Array* base = array.base();
    if (base && !base->is_shared() && base->base() == nullptr && array.size() <= base->size()) array.drop_base();
  }
}

/// The pending arrays that are not views.
Arrays::Batch Arrays::roots(const auto& is_wanted) {
  free_lone_views();
  Batch found;
  for (Link* link = pending_.next(); link != &pending_; link = link->next()) {
    auto& array = static_cast<Array&>(*link);
    if (array.base() == nullptr && is_wanted(array)) found.push_back(&array);
  }
  return found;
}

void Arrays::settle_views() {
  for (Link* link = pending_.next(); link != &pending_;) {
    auto& array = static_cast<Array&>(*std::exchange(link, link->next()));
    if (array.base() != nullptr && array.base()->tensor_) array.become(array.view_(*array.base()->tensor_));
  }
}

void Arrays::store(const Batch& arrays) {
  // Views are settled after a failure too, since a write to their base would otherwise pass them by.
  try {
    std::vector<Expr> formulas;
    for (std::size_t first = 0; first < arrays.size(); first += formulas.size()) {
      formulas.clear();
      for (const Array* array : std::span(arrays).subspan(first)) {
        const std::size_t most = detail::may_vary(array->formula_) ? max_batch_of_gradients : max_batch;
        if (formulas.size() >= most || array->device() != arrays[first]->device()) break;
        formulas.push_back(array->formula_);
      }
      if (watcher) watcher(formulas);
      std::vector<Tensor> results = eval(formulas);
      for (std::size_t i = 0; i < formulas.size(); ++i) arrays[first + i]->become(std::move(results[i]));
    }
  } catch (...) {
    settle_views();
    throw;
  }
  settle_views();
}

void Arrays::store_if_returned(Array& array) {
  if (!array.is_pending() || !is_returned(array) || tracer || is_under_grad) return;
  store(roots([&](const Array& each) { return is_returned(each); }));
  tensor(array);
}

/// Adds the pending arrays that share a sum of reals with `batch` or `formulas`. Another kernel would compute that sum
/// again, and could round it differently: `d == least` might then hold nowhere. One that outsizes every input, such as
/// all the distances between two sets of points, is still left out.
void Arrays::add_sharers(Batch& batch, std::vector<Expr> formulas) {
  const std::unordered_set<const Array*> known(batch.begin(), batch.end());
  const Batch others = roots([&](const Array& each) { return !known.contains(&each); });
  if (others.empty()) return;
  for (const Array* each : batch) formulas.push_back(each->formula_);

  std::unordered_set<const detail::Term*> sums;
  std::int64_t largest = modest_size;
  TermWalk walk;
  for (const Expr& formula : formulas) {
    walk.any_of(formula, [&](const detail::Term& term) {
      if (term.kind == ir::NodeKind::input) largest = std::max(largest, ir::size_of(term.shape));
      if (is_sum_of_reals(term)) sums.insert(&term);
      return false;
    });
  }
  if (sums.empty()) return;
  walk = {};
  for (Array* each : others) {
    const auto is_shared = [&](const detail::Term& term) { return sums.contains(&term); };
    if (each->size() <= largest && walk.any_of(each->formula_, is_shared)) batch.push_back(each);
  }
}

void Arrays::store_together(std::span<const Value> values) {
  const auto is_pending = [](const Value& value) { return value.is<Array>() && value.as<Array>()->is_pending(); };
  if (std::ranges::none_of(values, is_pending)) return;
  if (tracer) fail("this needs the values in an array, which a formula does not have yet; use where to choose by them");
  if (is_under_grad) return;
  free_lone_views();
  for (const Value& value : values) {
    if (is_pending(value)) root_of(*value.as<Array>()).is_wanted_ = true;
  }
  Batch wanted = roots([&](Array& each) { return std::exchange(each.is_wanted_, false) || is_carried(each); });
  add_sharers(wanted, {});
  store(wanted);
  if (carried_size_ >= 0) operations_ = 0;
}

const Tensor& Arrays::tensor(Array& array) {
  if (array.is_pending()) store_together(std::array{Value(array)});
  if (array.is_pending() && is_under_grad) store_constant(array);
  // Only one that `recover` gave up is still pending, and it throws again.
  if (array.is_pending()) array.become(array.formula_);
  return *array.tensor_;
}

void Arrays::store_if_indexed(const Value& value) {
  if (value.object() == nullptr || tracer || is_under_grad) return;
  TermWalk walk;
  const auto is_indexed = [&](const Array& array) {
    return array.is_pending() && walk.any_of(array.formula_, is_gather);
  };
  // A container may be long, and most often there is nothing to find in it.
  bool may_hold_any = value.is<Array>();
  for (Link* link = pending_.next(); !may_hold_any && link != &pending_; link = link->next())
    may_hold_any = is_indexed(static_cast<Array&>(*link));
  if (!may_hold_any) return;

  std::vector<Value> indexed;
  std::vector<const Object*> waiting;
  std::unordered_set<const Object*> seen;
  const Object::Visitor visit = [&](const Value& each) {
    if (const Array* array = each.as<Array>()) {
      if (is_indexed(*array)) indexed.push_back(each);
    } else if (each.object() != nullptr && seen.insert(each.object()).second) {
      waiting.push_back(each.object());
    }
  };
  for (visit(value); !waiting.empty();) {
    const Object* object = waiting.back();
    waiting.pop_back();
    object->for_each_held(visit);
  }
  store_together(indexed);
}

void Arrays::write(Array& destination, const Expr& value) {
  const bool is_unseen = destination.is_pending() && destination.base() == nullptr && destination.views_ == 0;
  if (is_unseen && value.device() == destination.device()) {
    destination.formula_ = broadcast_to(astype(value, destination.dtype()), destination.shape());
    return note(destination);
  }
  if (holds(destination)) return rewrite(destination, value);
  if (is_under_grad && ir::is_inexact(destination.dtype()) && detail::Differentiation::reaches(value))
    fail("grad cannot follow values into an array that is in memory already; write to a copy() of it");
  std::vector<Assignment> writes{{tensor(destination), stop_gradient(value)}};
  const detail::Array& written = detail::array_of(writes[0].destination);
  TermWalk walk;
  Batch kept = roots([&](const Array& each) {
    return (is_carried(each) && !is_under_grad) || walk.any_of(each.formula_, [&](const detail::Term& term) {
      return term.kind == ir::NodeKind::input && overlap(term.reading().array(), written);
    });
  });
  if (!is_under_grad) add_sharers(kept, {value});
  if (is_under_grad && std::ranges::any_of(kept, detail::Differentiation::reaches, &Array::formula_))
    fail("grad still needs the values that this would overwrite; write to a copy() of the array");
  if (kept.size() >= max_batch) store(std::exchange(kept, {}));
  for (const Array* each : kept) {
    writes.push_back({empty(each->shape(), each->dtype(), each->device()), each->formula_});
  }
  if (watcher) {
    std::vector<Expr> formulas;
    for (const Assignment& each : writes) formulas.push_back(each.value);
    watcher(formulas);
  }
  if (snapshot != nullptr) snapshot->before_write(writes[0].destination);
  assign(writes);
  for (std::size_t i = 0; i < kept.size(); ++i) kept[i]->become(writes[1 + i].destination);
  if (carried_size_ >= 0) operations_ = 0;
  settle_views();
}

void Arrays::store_all() {
  if (is_under_grad) return;
  if (pending_.next() != &pending_) store(roots([](const Array& /*each*/) { return true; }));
  operations_ = 0;
  carried_size_ = -1;
}

std::vector<Expr> Arrays::pending_formulas() {
  std::vector<Expr> formulas;
  for (const Array* root : roots([](const Array& /*each*/) { return true; })) formulas.push_back(root->formula_);
  return formulas;
}

void Arrays::recover() {
  while (pending_.next() != &pending_) {
    auto& array = static_cast<Array&>(*pending_.next());
    const Value hold(array);
    try {
      array.become(array.formula_);
    } catch (const std::exception&) {
      array.drop_base();
      array.leave();
    }
    settle_views();
  }
  store_all();
}

// Larger arrays than those that are carried are most likely the lap's own temporaries, which fusion never stores.
void Arrays::end_lap() {
  // The laps of a function under grad are all part of one of its caller's.
  if (is_under_grad) return;
  ++lap_;
  if (tracer) return;
  // Laps that carry only scalars gain nothing by fusing, and each count of them would need a kernel of its own.
  if (carried_size_ == 1) store(roots([](const Array& each) { return each.size() == 1; }));
  if (operations_ < operations_per_stretch) return;
  store(roots([&](const Array& each) { return is_carried(each) || each.size() <= small_size; }));
  operations_ = 0;
}

}  // namespace weft::text
