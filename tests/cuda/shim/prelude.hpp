// The part of CUDA C that weft emits, for GCC. It is read before each kernel, so it must stay cheap to compile.
#pragma once

#include "kernel_abi.hpp"

#define __global__
#define __launch_bounds__(...)
#define __cluster_dims__(blocks)
#define __shared__ static __attribute__((section("shared_memory")))
#define threadIdx shim_thread_index()
#define blockIdx shim_block_index()
// The line tells the driver whether all threads stopped at the same place.
#define __syncthreads() shim_barrier(__LINE__, false)
#define __cluster_barrier_arrive()
#define __cluster_barrier_wait() shim_barrier(__LINE__, true)
#define __cluster_map_shared_rank shim_shared_in_block
#define __shfl_sync(mask, value, source, width) shim::shuffle(mask, value, source, width, __LINE__)

#define SHIM_VECTORS(name, T)                        \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; }; \
  struct alignas(4 * sizeof(T)) name##4 { T x, y, z, w; }
SHIM_VECTORS(char, signed char);
SHIM_VECTORS(uchar, unsigned char);
SHIM_VECTORS(short, short);
SHIM_VECTORS(ushort, unsigned short);
SHIM_VECTORS(int, int);
SHIM_VECTORS(uint, unsigned);
SHIM_VECTORS(longlong, long long);
SHIM_VECTORS(ulonglong, unsigned long long);
SHIM_VECTORS(float, float);
SHIM_VECTORS(double, double);

// Going through a variable keeps a store in one piece, so that its alignment is checked.
#define SHIM_MAKE(Vector, ...)       \
  ({                                 \
    const Vector whole{__VA_ARGS__}; \
    whole;                           \
  })
#define make_char2(...) SHIM_MAKE(char2, __VA_ARGS__)
#define make_char4(...) SHIM_MAKE(char4, __VA_ARGS__)
#define make_uchar2(...) SHIM_MAKE(uchar2, __VA_ARGS__)
#define make_uchar4(...) SHIM_MAKE(uchar4, __VA_ARGS__)
#define make_short2(...) SHIM_MAKE(short2, __VA_ARGS__)
#define make_short4(...) SHIM_MAKE(short4, __VA_ARGS__)
#define make_ushort2(...) SHIM_MAKE(ushort2, __VA_ARGS__)
#define make_ushort4(...) SHIM_MAKE(ushort4, __VA_ARGS__)
#define make_int2(...) SHIM_MAKE(int2, __VA_ARGS__)
#define make_int4(...) SHIM_MAKE(int4, __VA_ARGS__)
#define make_uint2(...) SHIM_MAKE(uint2, __VA_ARGS__)
#define make_uint4(...) SHIM_MAKE(uint4, __VA_ARGS__)
#define make_longlong2(...) SHIM_MAKE(longlong2, __VA_ARGS__)
#define make_ulonglong2(...) SHIM_MAKE(ulonglong2, __VA_ARGS__)
#define make_float2(...) SHIM_MAKE(float2, __VA_ARGS__)
#define make_float4(...) SHIM_MAKE(float4, __VA_ARGS__)
#define make_double2(...) SHIM_MAKE(double2, __VA_ARGS__)

// A kernel's own definitions of these are in PTX, and are left out.
#define from_f16(bits) float(__builtin_bit_cast(_Float16, static_cast<unsigned short>(bits)))
#define to_f16(x) shim::to_half(x)
#define from_bf16(bits) __int_as_float(unsigned(bits) << 16)
#define to_bf16(x) shim::to_bfloat(x)
#define to_bf16x2(upper, lower) (unsigned(to_bf16(upper)) << 16 | to_bf16(lower))
#define fma_f16(a, b, c) to_f16(fma(from_f16(a), from_f16(b), from_f16(c)))
#define fma_bf16(a, b, c) to_bf16(fmaf(from_bf16(a), from_bf16(b), from_bf16(c)))
#define SHIM_PAIR(f, a, b, c) (unsigned(f((a) >> 16, (b) >> 16, (c) >> 16)) << 16 | f(a, b, c))
#define fma_f16x2(a, b, c) SHIM_PAIR(fma_f16, a, b, c)
#define fma_bf16x2(a, b, c) SHIM_PAIR(fma_bf16, a, b, c)
#define largest(a, b) ((a) != (a) || (a) > (b) ? (a) : (b))
#define smallest(a, b) ((a) != (a) || (a) < (b) ? (a) : (b))

#define __float_as_int(x) __builtin_bit_cast(int, static_cast<float>(x))
#define __int_as_float(x) __builtin_bit_cast(float, static_cast<int>(x))
#define __double_as_longlong(x) __builtin_bit_cast(long long, static_cast<double>(x))
#define __longlong_as_double(x) __builtin_bit_cast(double, static_cast<long long>(x))

// These are the host's, which are within the bounds that NVIDIA gives for its own.
extern "C" {
#define SHIM_UNARY(name) \
  float name##f(float);  \
  double name(double)
#define SHIM_BINARY(name)      \
  float name##f(float, float); \
  double name(double, double)
// clang-format off
SHIM_UNARY(fabs); SHIM_UNARY(sqrt); SHIM_UNARY(cbrt); SHIM_UNARY(floor); SHIM_UNARY(ceil); SHIM_UNARY(trunc);
SHIM_UNARY(rint); SHIM_UNARY(exp); SHIM_UNARY(exp2); SHIM_UNARY(expm1); SHIM_UNARY(log); SHIM_UNARY(log2);
SHIM_UNARY(log10); SHIM_UNARY(log1p); SHIM_UNARY(sin); SHIM_UNARY(cos); SHIM_UNARY(tan); SHIM_UNARY(asin);
SHIM_UNARY(acos); SHIM_UNARY(atan); SHIM_UNARY(sinh); SHIM_UNARY(cosh); SHIM_UNARY(tanh); SHIM_UNARY(asinh);
SHIM_UNARY(acosh); SHIM_UNARY(atanh); SHIM_UNARY(erf); SHIM_UNARY(erfc); SHIM_UNARY(lgamma);
SHIM_BINARY(atan2); SHIM_BINARY(hypot); SHIM_BINARY(pow); SHIM_BINARY(fmod);
// clang-format on
float fmaf(float, float, float);
double fma(double, double, double);

[[gnu::weak, gnu::visibility("hidden")]] extern char __start_shared_memory[], __stop_shared_memory[];
}

// Threads take turns, so an atomic is only an access that is allowed to race.
[[gnu::no_sanitize_thread]] inline void atomicExch(unsigned long long* place, unsigned long long value) {
  *place = value;
}

namespace shim {

// As on a GPU, every NaN becomes the same one.
[[gnu::no_sanitize_thread]] inline unsigned short to_half(double x) {
  return x != x ? 0x7fff : __builtin_bit_cast(unsigned short, static_cast<_Float16>(x));
}

[[gnu::no_sanitize_thread]] inline unsigned short to_bfloat(float x) {
  const unsigned bits = __float_as_int(x);
  return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

template <class T>
[[gnu::no_sanitize_thread]] T shuffle(unsigned mask, T value, int source, int width, int line) {
  Word word = 0;
  __builtin_memcpy(&word, &value, sizeof value);
  word = shim_shuffle(mask, word, source, width, line);
  __builtin_memcpy(&value, &word, sizeof value);
  return value;
}

template <class T>
constexpr bool is_pointer = false;
template <class T>
constexpr bool is_pointer<T*> = true;

template <class... Parameters>
constexpr ParameterInfo parameter_info[] = {{sizeof(Parameters), is_pointer<Parameters>}...};

template <auto kernel, class... Parameters>
struct Caller {
  template <int... i>
  [[gnu::no_sanitize_thread]] static void run(const Word* arguments) {
    kernel(*reinterpret_cast<const Parameters*>(arguments + i)...);
  }
};

template <auto kernel, class... Parameters>
constexpr KernelInfo describe(void (*)(Parameters...), const char* name, unsigned max_threads, unsigned cluster) {
  constexpr int count = sizeof...(Parameters);
  return {name,
          max_threads,
          cluster,
          count,
          parameter_info<Parameters...>,
          Caller<kernel, Parameters...>::template run<__integer_pack(count)...>,
          __start_shared_memory,
          __stop_shared_memory};
}

}  // namespace shim

/// Follows the kernel.
#define SHIM_EXPORT(kernel, max_threads, cluster)                                    \
  extern "C" [[gnu::visibility("default")]] constexpr shim::KernelInfo shim_kernel = \
      shim::describe<kernel>(kernel, #kernel, max_threads, cluster)
