// The CUDA device language in plain C++, included ahead of each kernel file. Like NVRTC, it has no standard headers.
#pragma once
#include "abi.h"

// compiler.py finds the kernels and their bounds by these attributes. Everything is inlined into a kernel, because
// g++ does not instrument the read of a struct that is passed by value.
#define __global__ __attribute__((flatten)) __attribute__((noipa))
#define __launch_bounds__(threads, ...) __attribute__((bounds_begin(threads), bounds_end))
// The alignment marks a shared array in the symbol table, and leaves a gap that overruns fall into.
#define __shared__ static __attribute__((used, aligned(65536)))
#define __constant__
#define __device__
#define __host__
#define __forceinline__ inline
#define __noinline__
#define __grid_constant__
#define __align__(bytes) __attribute__((aligned(bytes)))
// g++ would keep values in registers across a barrier, which a CUDA compiler does not.
#define __restrict__
#define __CUDACC__ 1
#define __CUDACC_RTC__ 1
#define __CUDA_ARCH__ 750

using size_t = decltype(sizeof(0));
using ptrdiff_t = long;

extern "C" const uint3 threadIdx, blockIdx, blockDim, gridDim;
constexpr int warpSize = 32;

// Vector types

#define EMU_VECTORS(name, T)                                                      \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; };                            \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
    inline name##2 make_##name##2(T x, T y) { return {x, y}; }                    \
    inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
EMU_VECTORS(char, signed char) EMU_VECTORS(uchar, unsigned char)
EMU_VECTORS(short, short) EMU_VECTORS(ushort, unsigned short)
EMU_VECTORS(int, int) EMU_VECTORS(uint, unsigned)
EMU_VECTORS(longlong, long long) EMU_VECTORS(ulonglong, unsigned long long)
EMU_VECTORS(float, float) EMU_VECTORS(double, double)
struct int3 { int x, y, z; };
struct float3 { float x, y, z; };
inline int3 make_int3(int x, int y, int z) { return {x, y, z}; }
inline uint3 make_uint3(unsigned x, unsigned y, unsigned z) { return {x, y, z}; }
inline float3 make_float3(float x, float y, float z) { return {x, y, z}; }

// Barriers, votes and shuffles

#define EMU_LINE int line = __builtin_LINE()

namespace emu {

inline int block_size() { return blockDim.x * blockDim.y * blockDim.z; }
inline int lane() { return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % 32; }

template <class T> inline T exchange(unsigned mask, T value, int source, int line) {
    union { unsigned long long bits; T value; } word = {0};
    word.value = value;
    word.bits = warp_op(WarpOp::shuffle, mask, word.bits, source, line);
    return word.value;
}

}  // namespace emu

inline void __syncthreads(EMU_LINE) { emu::barrier(0, line); }
inline int __syncthreads_count(int vote, EMU_LINE) { return emu::barrier(vote, line); }
inline int __syncthreads_or(int vote, EMU_LINE) { return emu::barrier(vote, line) != 0; }
inline int __syncthreads_and(int vote, EMU_LINE) { return emu::barrier(vote, line) == emu::block_size(); }
inline void __syncwarp(unsigned mask = ~0u, EMU_LINE) { emu::warp_op(emu::WarpOp::sync, mask, 0, 0, line); }
inline void __threadfence() {}
inline void __threadfence_block() {}

inline unsigned __ballot_sync(unsigned mask, int vote, EMU_LINE) {
    return emu::warp_op(emu::WarpOp::ballot, mask, vote != 0, 0, line);
}
inline int __any_sync(unsigned mask, int vote, EMU_LINE) { return __ballot_sync(mask, vote, line) != 0; }
inline int __all_sync(unsigned mask, int vote, EMU_LINE) { return __ballot_sync(mask, !vote, line) == 0; }
inline unsigned __match_any_sync(unsigned mask, unsigned long long value, EMU_LINE) {
    return emu::warp_op(emu::WarpOp::match, mask, value, 0, line);
}

// The unary plus promotes small integers, as CUDA's overloads do.
template <class T> inline auto __shfl_sync(unsigned mask, T value, int source, int width = 32, EMU_LINE) {
    return emu::exchange(mask, +value, (emu::lane() & -width) | (source & (width - 1)), line);
}
template <class T> inline auto __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32, EMU_LINE) {
    int lane = emu::lane(), source = lane - int(delta % 32);
    return emu::exchange(mask, +value, source >= (lane & -width) ? source : lane, line);
}
template <class T> inline auto __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32, EMU_LINE) {
    int lane = emu::lane(), source = lane + int(delta % 32);
    return emu::exchange(mask, +value, source <= (lane | (width - 1)) ? source : lane, line);
}
template <class T> inline auto __shfl_xor_sync(unsigned mask, T value, int flip, int width = 32, EMU_LINE) {
    int lane = emu::lane(), source = lane ^ (flip & 31);
    return emu::exchange(mask, +value, source <= (lane | (width - 1)) ? source : lane, line);
}

// Atomics, for just the types that CUDA has them for

namespace emu {

// Not instrumented, so no other thread is let in between the load and the store.
template <class T, class F> __attribute__((noinline, no_sanitize("thread", "alignment"))) T update(T* at, F change) {
    T old = *at;
    *at = change(old);
    return old;
}

}  // namespace emu

#define EMU_ATOMIC(name, T, result, ...)                       \
    inline T name(T* at, ##__VA_ARGS__, T value) {             \
        emu::check_access(at, sizeof(T));                      \
        return emu::update(at, [=](T old) { return result; }); \
    }
#define EMU_INTEGER_ATOMICS(T)                          \
    EMU_ATOMIC(atomicAdd, T, old + value)               \
    EMU_ATOMIC(atomicAnd, T, old & value)               \
    EMU_ATOMIC(atomicOr, T, old | value)                \
    EMU_ATOMIC(atomicXor, T, old ^ value)               \
    EMU_ATOMIC(atomicMin, T, value < old ? value : old) \
    EMU_ATOMIC(atomicMax, T, value > old ? value : old) \
    EMU_ATOMIC(atomicExch, T, value)                    \
    EMU_ATOMIC(atomicCAS, T, old == expected ? value : old, T expected)
EMU_INTEGER_ATOMICS(int) EMU_INTEGER_ATOMICS(unsigned) EMU_INTEGER_ATOMICS(unsigned long long)
EMU_ATOMIC(atomicMin, long long, value < old ? value : old)
EMU_ATOMIC(atomicMax, long long, value > old ? value : old)
EMU_ATOMIC(atomicSub, int, old - value) EMU_ATOMIC(atomicSub, unsigned, old - value)
EMU_ATOMIC(atomicAdd, float, old + value) EMU_ATOMIC(atomicAdd, double, old + value)
EMU_ATOMIC(atomicExch, float, value)

// Integer intrinsics

template <class T> inline T __ldg(const T* at) { return *at; }
inline void __trap() { __builtin_trap(); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __mulhi(int a, int b) { return (long long)a * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return (unsigned __int128)a * b >> 64;
}

namespace emu {

inline unsigned long long join(unsigned low, unsigned high) { return (unsigned long long)high << 32 | low; }
inline unsigned byte(unsigned long long word, int index) { return word >> 8 * index & 255; }

template <class F> inline unsigned each_byte(unsigned a, unsigned b, F combine) {
    unsigned packed = 0;
    for (int i = 0; i < 4; ++i) packed |= combine(byte(a, i), byte(b, i)) << 8 * i;
    return packed;
}

}  // namespace emu

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) { return emu::join(low, high) >> by % 32; }
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) {
    return emu::join(low, high) << by % 32 >> 32;
}
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    unsigned packed = 0;
    for (int i = 0; i < 4; ++i) packed |= emu::byte(emu::join(low, high), selector >> 4 * i & 7) << 8 * i;
    return packed;
}
inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
    for (int i = 0; i < 4; ++i) sum += emu::byte(a, i) * emu::byte(b, i);
    return sum;
}
inline int __dp4a(int a, int b, int sum) {
    for (int i = 0; i < 4; ++i) sum += (signed char)emu::byte(a, i) * (signed char)emu::byte(b, i);
    return sum;
}

#define EMU_BYTEWISE(name, result)                                                  \
    inline unsigned name(unsigned x, unsigned y) {                                  \
        return emu::each_byte(x, y, [](unsigned a, unsigned b) { return result; }); \
    }
EMU_BYTEWISE(__vabsdiffu4, a > b ? a - b : b - a)
EMU_BYTEWISE(__vminu4, a < b ? a : b)
EMU_BYTEWISE(__vmaxu4, a > b ? a : b)
EMU_BYTEWISE(__vavgu4, (a + b + 1) / 2)
EMU_BYTEWISE(__vsubus4, a > b ? a - b : 0)
inline unsigned __vsadu4(unsigned a, unsigned b) { return __dp4a(__vabsdiffu4(a, b), 0x01010101u, 0u); }

// Arithmetic. Only functions that IEEE 754 rounds exactly: a GPU's sin, exp and the like differ from a CPU's.

#define EMU_MIN_MAX(Result, A, B)                                              \
    inline Result min(A a, B b) { Result x = a, y = b; return x < y ? x : y; } \
    inline Result max(A a, B b) { Result x = a, y = b; return x > y ? x : y; }
#define EMU_INTEGER_MATH(T)                                                       \
    EMU_MIN_MAX(T, T, T) EMU_MIN_MAX(unsigned T, unsigned T, unsigned T)          \
    EMU_MIN_MAX(unsigned T, T, unsigned T) EMU_MIN_MAX(unsigned T, unsigned T, T) \
    inline T abs(T x) { return x < 0 ? -x : x; }
EMU_INTEGER_MATH(int) EMU_INTEGER_MATH(long) EMU_INTEGER_MATH(long long)
inline long long llabs(long long x) { return abs(x); }

#define EMU_UNARY(name)                                          \
    inline auto name(double x) { return __builtin_##name(x); }   \
    inline auto name(float x) { return __builtin_##name##f(x); } \
    inline auto name##f(float x) { return __builtin_##name##f(x); }
#define EMU_BINARY(name)                                                      \
    inline double name(double a, double b) { return __builtin_##name(a, b); } \
    inline float name(float a, float b) { return __builtin_##name##f(a, b); } \
    inline float name##f(float a, float b) { return __builtin_##name##f(a, b); }
EMU_UNARY(sqrt) EMU_UNARY(floor) EMU_UNARY(ceil) EMU_UNARY(trunc) EMU_UNARY(round) EMU_UNARY(fabs)
EMU_UNARY(rint) EMU_UNARY(lrint) EMU_UNARY(llrint)
EMU_BINARY(fmin) EMU_BINARY(fmax) EMU_BINARY(fmod) EMU_BINARY(copysign)

#define EMU_FLOAT_MATH(T, letter)                               \
    inline T abs(T x) { return fabs(x); }                       \
    inline T min(T a, T b) { return fmin(a, b); }               \
    inline T max(T a, T b) { return fmax(a, b); }               \
    inline bool isnan(T x) { return __builtin_isnan(x); }       \
    inline bool isinf(T x) { return __builtin_isinf(x); }       \
    inline bool isfinite(T x) { return __builtin_isfinite(x); } \
    inline T __##letter##add_rn(T a, T b) { return a + b; }     \
    inline T __##letter##sub_rn(T a, T b) { return a - b; }     \
    inline T __##letter##mul_rn(T a, T b) { return a * b; }     \
    inline T __##letter##div_rn(T a, T b) { return a / b; }     \
    inline T __##letter##sqrt_rn(T x) { return sqrt(x); }       \
    inline int __##T##2int_rn(T x) { return rint(x); }          \
    inline int __##T##2int_rd(T x) { return floor(x); }         \
    inline int __##T##2int_rz(T x) { return x; }                \
    inline long long __##T##2ll_rn(T x) { return rint(x); }     \
    inline long long __##T##2ll_rd(T x) { return floor(x); }
EMU_FLOAT_MATH(float, f) EMU_FLOAT_MATH(double, d)

inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
