// What the port's kernels and its Rust code have in common.
#ifndef RECORDS_H
#define RECORDS_H

#include "vec3.h"

template <class T>
struct Body {
    T mass;
    vec3<T> position, velocity;
};

template <class T>
struct Field {
    vec3<T> acceleration;
    T potential;
};

// A point mass: a body, or a node from afar.
template <class T>
struct Source {
    vec3<T> position;
    T mass;
};

// The sorted bodies from `first` on. A node has two children, side by side, or none (0).
struct Node {
    unsigned first, count, children, parent_count;
};

template <class T>
struct Moments {
    Source<T> centre; // of mass
    vec3<T> squares;  // the sums of 3 m x x, 3 m y y and 3 m z z, from the centre
    vec3<T> products; // the same for x y, x z and y z
    T radius;         // no body is further from the centre
    T reach2;         // it is taken whole from beyond the root of this
    vec3<T> low, high;
    T unused0, unused1;
};

struct Tally {
    unsigned nodes, groups, next_group, not_finite;
};

#endif
