// As reported: the copy succeeds, then the host reads through the device pointer.

#include <stdio.h>
#include <stdlib.h>

#include <cutil.h>

#include "../point.h"

int main()
{
    Point *a = (Point *)malloc(sizeof(Point));
    a->x = make_float3(1, 2, 3);
    a->y = make_int3(1, 2, 3);
    a->z = 10;
    a->w = 3;

    Point *d_a = NULL;
    CUDA_SAFE_CALL(cudaMalloc((void **)&d_a, sizeof(Point)));
    CUDA_SAFE_CALL(cudaMemcpy(d_a, a, sizeof(Point), cudaMemcpyHostToDevice));
    if (d_a != NULL)
        printf("the copy exists\n");
    printf("z = %f\n", d_a->z);
    return 0;
}
