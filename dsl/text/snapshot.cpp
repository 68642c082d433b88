// Gathering a snapshot, and restoring it.
#include "dsl/text/snapshot.hpp"

#include "dsl/overlap.hpp"
#include "dsl/term.hpp"
#include "dsl/text/machine.hpp"

namespace weft::text {

// Only the outermost call does the work, since lists can be nested more deeply than the stack allows.
void Snapshot::add(const Value& value) {
  if (value.object() == nullptr || !objects_.try_emplace(value.object(), value).second) return;
  waiting_.push(value.object());
  if (waiting_.size() > 1) return;
  for (; !waiting_.empty(); waiting_.pop()) waiting_.front()->add_to(*this);
}

void Snapshot::add_globals(Globals& globals) {
  if (std::exchange(has_globals_, true)) return;
  for (auto& [name, value] : globals) keep_variable(value);
}

void Snapshot::keep_elements(const Tensor& tensor) {
  const detail::Array& array = detail::array_of(tensor);
  if (!array.read_only && !overlaps_itself(array)) unwritten_.emplace(array.storage.get(), tensor);
}

void Snapshot::before_write(const Tensor& destination) {
  const auto [first, last] = unwritten_.equal_range(detail::array_of(destination).storage.get());
  for (auto each = first; each != last; ++each) copies_.push_back({each->second, each->second.copy()});
  unwritten_.erase(first, last);
}

void Snapshot::restore(Machine& machine) {
  for (const std::function<void()>& undo : undo_) undo();
  machine.arrays.recover();
  for (const Assignment& copy : copies_) assign({copy});
}

}  // namespace weft::text
