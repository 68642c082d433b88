// Rings of objects, which hold no references.
#pragma once

#include <utility>

namespace weft::text {

/// A place in a ring, which it leaves when it dies.
class Link {
 public:
  Link() = default;
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link() { leave(); }

  Link* next() const { return next_; }
  void join_before(Link& other) {
    next_ = &other;
    previous_ = std::exchange(other.previous_, this);
    previous_->next_ = this;
  }
  void leave() {
    previous_->next_ = next_;
    next_->previous_ = previous_;
    next_ = previous_ = this;
  }

 private:
  Link* next_ = this;
  Link* previous_ = this;
};

}  // namespace weft::text
