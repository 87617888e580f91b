#ifndef POINT_H
#define POINT_H

#include <vector_types.h>

#include <cuport/layout.h>

struct Point {
    float3 x;
    int3 y;
    float z;
    int w;
};

struct InputStruct {
    unsigned char mirror; // seven bytes of padding follow
    double scale;
    float3 shift;
    int step;
};

struct Layouts {
    template <class V>
    __host__ __device__ static void visit(V &visitor)
    {
        LAYOUT_STRUCT(Point);
        LAYOUT_FIELD(Point, x);
        LAYOUT_FIELD(Point, y);
        LAYOUT_FIELD(Point, z);
        LAYOUT_FIELD(Point, w);
        LAYOUT_STRUCT(InputStruct);
        LAYOUT_FIELD(InputStruct, mirror);
        LAYOUT_FIELD(InputStruct, scale);
        LAYOUT_FIELD(InputStruct, shift);
        LAYOUT_FIELD(InputStruct, step);
    }
};

#endif
