// Each program here has a bug, and is its own corrected twin when it is given an argument. One with
// several bugs has, in each run, the one that `bug()` counts to, in the order of their lines.
//
// `//~ KIND: text` marks the finding's line and a part of its message, `//~ label` a related
// place, `//~ note: text` a part of a note, and `//~ help: text` a part of the mend.

#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void program(bool mended);

inline int bug() { return getenv("BUG") ? atoi(getenv("BUG")) : -1; }

template <class T>
T *zeros(size_t count)
{
    T *made;
    cudaMalloc(&made, count * sizeof(T));
    cudaMemset(made, 0, count * sizeof(T));
    return made;
}

int main(int argc, char **)
{
    program(argc > 1);
    return cudaDeviceSynchronize() != cudaSuccess;
}
