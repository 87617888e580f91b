// Each program here has one bug, and is its own corrected twin when it is given an argument.
//
// `//~ KIND: text` marks the finding's line and a part of its message, `//~ label` a related
// place, `//~ note: text` a part of a note, and `//~ help: text` a part of the mend.

#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void program(bool mended);

int main(int argc, char **)
{
    program(argc > 1);
    return cudaDeviceSynchronize() != cudaSuccess;
}
