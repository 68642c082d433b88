// Freeing values that hold one another, which counting references cannot.
#pragma once

#include "dsl/text/link.hpp"
#include "dsl/text/value.hpp"

namespace weft::text {

class Cycles;

/// An object that can be given values after it is made. Every cycle passes through one.
class Holder : public Object, private Link {
 public:
  explicit Holder(Tag kind = Tag::other, bool is_mutable = true);
  ~Holder() override;

  /// Drops all the values that it holds.
  virtual void let_go() = 0;

 private:
  friend Cycles;

  Cycles* watcher_ = nullptr;
};

/// Watches the holders of one machine. When it ends, they all let go.
class Cycles {
 public:
  /// While it lives, the holders that this thread makes belong to `cycles`.
  class Scope {
   public:
    explicit Scope(Cycles& cycles) : outer_(std::exchange(current, &cycles)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { current = outer_; }

   private:
    Cycles* outer_;
  };

  Cycles() = default;
  Cycles(const Cycles&) = delete;
  Cycles& operator=(const Cycles&) = delete;
  ~Cycles();

  void collect_if_due() {
    if (count_ > due_at_) collect();
  }

 private:
  friend Holder;

  static constexpr std::int64_t least_growth = 32;
  [[gnu::tls_model("initial-exec")]] static inline thread_local Cycles* current = nullptr;

  void collect();

  Link holders_;
  std::int64_t count_ = 0;
  std::int64_t due_at_ = least_growth;
};

}  // namespace weft::text
