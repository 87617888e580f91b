#ifndef RUN_H
#define RUN_H

#include <cuport/layout.h>

// A stretch of equal keys, and the sum of their values.
struct Run {
    int key;
    int value;
};

struct Layouts {
    template <class V>
    __host__ __device__ static void visit(V &visitor)
    {
        LAYOUT_STRUCT(Run);
        LAYOUT_FIELD(Run, key);
        LAYOUT_FIELD(Run, value);
    }
};

#endif
