// The maths library, which nvcc inlines as thousands of instructions, and half precision.

#include <cuda_fp16.h>
#include <stdio.h>

#define FUNCTIONS(F)                                                                               \
    F(sin(1000 * x))                                                                               \
    F(cos(x))                                                                                      \
    F(tan(x)) F(exp(x)) F(log(x)) F(pow(x, x)) F(atan2(x, 2 - x)) F(acos(x / 9)) F(erf(x))         \
        F(tgamma(x)) F(cbrt(x)) F(rsqrt(x)) F(fmod(1000 * x, x + 1)) F(tanh(x)) F(hypot(x, 3 * x)) \
            F(log1p(x)) F(round(10 * x)) F(ldexp(x, 5)) F(j0(x)) F(__half2float(__hfma(            \
                __float2half(x), __float2half(3), __hsub(__float2half(x), __float2half(1)))))      \
                F(__high2float(__hmul2(__floats2half2_rn(1, x),                                    \
                                       __hadd2(__float2half2_rn(x), __float2half2_rn(2)))))        \
                    F(__hlt(__float2half(x), __float2half(2)))

template <class T>
__global__ void table(int digits)
{
#define ROW(call)                                                                                  \
    printf("%s:", #call);                                                                          \
    for (T x = 0.375; x < 8; x += 1.5)                                                             \
        printf(digits > 4 ? " %.11g" : " %.4g", (double)(call));                                   \
    printf("\n");
    FUNCTIONS(ROW)
}

int main()
{
    table<float><<<1, 1>>>(4);
    table<double><<<1, 1>>>(11);
    return cudaDeviceSynchronize();
}
