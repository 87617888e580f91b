// Structs that bindgen has to give twins of.
#include <vector_types.h>

template <class T>
struct Pair {
    T first, second;
};

template <class T, int N>
struct Fixed {
    T items[N];
};

template <class T>
struct Either {
    union {
        T value;
        int code;
    };
};

template <class T>
struct __align__(16) Triple {
    T items[3];
};

enum Mode { OFF, ON };

struct Base {
    short id;
};

#pragma pack(push, 1)
struct Packed {
    char tag;
    unsigned low : 7, high : 30;
    double value;
};
#pragma pack(pop)

struct Mixed : Base {
    unsigned kind : 3, : 2, level : 9;
    char after;
    union {
        int whole;
        float real;
    };
    Mode mode;
    float grid[2][3];
    Pair<Pair<double>> corners;
    Either<float> either;
    Packed packed;
    Triple<float> triple;
    Fixed<float, 3> weights;
    float4 vector;
};

struct Octree {
    Octree *children[8];
    const Base *base;
    Fixed<float, 5> *weights;
};

// No kernel can take it, but its binding has to compile.
struct Foreign {
    int (*callback)(int);
    const void *anything;
    struct Hidden *hidden;
    long double precise;
};

// bindgen does not read these two as the device compiler does.
struct Seen {
#ifdef __CUDA_ARCH__
    float time;
#else
    double time;
#endif
    double rest;
};

struct Inner {
#ifdef __CUDACC__
    int extra;
#endif
    int count;
};

struct Holder {
    Holder *next;
    Inner *inner;
};
