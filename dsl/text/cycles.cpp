// An object with more references than the holders and what they lead to can explain is held from outside: by a
// variable, a frame or an iterator. What no such object leads to is garbage.
#include "dsl/text/cycles.hpp"

#include <unordered_map>
#include <vector>

namespace weft::text {

Holder::Holder(Tag kind, bool is_mutable) : Object(kind), watcher_(is_mutable ? Cycles::current : nullptr) {
  if (watcher_ == nullptr) return;
  join_before(watcher_->holders_);
  ++watcher_->count_;
}

Holder::~Holder() {
  if (watcher_ != nullptr) --watcher_->count_;
}

Cycles::~Cycles() {
  while (holders_.next() != &holders_) {
    auto& holder = static_cast<Holder&>(*holders_.next());
    const Value hold(holder);
    holder.watcher_ = nullptr;
    holder.leave();
    holder.let_go();
  }
}

void Cycles::collect() {
  std::unordered_map<const Object*, std::int64_t> unexplained;
  std::vector<const Object*> waiting;
  std::int64_t visits = 0;
  const auto spread = [&](const auto& reach) {
    while (!waiting.empty()) {
      const Object* object = waiting.back();
      waiting.pop_back();
      object->for_each_held([&](const Value& value) {
        ++visits;
        const Object* held = value.object();
        if (held != nullptr && !held->has_tag(Object::Tag::text) && !held->has_tag(Object::Tag::array)) reach(held);
      });
    }
  };
  const auto find = [&](const Object* object) -> std::int64_t& {
    const auto [found, is_new] = unexplained.try_emplace(object, object->references());
    if (is_new) waiting.push_back(object);
    return found->second;
  };
  for (Link* link = holders_.next(); link != &holders_; link = link->next()) find(static_cast<Holder*>(link));
  spread([&](const Object* held) { --find(held); });
  const std::int64_t objects = std::ssize(unexplained);

  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): what is reached does not depend on the order
  for (const auto& [object, references] : unexplained) {
    if (references != 0) waiting.push_back(object);
  }
  spread([&](const Object* held) {
    if (std::int64_t& references = unexplained[held]; references == 0) {
      references = 1;
      waiting.push_back(held);
    }
  });

  std::vector<Value> garbage;
  for (Link* link = holders_.next(); link != &holders_; link = link->next()) {
    if (auto& holder = static_cast<Holder&>(*link); unexplained[&holder] == 0) garbage.emplace_back(holder);
  }
  for (const Value& each : garbage) static_cast<Holder*>(each.object())->let_go();
  // The next comes only once there are enough new holders to pay for going over what lives.
  const std::int64_t freed = std::ssize(garbage);
  garbage.clear();
  due_at_ = count_ + least_growth + std::max<std::int64_t>(objects - 2 * freed, 0) + visits / 256;
}

}  // namespace weft::text
