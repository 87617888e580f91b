/* Struct layouts, measured by whichever compiler sees the code: the host's or the device's. */
#ifndef CUPORT_LAYOUT_H
#define CUPORT_LAYOUT_H

#include <cuda_runtime.h>
#include <stddef.h>

/* A sample's header lists its structs and their fields with these macros, inside a function
 * `template <class V> static void visit(V &visitor)`. */
#define LAYOUT_STRUCT(T)                                                                           \
    (visitor.name(#T), visitor.fact("size", sizeof(T)), visitor.fact("align", __alignof__(T)))
#define LAYOUT_FIELD(T, field) visitor.fact(#field, offsetof(T, field))

struct LayoutFacts {
    enum { CAPACITY = 127 };
    unsigned int count;
    unsigned int values[CAPACITY];

    __host__ __device__ void name(const char *) {}
    __host__ __device__ void fact(const char *, size_t value)
    {
        const unsigned int index = count++;
        if (index < CAPACITY)
            values[index] = (unsigned int)value;
    }
};

#endif
