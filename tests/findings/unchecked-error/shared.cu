// A launch asks for too much shared memory.
#include "../twin.h"

__global__ void sort() {}

void program(bool mended)
{
    sort<<<1, 32, mended ? 40000 : 60000>>>(); //~ unchecked-error: may have 49152
}
