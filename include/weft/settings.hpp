// Process-wide settings. Each setter wins over the environment variable named beside it.
#pragma once

#include <cstdint>
#include <string>

#include <weft/export.hpp>

namespace weft {

/// CPU threads for one kernel (`WEFT_THREADS`); by default, what the affinity mask and the cgroup allow. Results do
/// not depend on it.
WEFT_API void set_threads(int count);
WEFT_API int threads();

enum class Isa : std::uint8_t { native, sse2, sse4, avx, avx2, avx512, neon };

/// The instruction set of CPU kernels (`WEFT_ISA`). Throws if this CPU lacks it.
WEFT_API void set_isa(Isa isa);
WEFT_API Isa isa();

/// Where compiled kernels are kept between runs (`WEFT_CACHE_DIR`): by default `$XDG_CACHE_HOME/weft`, else
/// `~/.cache/weft`. `"off"` keeps none.
WEFT_API void set_cache_dir(const std::string& folder);
WEFT_API std::string cache_dir();

/// The bytes that the entries in that folder may take (`WEFT_CACHE_LIMIT`), by default 256 MiB. Past it, the next
/// write evicts those that were used longest ago. With 0 the folder is only read.
WEFT_API void set_cache_limit(std::int64_t bytes);
WEFT_API std::int64_t cache_limit();

/// How many loaded kernels are kept in memory (`WEFT_KERNEL_LIMIT`), by default 4,096. The plans of formulas, and the
/// traces of jit functions, each keep as many steps.
WEFT_API void set_kernel_limit(std::int64_t count);
WEFT_API std::int64_t kernel_limit();

/// The bytes of freed host memory that wait to be used again (`WEFT_POOL_LIMIT`): by default an eighth of what the
/// machine or the cgroup has, up to 4 GiB.
WEFT_API void set_pool_limit(std::int64_t bytes);
WEFT_API std::int64_t pool_limit();
/// Gives that memory back to the system.
WEFT_API void release_memory();

}  // namespace weft
