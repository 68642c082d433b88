// The checks, and the hooks through which GCC's sanitizer instrumentation reaches them.
#include "watch.hpp"

#include <algorithm>

#include "fault.hpp"
#include "launch.hpp"
#include "memory.hpp"

namespace shim {
namespace {

bool contains(std::span<const std::byte> region, const std::byte* address, std::size_t bytes) {
  const auto offset = reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(region.data());
  return offset < region.size() && bytes <= region.size() - offset;
}

[[noreturn]] void bad_access(const char* problem, std::size_t bytes, bool is_write) {
  fault_in_kernel(fmt::format("a {} of {} bytes is {}", is_write ? "store" : "load", bytes, problem));
}

}  // namespace

Watch& watch = *new Watch;

void Watch::start_launch(const KernelInfo& kernel, CUcontext context, std::span<Word> arguments) {
  allocations_.clear();
  for (unsigned i = 0; i < kernel.parameter_count; ++i) {
    if (!kernel.parameters[i].is_pointer) continue;
    // A bad pointer is an error only if it is used, and then it matches no allocation.
    if (const std::optional<Mapping> mapping = find_mapping(arguments[i], context)) {
      arguments[i] = reinterpret_cast<Word>(mapping->address);
      allocations_.emplace_back(mapping->allocation);
    }
  }
  shared_ = declared_ = std::as_writable_bytes(std::span(kernel.shared_begin, kernel.shared_end));
  if (kernel.cluster > 1) {
    cluster_memory_.resize(kernel.cluster * declared_.size());
    shared_ = cluster_memory_;
  }
  histories_.resize(std::max(histories_.size(), shared_.size()));
}

std::byte* Watch::shared_in_block(std::byte* declared, unsigned rank) const {
  return &shared_[rank * declared_.size() + (declared - declared_.data())];
}

void Watch::start_block() {
  std::ranges::fill(shared_, std::byte{poison});
  ++epoch_;
}

void Watch::check(const std::byte* address, std::size_t bytes, bool is_write) {
  if ((reinterpret_cast<std::uintptr_t>(address) & (bytes - 1)) != 0) bad_access("misaligned", bytes, is_write);
  for (const std::span<const std::byte> allocation : allocations_) {
    if (contains(allocation, address, bytes)) return;
  }
  if (contains(shared_, address, bytes)) return check_shared(histories_[address - shared_.data()], is_write);
  const std::span stack(static_cast<const std::byte*>(__builtin_frame_address(0)), stack_top_);
  if (!contains(stack, address, bytes)) bad_access("outside this GPU's live allocations", bytes, is_write);
}

void Watch::check_shared(History& history, bool is_write) const {
  if (history.epoch != epoch_) history = {.epoch = epoch_};
  const int other = is_write ? history.reader : history.last_writer;
  if (other != History::nobody && other != thread_) {
    fault_in_kernel("threads read and write the same shared memory with no barrier between");
  }
  if (is_write) {
    history.last_writer = thread_;
  } else {
    history.reader = history.reader == History::nobody || history.reader == thread_ ? thread_ : History::several;
  }
}

}  // namespace shim

extern "C" {

#define SHIM_ACCESS_HOOKS(bytes)                                                                  \
  void __tsan_read##bytes(const std::byte* address) { shim::watch.check(address, bytes, false); } \
  void __tsan_write##bytes(const std::byte* address) { shim::watch.check(address, bytes, true); }
SHIM_ACCESS_HOOKS(1)
SHIM_ACCESS_HOOKS(2)
SHIM_ACCESS_HOOKS(4)
SHIM_ACCESS_HOOKS(8)
SHIM_ACCESS_HOOKS(16)

void __tsan_init() {}

void __ubsan_handle_out_of_bounds() { shim::fault_in_kernel("an index is outside its array"); }
void __ubsan_handle_add_overflow() { shim::fault_in_kernel("a signed addition overflows"); }
void __ubsan_handle_sub_overflow() { shim::fault_in_kernel("a signed subtraction overflows"); }
void __ubsan_handle_mul_overflow() { shim::fault_in_kernel("a signed multiplication overflows"); }
void __ubsan_handle_negate_overflow() { shim::fault_in_kernel("a signed negation overflows"); }
void __ubsan_handle_divrem_overflow() { shim::fault_in_kernel("a signed division overflows"); }
}
