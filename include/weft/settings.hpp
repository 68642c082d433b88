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

}  // namespace weft
