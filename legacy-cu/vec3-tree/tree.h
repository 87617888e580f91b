#ifndef TREE_H
#define TREE_H

#include <cuport/layout.h>

#include "vec3.h"

// A cube of the octree, as seen from afar.
template <class T>
struct Cell {
    vec3<T> com; // centre of mass
    T mass;
    T size;   // edge length
    T offset; // from the cube's centre to com
};

template <class T>
struct Params {
    T theta; // a cell at distance d is taken whole if size < theta * (d - offset)
    T eps2;  // the square of the Plummer softening length
    T dt;
    int n;
};

struct Layouts {
    template <class T, class V>
    __host__ __device__ static void visitAs(V &visitor)
    {
        LAYOUT_STRUCT(vec3<T>);
        LAYOUT_FIELD(vec3<T>, x);
        LAYOUT_FIELD(vec3<T>, y);
        LAYOUT_FIELD(vec3<T>, z);
        LAYOUT_STRUCT(Cell<T>);
        LAYOUT_FIELD(Cell<T>, com);
        LAYOUT_FIELD(Cell<T>, mass);
        LAYOUT_FIELD(Cell<T>, size);
        LAYOUT_FIELD(Cell<T>, offset);
        LAYOUT_STRUCT(Params<T>);
        LAYOUT_FIELD(Params<T>, theta);
        LAYOUT_FIELD(Params<T>, eps2);
        LAYOUT_FIELD(Params<T>, dt);
        LAYOUT_FIELD(Params<T>, n);
    }

    template <class V>
    __host__ __device__ static void visit(V &visitor)
    {
        visitAs<float>(visitor);
        visitAs<double>(visitor);
    }
};

#endif
