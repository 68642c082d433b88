// Reading fault records, which costs a copy only after a kernel that checks indices.
#include "backends/cuda/faults.hpp"

#include <utility>

namespace weft::backends::cuda {

void Faults::clear(const Record& record, Stream stream) const {
  const IndexFault none;
  upload({context_, stream, record.address}, reinterpret_cast<const std::byte*>(&none), sizeof none);
}

IndexFault* Faults::record(Stream stream) {
  refuse_if_forked();
  std::unique_lock lock(mutex_);
  if (!records_.contains(stream)) {
    lock.unlock();
    // Off the stream, which may be busy or being captured.
    const Record fresh{pool_.allocate(sizeof(IndexFault), pool_.aside())};
    clear(fresh, pool_.aside());
    lock.lock();
    if (!records_.emplace(stream, fresh).second) pool_.release(fresh.address, pool_.aside());
  }
  return reinterpret_cast<IndexFault*>(records_.at(stream).address);
}

void Faults::watch(Stream stream) {
  const Context::Scope scope(context_);
  const bool is_captured = capture_status(stream).has_value();
  const std::scoped_lock lock(mutex_);
  Record& record = records_.at(stream);
  record.is_watched = true;
  record.is_in_graph |= is_captured;
}

// After the whole context has been waited for, the pool's stream stands in for any that the host has since destroyed.
void Faults::report(std::optional<Stream> stream) {
  const std::scoped_lock lock(mutex_);
  for (auto& [owner, record] : records_) {
    if (owner != stream.value_or(owner) || !std::exchange(record.is_watched, record.is_in_graph)) continue;
    IndexFault fault;
    download(reinterpret_cast<std::byte*>(&fault), {context_, stream.value_or(pool_.aside()), record.address},
             sizeof fault);
    if (fault.extent != 0) clear(record, stream.value_or(pool_.aside()));
    fault.throw_if_set();
  }
}

}  // namespace weft::backends::cuda
