// Bounded caches in memory, keyed by hash.
#pragma once

#include <array>
#include <list>
#include <memory>
#include <unordered_map>

#include <weft/settings.hpp>

#include "ir/float_mode.hpp"
#include "ir/fork.hpp"
#include "ir/hash.hpp"
#include "ir/per_thread.hpp"

namespace weft::compiler {

/// Keeps the values that were used last, up to `kernel_limit()`. One that has `steps()` counts for that many, since
/// each may keep a kernel loaded. A value is made once, by the first thread to ask for it; threads that want other
/// keys do not wait for that. An evicted value lives on for as long as someone holds it.
template <class T>
class SharedCache {
 public:
  /// `make` runs in the default floating-point mode, since its result serves every thread.
  std::shared_ptr<const T> get(const ir::Hash& key, auto&& make) {
    const DefaultFloatEnvironment environment;
    return find_or_add(key)->get([&] { return admit(key, make()); });
  }

 private:
  using Value = Lazy<std::shared_ptr<const T>>;
  struct Entry {
    ir::Hash key;
    std::shared_ptr<Value> value = std::make_shared<Value>();
    std::int64_t weight = 1;
  };
  using Entries = std::list<Entry>;

  std::shared_ptr<Value> find_or_add(const ir::Hash& key) {
    Entries evicted;  // outlives the lock, since unloading a kernel can be slow
    const std::scoped_lock lock(mutex_);
    if (const auto found = index_.find(key); found != index_.end()) {
      recency_.splice(recency_.begin(), recency_, found->second);
    } else {
      Entries added{{key}};
      index_.emplace(key, added.begin());
      recency_.splice(recency_.begin(), added);
      ++weight_;
    }
    evict_into(evicted);
    return recency_.front().value;
  }

  std::shared_ptr<const T> admit(const ir::Hash& key, std::shared_ptr<const T> value) {
    if constexpr (requires { value->steps(); }) {
      Entries evicted;
      const std::scoped_lock lock(mutex_);
      if (const auto found = index_.find(key); found != index_.end()) {
        const std::int64_t weight = std::max<std::int64_t>(value->steps(), 1);
        weight_ += weight - std::exchange(found->second->weight, weight);
        evict_into(evicted);
      }
    }
    return value;
  }

  void evict_into(Entries& evicted) {
    for (const std::int64_t limit = kernel_limit(); weight_ > limit && recency_.size() > 1;) {
      weight_ -= recency_.back().weight;
      index_.erase(recency_.back().key);
      evicted.splice(evicted.begin(), recency_, std::prev(recency_.end()));
    }
  }

  Mutex mutex_;
  /// The last used is first.
  Entries recency_;
  std::unordered_map<ir::Hash, typename Entries::iterator, ir::Hash::Bucket> index_;
  std::int64_t weight_ = 0;
};

/// The process's cache of `T`, behind a small one for each thread, in which a hit takes no lock and counts no
/// reference.
template <class T>
class WarmCache {
 public:
  /// The result is valid until this thread next asks for a `T`.
  static const std::shared_ptr<const T>& get(const ir::Hash& key, auto&& make) {
    Lines& lines = PerThread<Lines>::get();
    Line& line = lines[key.low % lines.size()];
    if (line.key != key || !line.value) line = {key, immortal<SharedCache<T>>().get(key, make)};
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
