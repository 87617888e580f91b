// A block has too many threads.
#include "../twin.h"

__global__ void paint() {}

void program(bool mended)
{
    paint<<<1, dim3(40, mended ? 25 : 40)>>>(); //~ unchecked-error: has 1600 threads, and may have 1024
}
