// More is copied than the symbol holds.
#include "../twin.h"

__constant__ float weights[4];

void program(bool mended)
{
    float host[5] = {0};
    cudaMemcpyToSymbol(weights, host, mended ? 16 : 20); //~ bad-copy: `weights`
}
