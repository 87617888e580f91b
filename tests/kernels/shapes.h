#include <stddef.h>
#include <vector_types.h>

struct row {
    double *arr;
    int n;
};

template <class T>
struct Tree {
    char tag;
    T value;
    Tree *children;
    unsigned count;
};

struct Padded {
    char tag;
    float4 vector;
};

struct Scene {
    bool lit;
    Padded corner;
    const unsigned char *flags;
    Padded *items;
    size_t count;
    row pair[2];
    row *spare;
    short *maybe;
    float **jagged;
    Tree<double> *tree;
};

struct Tiny {
    int *x, *y;
    unsigned char n;
};
