#ifndef DUMMY_H
#define DUMMY_H

#include <cuport/layout.h>

struct dummy {
    double *arr;
};

// The same with its length, for arrays that differ in size.
struct row {
    double *arr;
    int n;
};

struct Layouts {
    template <class V>
    __host__ __device__ static void visit(V &visitor)
    {
        LAYOUT_STRUCT(dummy);
        LAYOUT_FIELD(dummy, arr);
        LAYOUT_STRUCT(row);
        LAYOUT_FIELD(row, arr);
        LAYOUT_FIELD(row, n);
    }
};

#endif
