// Until CUDA 5 a symbol could be named by a string. The cast bypasses cuport's shim for that.

#include <stdio.h>
#include <stdlib.h>

#include <cutil.h>

#include "../tree.h"

__constant__ Params<float> params;

int main()
{
    Params<float> host = {0.5f, 0.0025f, 0.01f, 100};
    CUDA_SAFE_CALL(cudaMemcpyToSymbol((const void *)"params", &host, sizeof host));
    return 0;
}
