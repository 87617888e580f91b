/* Arithmetic on CUDA's vector types, component by component.
 *
 * `s / v` is (s / v.x, s / v.y, ...), as it has been since SDK 3.2. Older releases gave v / s. */
#ifndef CUPORT_CUTIL_MATH_H
#define CUPORT_CUTIL_MATH_H
#pragma GCC system_header

#include <cuda_runtime.h>
#include <math.h>

typedef unsigned int uint;
typedef unsigned short ushort;

/* Every function is a template, so that a program's own function of the same name is preferred.
 * Programs defined the functions that their SDK release lacked. */
#define CUPORT_MATH                                                                                \
    template <class... None>                                                                       \
    inline __host__ __device__

#ifndef __CUDACC__
CUPORT_MATH int min(int a, int b)
{
    return a < b ? a : b;
}
CUPORT_MATH int max(int a, int b)
{
    return a > b ? a : b;
}
CUPORT_MATH float rsqrtf(float x)
{
    return 1 / sqrtf(x);
}
#endif

/* clang-format off */

/* Each lists F(component) for the components of a vector. */
#define CUPORT_EACH2(F) F(x), F(y)
#define CUPORT_EACH3(F) F(x), F(y), F(z)
#define CUPORT_EACH4(F) F(x), F(y), F(z), F(w)
#define CUPORT_A(c) a.c
#define CUPORT_S(c) s
#define CUPORT_NEGATED(c) -a.c
#define CUPORT_PLUS(c) a.c + b.c
#define CUPORT_MINUS(c) a.c - b.c
#define CUPORT_TIMES(c) a.c * b.c
#define CUPORT_OVER(c) a.c / b.c
#define CUPORT_LESSER(c) cuportLesser(a.c, b.c)
#define CUPORT_GREATER(c) cuportGreater(a.c, b.c)
#define CUPORT_ABS(c) abs(a.c)
#define CUPORT_FABS(c) fabsf(a.c)
#define CUPORT_FLOOR(c) floorf(a.c)
#define CUPORT_FMOD(c) fmodf(a.c, b.c)
#define CUPORT_ADD_PRODUCT(c) sum += a.c * b.c

template <class T> inline __host__ __device__ T cuportLesser(T a, T b) { return a < b ? a : b; }
template <class T> inline __host__ __device__ T cuportGreater(T a, T b) { return a > b ? a : b; }
inline __host__ __device__ float cuportLesser(float a, float b) { return fminf(a, b); }
inline __host__ __device__ float cuportGreater(float a, float b) { return fmaxf(a, b); }

#define CUPORT_CONVERSIONS(T, N) \
    CUPORT_MATH T##N make_##T##N(T s) { return make_##T##N(CUPORT_EACH##N(CUPORT_S)); } \
    CUPORT_MATH T##N make_##T##N(float##N a) { return make_##T##N(CUPORT_EACH##N(CUPORT_A)); } \
    CUPORT_MATH T##N make_##T##N(int##N a) { return make_##T##N(CUPORT_EACH##N(CUPORT_A)); } \
    CUPORT_MATH T##N make_##T##N(uint##N a) { return make_##T##N(CUPORT_EACH##N(CUPORT_A)); }

#define CUPORT_OPERATOR(T, N, op, EACH) \
    CUPORT_MATH T##N operator op(T##N a, T##N b) { return make_##T##N(CUPORT_EACH##N(EACH)); } \
    CUPORT_MATH T##N operator op(T##N a, T b) { return a op make_##T##N(b); } \
    CUPORT_MATH T##N operator op(T a, T##N b) { return make_##T##N(a) op b; } \
    CUPORT_MATH void operator op##=(T##N &a, T##N b) { a = a op b; } \
    CUPORT_MATH void operator op##=(T##N &a, T b) { a = a op b; }

#define CUPORT_VECTOR(T, N, lesser, greater) \
    CUPORT_CONVERSIONS(T, N) \
    CUPORT_OPERATOR(T, N, +, CUPORT_PLUS) CUPORT_OPERATOR(T, N, -, CUPORT_MINUS) \
    CUPORT_OPERATOR(T, N, *, CUPORT_TIMES) CUPORT_OPERATOR(T, N, /, CUPORT_OVER) \
    CUPORT_MATH T##N operator-(T##N a) { return make_##T##N(CUPORT_EACH##N(CUPORT_NEGATED)); } \
    CUPORT_MATH T##N lesser(T##N a, T##N b) { return make_##T##N(CUPORT_EACH##N(CUPORT_LESSER)); } \
    CUPORT_MATH T##N greater(T##N a, T##N b) { return make_##T##N(CUPORT_EACH##N(CUPORT_GREATER)); } \
    CUPORT_MATH T##N clamp(T##N v, T##N low, T##N high) { return greater(low, lesser(v, high)); } \
    CUPORT_MATH T##N clamp(T##N v, T low, T high) { return clamp(v, make_##T##N(low), make_##T##N(high)); } \
    CUPORT_MATH T dot(T##N a, T##N b) { T sum = 0; CUPORT_EACH##N(CUPORT_ADD_PRODUCT); return sum; }

#define CUPORT_VECTORS(T, lesser, greater) \
    CUPORT_MATH T clamp(T v, T low, T high) { return cuportGreater(low, cuportLesser(v, high)); } \
    CUPORT_VECTOR(T, 2, lesser, greater) CUPORT_VECTOR(T, 3, lesser, greater) CUPORT_VECTOR(T, 4, lesser, greater) \
    CUPORT_MATH T##2 make_##T##2(T##3 a) { return make_##T##2(a.x, a.y); } \
    CUPORT_MATH T##3 make_##T##3(T##4 a) { return make_##T##3(a.x, a.y, a.z); } \
    CUPORT_MATH T##3 make_##T##3(T##2 a, T z = 0) { return make_##T##3(a.x, a.y, z); } \
    CUPORT_MATH T##4 make_##T##4(T##3 a, T w = 0) { return make_##T##4(a.x, a.y, a.z, w); }

CUPORT_VECTORS(float, fminf, fmaxf)
CUPORT_VECTORS(int, min, max)
CUPORT_VECTORS(uint, min, max)

#define CUPORT_BLENDS(V) \
    CUPORT_MATH V lerp(V a, V b, float t) { return a + t * (b - a); } \
    CUPORT_MATH V fracf(V a) { return a - floorf(a); } \
    CUPORT_MATH V smoothstep(V low, V high, V v) { const V t = clamp((v - low) / (high - low), 0.0f, 1.0f); return t * t * (3.0f - 2.0f * t); }

#define CUPORT_GEOMETRY(N) \
    CUPORT_MATH int##N abs(int##N a) { return make_int##N(CUPORT_EACH##N(CUPORT_ABS)); } \
    CUPORT_MATH float##N fabs(float##N a) { return make_float##N(CUPORT_EACH##N(CUPORT_FABS)); } \
    CUPORT_MATH float##N floorf(float##N a) { return make_float##N(CUPORT_EACH##N(CUPORT_FLOOR)); } \
    CUPORT_MATH float##N floor(float##N a) { return floorf(a); } \
    CUPORT_MATH float##N fmodf(float##N a, float##N b) { return make_float##N(CUPORT_EACH##N(CUPORT_FMOD)); } \
    CUPORT_MATH float length(float##N a) { return sqrtf(dot(a, a)); } \
    CUPORT_MATH float##N normalize(float##N a) { return a * (1 / length(a)); } \
    CUPORT_BLENDS(float##N)

CUPORT_BLENDS(float)
CUPORT_GEOMETRY(2)
CUPORT_GEOMETRY(3)
CUPORT_GEOMETRY(4)

/* clang-format on */

CUPORT_MATH float3 cross(float3 a, float3 b)
{
    return make_float3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

CUPORT_MATH float3 reflect(float3 incoming, float3 normal)
{
    return incoming - 2 * dot(normal, incoming) * normal;
}

#endif
