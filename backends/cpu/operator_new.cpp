// Makes every allocation in the library empty the pools before it fails, and fail with an `Error`. The linker's --wrap
// sends the calls of `operator new` here, and they go on to the host's.
#include <cstddef>
#include <new>

#include <weft/error.hpp>
#include <weft/settings.hpp>

namespace {

/// Made while there is memory for its message, which its copies share.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
const weft::Error no_memory("allocate: the host has no memory left");

void* with_retry(auto attempt) {
  for (bool is_retry = false;; is_retry = true) {
    try {
      return attempt();
    } catch (const std::bad_alloc&) {
      if (is_retry) throw weft::Error(no_memory);
      weft::release_memory();
    }
  }
}

}  // namespace

#pragma GCC visibility push(default)
void* host_new(std::size_t bytes) asm("__real__Znwm");
void* host_new_array(std::size_t bytes) asm("__real__Znam");
void* host_new(std::size_t bytes, std::align_val_t alignment) asm("__real__ZnwmSt11align_val_t");
#pragma GCC visibility pop

#pragma GCC visibility push(hidden)
void* new_object(std::size_t bytes) asm("__wrap__Znwm");
void* new_array(std::size_t bytes) asm("__wrap__Znam");
void* new_object(std::size_t bytes, std::align_val_t alignment) asm("__wrap__ZnwmSt11align_val_t");
#pragma GCC visibility pop

void* new_object(std::size_t bytes) {
  return with_retry([=] { return host_new(bytes); });
}

void* new_array(std::size_t bytes) {
  return with_retry([=] { return host_new_array(bytes); });
}

void* new_object(std::size_t bytes, std::align_val_t alignment) {
  return with_retry([=] { return host_new(bytes, alignment); });
}
