// Older releases of OpenBLAS take some newer processors for ones without AVX, and are several times slower there.
#include <cstdlib>
#include <string_view>

// Only a build of OpenBLAS that chooses its kernels at run time has all three.
extern "C" {
[[gnu::weak]] char* openblas_get_corename();
[[gnu::weak]] void gotoblas_dynamic_init();
[[gnu::weak]] void gotoblas_dynamic_quit();
}

namespace {

#if defined(__x86_64__)
/// It chooses again, and can be told only through the environment. So this runs as weft is loaded, not at a first
/// product.
[[gnu::constructor]] void correct_choice_of_kernels() {
  constexpr const char* setting = "OPENBLAS_CORETYPE";
  if (gotoblas_dynamic_init == nullptr || std::getenv(setting) != nullptr) return;
  const std::string_view chosen = openblas_get_corename();
  __builtin_cpu_init();
  if ((chosen != "Prescott" && chosen != "Barcelona") || !__builtin_cpu_supports("avx2")) return;
  setenv(setting, __builtin_cpu_supports("avx512vl") ? "SkylakeX" : "Haswell", 0);
  gotoblas_dynamic_quit();
  gotoblas_dynamic_init();
  unsetenv(setting);
}
#endif

}  // namespace
