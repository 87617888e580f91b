/* The intrinsics' older names, without the underscores. They are templates, so that a program's own
 * function of the same name is preferred. */
#ifndef CUPORT_INTRINSICS_H
#define CUPORT_INTRINSICS_H

#if CUDART_VERSION >= 13000
#define CUPORT_OLD_NAME(Result, name, parameters, value)                                           \
    template <class... None>                                                                       \
    static __device__ __forceinline__ Result name parameters                                       \
    {                                                                                              \
        return value;                                                                              \
    }

/* clang-format off */
CUPORT_OLD_NAME(float, saturate, (float x), __saturatef(x))
CUPORT_OLD_NAME(int, mul24, (int a, int b), __mul24(a, b))
CUPORT_OLD_NAME(unsigned, umul24, (unsigned a, unsigned b), __umul24(a, b))
CUPORT_OLD_NAME(int, mulhi, (int a, int b), __mulhi(a, b))
CUPORT_OLD_NAME(unsigned, mulhi, (unsigned a, unsigned b), __umulhi(a, b))
CUPORT_OLD_NAME(int, float_as_int, (float x), __float_as_int(x))
CUPORT_OLD_NAME(float, int_as_float, (int x), __int_as_float(x))
CUPORT_OLD_NAME(int, float2int, (float x), __float2int_rz(x))
CUPORT_OLD_NAME(float, int2float, (int x), __int2float_rn(x))
/* clang-format on */
#endif

#endif
