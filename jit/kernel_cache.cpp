// The key of a kernel is its whole loop program, so nothing that shapes the code can be left out of it by mistake.
#include "jit/kernel_cache.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

#include <weft/settings.hpp>

#include "ir/limit.hpp"
#include "ir/signals.hpp"
#include "jit/cache.hpp"
#include "jit/disk_cache.hpp"
#include "jit/generator_identity.hpp"
#include "jit/stats.hpp"

namespace weft::compiler {
namespace {

using Kernels = SharedCache<backends::Executable>;

constinit Limit limit("set_kernel_limit", "WEFT_KERNEL_LIMIT", [] { return std::int64_t{4096}; });

/// Null if there is no entry, or one that is whole but cannot be loaded here.
std::unique_ptr<backends::Executable> load_cached(const ir::Hash& key, const ir::Program& program,
                                                  backends::Backend& backend) try {
  const std::optional<backends::Binary> binary = read_cached(Cached::kernel, key);
  return binary ? backend.load(program, *binary) : nullptr;
} catch (const Error&) {
  return nullptr;
}

std::unique_ptr<backends::Executable> load_or_compile(const ir::Hash& key, const ir::Program& program,
                                                      backends::Backend& backend, const auto& before_compiling) {
  if (std::unique_ptr<backends::Executable> cached = load_cached(key, program, backend)) {
    count(Counter::disk_hits);
    return cached;
  }
  before_compiling();
  const auto start = std::chrono::steady_clock::now();
  ir::verify(program);
  const backends::Binary binary = backend.compile(program);
  std::unique_ptr<backends::Executable> executable = backend.load(program, binary);
  count(Counter::compiled);
  count(Counter::compile_ns, std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count());
  write_cached(Cached::kernel, key, binary);
  return executable;
}

std::shared_ptr<const backends::Executable> find_or_make(const ir::Program& program, backends::Backend& backend,
                                                         const auto& before_compiling) {
  ir::Hasher hasher;
  hasher.add(std::string_view(generator_identity), backend.target().identity);
  hash_into(hasher, program);
  const ir::Hash key = hasher.finish();
  // Two GPUs of one model share a binary, but each loads its own copy.
  hasher.add(backends::identity_of(backend));
  return immortal<Kernels>().get(hasher.finish(),
                                 [&] { return load_or_compile(key, program, backend, before_compiling); });
}

}  // namespace

std::shared_ptr<const backends::Executable> executable_for(const ir::Program& program, backends::Backend& backend) {
  return find_or_make(program, backend, [] {});
}

std::vector<std::shared_ptr<const backends::Executable>> executables_for(std::span<const ir::Program> programs,
                                                                         backends::Backend& backend) {
  std::vector<std::shared_ptr<const backends::Executable>> found(programs.size());
  std::atomic<std::size_t> next = 0;
  // After a failure nobody takes another. The caller then tries what is missing, and so is the one to throw.
  const auto work = [&](const auto& before_compiling) {
    try {
      for (std::size_t each = 0; (each = next++) < found.size();)
        found[each] = find_or_make(programs[each], backend, before_compiling);
    } catch (...) {
      next = found.size();
    }
  };
  {
    // A thread takes longer to start than a cached kernel to find, so there are none until a compiler has to run.
    std::vector<std::jthread> helpers;
    work([&] {
      if (!helpers.empty()) return;
      const std::size_t wanted = std::min<std::size_t>(found.size() - next, threads() - 1);
      const SignalsBlocked blocked;
      while (helpers.size() < wanted) helpers.emplace_back([&] { work([] {}); });
    });
  }
  for (std::size_t each = 0; each < found.size(); ++each) {
    if (!found[each]) found[each] = executable_for(programs[each], backend);
  }
  return found;
}

}  // namespace weft::compiler

void weft::set_kernel_limit(std::int64_t count) { compiler::limit.set(count); }
std::int64_t weft::kernel_limit() { return compiler::limit.get(); }
