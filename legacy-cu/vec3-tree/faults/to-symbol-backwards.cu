// Reading a symbol takes cudaMemcpyFromSymbol; no direction argument turns ToSymbol around.

#include <stdio.h>
#include <stdlib.h>

#include <cutil.h>

#include "../tree.h"

__constant__ Params<float> params;

int main()
{
    Params<float> host = {0.5f, 0.0025f, 0.01f, 100};
    CUDA_SAFE_CALL(cudaMemcpyToSymbol(params, &host, sizeof host));
    CUDA_SAFE_CALL(cudaMemcpyToSymbol(params, &host, sizeof host, 0, cudaMemcpyDeviceToHost));
    return 0;
}
