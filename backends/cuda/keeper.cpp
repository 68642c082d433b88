// A graph tells of its end through a user object, and queued work through an event.
#include "backends/cuda/keeper.hpp"

#include <algorithm>
#include <utility>

namespace weft::backends::cuda {

void Capture::keep(Held held) {
  const std::scoped_lock lock(mutex_);
  kept_.insert(std::move(held));
}

void Capture::give_spare(std::shared_ptr<std::byte> block, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  spare_.emplace(bytes, std::move(block));
}

std::shared_ptr<std::byte> Capture::take_spare(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  auto found = spare_.extract(bytes);
  return found ? std::move(found.mapped()) : nullptr;
}

std::shared_ptr<Capture> Keeper::capture_on(Stream stream) {
  const std::optional<CaptureStatus> status = capture_status(stream);
  if (!status && !has_open_) return nullptr;
  const std::scoped_lock lock(mutex_);
  if (status) return open(stream, *status);
  close(stream);
  return nullptr;
}

std::shared_ptr<Capture> Keeper::open(Stream stream, const CaptureStatus& status) {
  std::shared_ptr<Capture>& capture = open_[stream].capture;
  if (capture != nullptr && capture->id_ == status.id) return capture;
  capture = captures_.emplace_back(std::make_shared<Capture>(*this, status.id));
  has_open_ = true;

  // The driver calls this on a thread of its own, where it may neither block nor call the driver.
  const auto on_destruction = [](void* address) {
    auto& destroyed = *static_cast<Capture*>(address);
    Keeper& keeper = destroyed.keeper_;
    destroyed.is_destroyed_ = true;
    keeper.has_garbage_ = true;
  };
  if (status.graph == nullptr) {
    on_destruction(capture.get());
    return capture;
  }
  CUuserObject object = nullptr;
  check(driver().create_user_object(&object, capture.get(), on_destruction, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC),
        "follow the life of a graph");
  check(driver().give_user_object(status.graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE), "follow the life of a graph");
  return capture;
}

void Keeper::close(Stream stream) {
  const auto found = open_.find(stream);
  if (found == open_.end()) return;
  if (std::vector<Held>& held = found->second.held; !held.empty()) {
    queued_[stream].push_back({mark(stream), std::make_shared<std::vector<Held>>(std::move(held))});
    has_garbage_ = true;
  }
  open_.erase(found);
  has_open_ = !open_.empty();
}

bool Keeper::may_be_capturing() {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(
      open_, [](const auto& each) { return each.second.capture && !each.second.capture->is_destroyed_; });
}

void Keeper::keep_for_work_on(Stream stream, Held held) {
  const Context::Scope scope(context_);
  const std::optional<CaptureStatus> status = capture_status(stream);
  const std::scoped_lock lock(mutex_);
  if (status) {
    open(stream, *status)->keep(held);
    open_.at(stream).held.push_back(std::move(held));
  } else {
    queued_[stream].push_back({mark(stream), std::move(held)});
    has_garbage_ = true;
  }
}

void Keeper::collect(Stream stream) {
  if (!has_garbage_ && !has_open_) return;
  std::vector<Held> dropped;  // last, without the lock and with the host's own context current
  const Context::Scope scope(context_);
  if (capture_on(stream) != nullptr || !has_garbage_) return;
  const std::scoped_lock lock(mutex_);
  has_garbage_ = false;

  std::erase_if(captures_, [&](const std::shared_ptr<Capture>& capture) {
    if (!capture->is_destroyed_) return false;
    dropped.push_back(capture);
    return true;
  });
  for (auto& [_, each] : open_) {
    if (each.capture && each.capture->is_destroyed_) dropped.push_back(std::exchange(each.capture, nullptr));
  }
  std::erase_if(open_, [](const auto& each) { return !each.second.capture && each.second.held.empty(); });
  has_open_ = !open_.empty();

  for (auto& [_, queue] : queued_) {
    for (; !queue.empty() && has_passed(queue.front().done); queue.pop_front()) {
      dropped.push_back(std::move(queue.front().held));
    }
  }
  std::erase_if(queued_, [](const auto& each) { return each.second.empty(); });
  if (!queued_.empty()) has_garbage_ = true;
}

void Keeper::synchronize() {
  std::unique_lock lock(mutex_);
  std::map<Stream, Open> earlier = open_;
  lock.unlock();
  context_.synchronize();

  // That would have failed during a capture, so those that were open before it have ended, and so has earlier work.
  lock.lock();
  std::erase_if(open_, [&](const auto& each) {
    const auto& [stream, now] = each;
    return earlier.contains(stream) && earlier.at(stream).capture == now.capture;
  });
  has_open_ = !open_.empty();
  lock.unlock();
  earlier.clear();
  collect(nullptr);
}

}  // namespace weft::backends::cuda
