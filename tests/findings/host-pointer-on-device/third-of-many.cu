// One inner pointer of an array of structs was not patched.
#include "../twin.h"

struct Row { long tag; double *values; };

__global__ void clear(Row *rows)
{
    rows[threadIdx.x].values[1] = 0; //~ host-pointer-on-device: write of 8 bytes
} //~ note: offset 40 of a device allocation of 64 bytes

void program(bool mended)
{
    Row rows[4], *device;
    for (int i = 0; i < 4; i++) {
        rows[i].values = new double[2];
        if (i != 2 || mended)
            cudaMalloc(&rows[i].values, 16);
    }
    cudaMalloc(&device, sizeof rows); //~ what holds the pointer was allocated here
    cudaMemcpy(device, rows, sizeof rows, cudaMemcpyHostToDevice); //~ the pointer was copied here
    clear<<<1, 4>>>(device);
}
