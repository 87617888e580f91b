#include "../twin.h"

#if __CUDA_ARCH__ >= 130
typedef double real;
#else
typedef float real;
#endif

struct Spring {
    real stiffness, rest, preload;
};
typedef struct {
    int id;
#ifdef __CUDA_ARCH__
    int scratch;
#endif
} Cell;
struct Same {
    char tag;
    double value;
    __host__ __device__ ~Same() {}
};

__global__ void pull(float *out, Spring spring) { *out = spring.rest > 0; }
__global__ void pullAll(float *out, const Spring *__restrict__ springs) { *out = springs[0].rest; }
template <class T>
__global__ void number(T *cells) { cells->id = 1; }
__global__ void same(Same *all, Same one) { all->value = one.value; }

void program(bool)
{
    float *out = zeros<float>(32);
    if (bug() == 0)
        pull<<<1, 1>>>(out, Spring{2, 1, 10}); //~ layout-mismatch: `Spring` has 12 bytes on the host and 24 bytes on the device
    if (bug() == 1)
        pullAll<<<1, 1>>>(out, zeros<Spring>(4)); //~ layout-mismatch: `Spring` has 12 bytes
    if (bug() == 2)
        number<<<1, 1>>>(zeros<Cell>(4)); //~ layout-mismatch: has 4 bytes on the host and 8 bytes
    same<<<1, 1>>>(zeros<Same>(1), Same());
}
