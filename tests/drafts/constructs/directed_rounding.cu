// Each operation is rounded in each direction, for all pairs of some awkward numbers.
#include "../arrays.h"

__global__ void bounds(const double *in, long long *out)
{
    double a = in[threadIdx.x], b = in[threadIdx.y];
    float x = __double2float_rz(a), y = __double2float_ru(b);
    double all[] = {__dadd_rd(a, b), __dadd_ru(a, b), __dsub_rz(a, b), __dmul_rd(a, b), __dmul_ru(a, b), __dmul_rz(a, b),
                    __ddiv_rd(a, b), __ddiv_ru(a, b), __dsqrt_ru(a), __drcp_rd(b), __fadd_rz(x, y), __fmul_ru(x, y),
                    __fdiv_rd(x, y), __fsqrt_rd(x), __double2float_rd(a), __int2float_ru(threadIdx.x * 16777217)};
    for (int i = 0; i < 16; i++)
        out[(threadIdx.y * 14 + threadIdx.x) * 16 + i] = isnan(all[i]) ? 1 : __double_as_longlong(all[i]);
}

int main()
{
    double in[] = {0, -0.0, 1, -1, 0.1, -3, 1e-30, 1.7e308, -1.1e308, 3e38, 1e-310, -5e-324, 1e-44, INFINITY};
    bounds<<<1, dim3(14, 14)>>>(uploaded(in, 14), numbers<long long>(14 * 14 * 16));
    return finished();
}
