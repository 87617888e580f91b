// cuFFT in each rank, type and layout. A weighted sum stands for each result, to few enough digits.
#include <cufft.h>
#include <vector>

#include "digest.h"

const int ROOM = 4096;

template <class Real>
struct Signals {
    Real *in, *out;

    Signals()
    {
        Random random(3);
        std::vector<Real> values(2 * ROOM);
        for (int i = 0; i < ROOM; i++)
            values[i] = random.below(17) - 8.0;
        cudaMalloc(&in, 2 * ROOM * sizeof(Real)), out = in + ROOM;
        cudaMemcpy(in, &values[0], 2 * ROOM * sizeof(Real), cudaMemcpyHostToDevice);
    }

    // Of rows that are `pitch` apart, the first `width` values count.
    double sum(const Real *result, int rows = 1, int width = ROOM, int pitch = ROOM)
    {
        std::vector<Real> values(rows * pitch);
        cudaMemcpy(&values[0], result, values.size() * sizeof(Real), cudaMemcpyDeviceToHost);
        Random weights(9);
        double total = 0;
        for (int i = 0; i < rows * pitch; i++)
            total += i % pitch < width ? (2 * weights.unit() - 1) * values[i] : 0;
        return total;
    }
};

#define TRANSFORMS(Real, Complex, C2C, R2C, C2R, format)                                           \
    for (int rank = 1; rank <= 3; rank++) {                                                        \
        int sizes[] = {3, 5, 14 + rank % 2}, *n = sizes + 3 - rank, box[] = {4, 6, 16};            \
        const int rows = 2 * (rank > 1 ? 5 : 1) * (rank > 2 ? 3 : 1), half = sizes[2] / 2 + 1;     \
        cufftHandle plan, back;                                                                    \
        Signals<Real> a, b, c, d;                                                                  \
        cufftPlanMany(&plan, rank, n, NULL, 1, 0, NULL, 1, 0, CUFFT_##C2C, 2);                     \
        cufftExec##C2C(plan, (Complex *)a.in, (Complex *)a.out, CUFFT_FORWARD);                    \
        cufftExec##C2C(plan, (Complex *)a.in, (Complex *)a.in, CUFFT_INVERSE);                     \
        printf(#C2C " %d:" format format, rank, a.sum(a.out), a.sum(a.in));                        \
        cufftPlanMany(&plan, rank, n, box + 3 - rank, 2, 800, n, 2, 1, CUFFT_##C2C, 2);            \
        cufftExec##C2C(plan, (Complex *)b.in, (Complex *)b.out, CUFFT_FORWARD);                    \
        printf(", embedded" format "\n", b.sum(b.out));                                            \
        cufftPlanMany(&plan, rank, n, NULL, 1, 0, NULL, 1, 0, CUFFT_##R2C, 2);                     \
        cufftPlanMany(&back, rank, n, NULL, 1, 0, NULL, 1, 0, CUFFT_##C2R, 2);                     \
        cufftExec##R2C(plan, c.in, (Complex *)c.out);                                              \
        printf(#R2C " %d:" format, rank, c.sum(c.out));                                            \
        cufftExec##C2R(back, (Complex *)c.out, c.in);                                              \
        printf(format, c.sum(c.in));                                                               \
        cufftExec##R2C(plan, d.in, (Complex *)d.in);                                               \
        printf(", in place" format, d.sum(d.in, rows, 2 * half, 2 * half));                        \
        cufftExec##C2R(back, (Complex *)d.in, d.in);                                               \
        printf(format "\n", d.sum(d.in, rows, sizes[2], 2 * half));                                \
    }

int main()
{
    TRANSFORMS(float, cufftComplex, C2C, R2C, C2R, " %.0f")
    TRANSFORMS(double, cufftDoubleComplex, Z2Z, D2Z, Z2D, " %.6f")

    cufftHandle plans[3], none;
    cufftPlan1d(plans, 12, CUFFT_C2C, 3);
    cufftPlan2d(plans + 1, 4, 9, CUFFT_C2C);
    cufftPlan3d(plans + 2, 2, 3, 6, CUFFT_C2C);
    for (int i = 0; i < 3; i++) {
        Signals<float> a;
        cufftSetCompatibilityMode(plans[i], CUFFT_COMPATIBILITY_FFTW_PADDING);
        cufftExecC2C(plans[i], (cufftComplex *)a.in, (cufftComplex *)a.out, CUFFT_FORWARD);
        printf("plan of rank %d: %.1f\n", i + 1, a.sum(a.out));
    }
    printf("no size %d\n", cufftPlan1d(&none, 0, CUFFT_C2C, 1));
    printf("destroyed %d\n", cufftDestroy(*plans));
    printf("again %d\n", cufftDestroy(*plans));
}
