// cuBLAS as `cublas.h` has it: letters, scalars by value, and a status that is asked for.
#include <cublas.h>

#define CALL(routine, ...) routine(__VA_ARGS__)
#define CALL_FOR(result, routine, ...) result = routine(__VA_ARGS__)
#define OP(i) "nTC"[(i) % 3]
#define UPLO(i) "Lu"[(i) % 2]
#define SIDE(i) "lR"[(i) % 2]
#define DIAG(i) "NU"[(i) % 2]
#define ALPHA alpha
#define BETA beta
#define REAL real
#define INTO_C
#define ONLY_NEW(P)

#include "blas.h"

int main()
{
    printf("init %d\n", cublasInit());
    callAll();
    printf("status %d\n", cublasGetError());

    float *a, every_other[5] = {1, -1, 2, -1, 3};
    cublasAlloc(16, sizeof *a, (void **)&a);
    cublasSetVector(3, sizeof *a, every_other, 2, a, 1);
    cublasSscal(3, 10, a, 1);
    cublasGetVector(2, sizeof *a, a, 2, every_other, 3);
    printf("strided %g %g %g\n", every_other[0], every_other[2], every_other[3]);
    printf("freed %d\n", cublasFree(a));
    return cublasShutdown();
}
