// Bounded caches in memory, keyed by hash.
#pragma once

#include <array>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "ir/hash.hpp"
#include "ir/per_thread.hpp"

namespace weft::compiler {

/// Keeps the `capacity` values that were used last. A value is made once, by the first thread to ask for it; threads
/// that want other keys do not wait for that. An evicted value lives on for as long as someone holds it.
template <class T, std::size_t capacity>
class SharedCache {
 public:
  std::shared_ptr<const T> get(const ir::Hash& key, auto&& make) {
    const std::shared_ptr<Entry> entry = find_or_add(key);
    const std::scoped_lock lock(entry->making);
    if (!entry->value) entry->value = make();
    return entry->value;
  }

 private:
  struct Entry {
    std::mutex making;
    std::shared_ptr<const T> value;
  };
  using Recency = std::list<std::pair<ir::Hash, std::shared_ptr<Entry>>>;

  std::shared_ptr<Entry> find_or_add(const ir::Hash& key) {
    Recency evicted;  // outlives the lock, since unloading a kernel can be slow
    const std::scoped_lock lock(mutex_);
    if (const auto found = index_.find(key); found != index_.end()) {
      recency_.splice(recency_.begin(), recency_, found->second);
    } else {
      recency_.emplace_front(key, std::make_shared<Entry>());
      index_.emplace(key, recency_.begin());
    }
    if (recency_.size() > capacity) {
      index_.erase(recency_.back().first);
      evicted.splice(evicted.begin(), recency_, std::prev(recency_.end()));
    }
    return recency_.front().second;
  }

  std::mutex mutex_;
  Recency recency_;
  std::unordered_map<ir::Hash, typename Recency::iterator, ir::Hash::Bucket> index_;
};

/// The process's cache of `T`, behind a small one for each thread, in which a hit takes no lock and counts no
/// reference.
template <class T, std::size_t capacity>
class WarmCache {
 public:
  /// The result is valid until this thread next asks for a `T`.
  static const std::shared_ptr<const T>& get(const ir::Hash& key, auto&& make) {
    Lines& lines = PerThread<Lines>::get();
    Line& line = lines[key.low % lines.size()];
    if (line.key != key || !line.value) line = {key, immortal<SharedCache<T, capacity>>().get(key, make)};
    return line.value;
  }

 private:
  struct Line {
    ir::Hash key;
    std::shared_ptr<const T> value;
  };
  using Lines = std::array<Line, 256>;
};

}  // namespace weft::compiler
