/* What nvcc declares by itself, as far as libclang needs it to give each expression its type. */
#pragma clang system_header
#pragma clang force_cuda_host_device begin

#include <algorithm>
#include <assert.h>
#include <cmath>
#include <cuda_runtime.h>
#include <new>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#undef __global__
#undef __device__
#undef __constant__
#undef __shared__
#undef __managed__
#undef __launch_bounds__
#define __global__ __attribute__((global))
#define __device__ __attribute__((annotate("device")))
#define __constant__ __attribute__((annotate("constant")))
#define __shared__ __attribute__((annotate("shared")))
#define __managed__ __device__
#define __launch_bounds__(...)
#define __noinline__
/* clang has a built-in __syncthreads that no host function may call, so the name is replaced. */
#define __syncthreads syncthreads
#define __CUDACC__ 1
#ifndef CUPORT_HOST
#define __CUDA_ARCH__ 750
#endif
/* The program has to take the branches that it takes under nvcc. */
#define __NVCC__ 1
#define __CUDACC_VER_MAJOR__ (CUDART_VERSION / 1000)
#define __CUDACC_VER_MINOR__ (CUDART_VERSION % 1000 / 10)
#undef __clang__
#undef __clang_major__
#undef __clang_minor__
#undef __llvm__
#undef __CUDA__

extern "C" int cudaConfigureCall(dim3, dim3, size_t = 0, cudaStream_t = 0);
extern "C" int __cudaPushCallConfiguration(dim3, dim3, size_t = 0, cudaStream_t = 0);
template <class T> cudaError_t cudaMemcpyToSymbol(const T &, const void *, size_t, size_t = 0, cudaMemcpyKind = cudaMemcpyHostToDevice);
template <class T> cudaError_t cudaMemcpyFromSymbol(void *, const T &, size_t, size_t = 0, cudaMemcpyKind = cudaMemcpyDeviceToHost);
template <class T> cudaError_t cudaMemcpyToSymbolAsync(const T &, const void *, size_t, size_t = 0, cudaMemcpyKind = cudaMemcpyHostToDevice, cudaStream_t = 0);
template <class T> cudaError_t cudaGetSymbolAddress(void **, const T &);
template <class T> cudaError_t cudaFuncSetCacheConfig(T *, cudaFuncCache);
template <class T> cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *, T *);
extern const uint3 threadIdx, blockIdx, blockDim, gridDim;
const int warpSize = 32;

typedef unsigned int uint;
typedef unsigned long long cuportWide;

using std::abs, std::fabs, std::sqrt, std::exp, std::exp2, std::log, std::log2, std::log10, std::pow,
    std::sin, std::cos, std::tan, std::asin, std::acos, std::atan, std::atan2, std::floor, std::ceil,
    std::fmod, std::fmin, std::fmax, std::isnan, std::isinf, std::isfinite, std::signbit, std::ldexp, std::frexp,
    std::modf, std::sinh, std::cosh, std::tanh, std::round, std::trunc, std::rint, std::copysign, std::fma, std::hypot,
    std::cbrt, std::erf, std::erfc, std::log1p, std::expm1, std::nearbyint, std::lgamma, std::tgamma, std::asinh,
    std::acosh, std::atanh;

void syncthreads(), __threadfence(), __threadfence_block(), __threadfence_system(),
    __syncwarp(unsigned = ~0u), __trap();
int __syncthreads_count(int), __syncthreads_and(int), __syncthreads_or(int), __any(int), __all(int),
    __any_sync(unsigned, int), __all_sync(unsigned, int);
bool any(bool), all(bool);
unsigned __ballot(int), ballot(bool), __ballot_sync(unsigned, int), __activemask();
long long clock64();
unsigned __match_any_sync(unsigned, unsigned);

/* These are templates, so that a program's own function of the same name is preferred. */
#define CUPORT_SHUFFLE(name) \
    template <class T> T name(T, int, int = 32); \
    template <class T> T name##_sync(unsigned, T, int, int = 32);
CUPORT_SHUFFLE(__shfl) CUPORT_SHUFFLE(__shfl_up) CUPORT_SHUFFLE(__shfl_down) CUPORT_SHUFFLE(__shfl_xor)
template <class T> T __ldg(const T *);

#define CUPORT_ATOMIC(name, T) template <class...> T name(T *, T);
#define CUPORT_ATOMICS(T) \
    CUPORT_ATOMIC(atomicAdd, T) CUPORT_ATOMIC(atomicSub, T) CUPORT_ATOMIC(atomicExch, T) \
    CUPORT_ATOMIC(atomicMin, T) CUPORT_ATOMIC(atomicMax, T) CUPORT_ATOMIC(atomicAnd, T) \
    CUPORT_ATOMIC(atomicOr, T) CUPORT_ATOMIC(atomicXor, T) template <class...> T atomicCAS(T *, T, T);
CUPORT_ATOMICS(int) CUPORT_ATOMICS(unsigned) CUPORT_ATOMICS(cuportWide)
CUPORT_ATOMIC(atomicAdd, float) CUPORT_ATOMIC(atomicExch, float) CUPORT_ATOMIC(atomicAdd, double)
CUPORT_ATOMIC(atomicInc, unsigned) CUPORT_ATOMIC(atomicDec, unsigned)

#define CUPORT_EXTREMES(Result, A, B) Result min(A, B), max(A, B);
#define CUPORT_MIXED(Result, Other) \
    CUPORT_EXTREMES(Result, Result, Result) CUPORT_EXTREMES(Other, Other, Other) \
    CUPORT_EXTREMES(Result, Result, Other) CUPORT_EXTREMES(Result, Other, Result)
CUPORT_MIXED(unsigned, int) CUPORT_MIXED(unsigned long, long) CUPORT_MIXED(cuportWide, long long)
CUPORT_MIXED(double, float)
unsigned umin(unsigned, unsigned), umax(unsigned, unsigned);

int __mul24(int, int), __mulhi(int, int), __popc(unsigned), __popcll(cuportWide), __clz(int),
    __clzll(long long), __ffs(int), __ffsll(long long), __float_as_int(float), __float2int_rn(float),
    __float2int_rz(float), __float2int_rd(float), __float2int_ru(float), __double2int_rn(double),
    __double2int_rz(double), __double2hiint(double), __double2loint(double);
cuportWide __umul64hi(cuportWide, cuportWide), __brevll(cuportWide), ullmin(cuportWide, cuportWide),
    ullmax(cuportWide, cuportWide), __float2ull_rn(float), __float2ull_rz(float);
long long __mul64hi(long long, long long), llmin(long long, long long), llmax(long long, long long),
    __float2ll_rn(float), __float2ll_rz(float), __double2ll_rn(double), __double2ll_rz(double);
double __int2double_rn(int), __ddiv_rn(double, double), __dsub_rn(double, double), __drcp_rn(double),
    __dsqrt_rn(double), __fma_rn(double, double, double);
unsigned __byte_perm(unsigned, unsigned, unsigned), __double2uint_rn(double), __double2uint_rz(double);
unsigned __umul24(unsigned, unsigned), __umulhi(unsigned, unsigned), __brev(unsigned),
    __sad(int, int, unsigned), __usad(unsigned, unsigned, unsigned), __float_as_uint(float),
    __float2uint_rn(float), __float2uint_rz(float), __float2uint_rd(float), __float2uint_ru(float);
long long __double_as_longlong(double);
double __longlong_as_double(long long), __hiloint2double(int, int), rsqrt(double), __dadd_rn(double, double),
    __dmul_rn(double, double);
float __int_as_float(int), __uint_as_float(unsigned), __int2float_rn(int), __uint2float_rn(unsigned),
    __saturatef(float), __fdividef(float, float), fdividef(float, float), __fadd_rn(float, float),
    __fsub_rn(float, float), __fmul_rn(float, float), __fdiv_rn(float, float), __frcp_rn(float),
    __fsqrt_rn(float), __fmaf_rn(float, float, float), __double2float_rn(double), rsqrtf(float), rsqrt(float);
#define CUPORT_DIRECTED(way) \
    float __fadd_##way(float, float), __fsub_##way(float, float), __fmul_##way(float, float), \
        __fdiv_##way(float, float), __frcp_##way(float), __fsqrt_##way(float), __double2float_##way(double), \
        __int2float_##way(int), __uint2float_##way(unsigned), __fmaf_##way(float, float, float); \
    double __dadd_##way(double, double), __dsub_##way(double, double), __dmul_##way(double, double), \
        __ddiv_##way(double, double), __drcp_##way(double), __dsqrt_##way(double), __fma_##way(double, double, double); \
    int __double2int_##way(double); \
    unsigned __double2uint_##way(double); \
    long long __double2ll_##way(double), __float2ll_##way(float);
CUPORT_DIRECTED(rd) CUPORT_DIRECTED(ru) CUPORT_DIRECTED(rz)
template <class...> float saturate(float);
template <class...> int mul24(int, int);
template <class...> unsigned umul24(unsigned, unsigned);
template <class...> int float_as_int(float);
template <class...> float int_as_float(int);

template <class T, cudaTextureReadMode> struct CuportRead { typedef T Type; };
template <class T> struct CuportRead<T, cudaReadModeNormalizedFloat> {
    template <class V> static auto of(V *v, int, int) -> decltype(v->w, float4());
    template <class V> static auto of(V *v, int, long) -> decltype(v->y, float2());
    static float of(...);
    typedef decltype(of((T *)0, 0, 0)) Type;
};

template <class T, int = 1, cudaTextureReadMode = cudaReadModeElementType>
struct texture : textureReference {
    texture(int normalized = 0, cudaTextureFilterMode filter = cudaFilterModePoint, cudaTextureAddressMode edge = cudaAddressModeClamp)
        : textureReference{0, normalized, filter, {edge, edge, edge}, cudaCreateChannelDesc<T>()} {}
};
template <class T, int = 1> struct surface : textureReference {};
cudaError_t cudaBindSurfaceToArray(const textureReference &, cudaArray_const_t, const cudaChannelFormatDesc & = cudaChannelFormatDesc());

#define CUPORT_SURFACE(name, ...) \
    template <class T, int type> \
    void name##write(T, surface<void, type>, __VA_ARGS__, cudaSurfaceBoundaryMode = cudaBoundaryModeTrap); \
    template <class T, int type> \
    void name##read(T *, surface<void, type>, __VA_ARGS__, cudaSurfaceBoundaryMode = cudaBoundaryModeTrap); \
    template <class T, int type> \
    T name##read(surface<void, type>, __VA_ARGS__, cudaSurfaceBoundaryMode = cudaBoundaryModeTrap);
CUPORT_SURFACE(surf1D, int) CUPORT_SURFACE(surf2D, int, int) CUPORT_SURFACE(surf3D, int, int, int)
CUPORT_SURFACE(surf2DLayered, int, int, int)

template <class T> struct CuportSame { typedef T Type; };

#define CUPORT_FETCH(name, ...) \
    template <class T, int type, cudaTextureReadMode mode> \
    typename CuportRead<T, mode>::Type name(texture<T, type, mode>, __VA_ARGS__);
CUPORT_FETCH(tex1Dfetch, int) CUPORT_FETCH(tex1D, float) CUPORT_FETCH(tex2D, float, float)
CUPORT_FETCH(tex3D, float, float, float) CUPORT_FETCH(tex1DLayered, float, int)
CUPORT_FETCH(tex2DLayered, float, float, int) CUPORT_FETCH(texCubemap, float, float, float)
CUPORT_FETCH(texCubemapLayered, float, float, float, int)
