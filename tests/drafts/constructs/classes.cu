// Bases, destructors and virtual functions.
#include "../arrays.h"

struct Shape {
    int colour;
    __device__ Shape(int colour) : colour(colour) {}
    __device__ virtual ~Shape() {}
    __device__ virtual float area() const = 0;
};
struct Square : Shape {
    float side;
    __device__ Square(float side) : Shape(1), side(side) {}
    __device__ float area() const { return side * side; }
};
struct Frame : Square {
    double hole;
    __device__ Frame(float side) : Square(side), hole(0.5) {}
    __device__ float area() const { return Square::area() - hole; }
};

__global__ void makeShapes(Shape **shapes)
{
    shapes[threadIdx.x] = threadIdx.x ? (Shape *)new Frame(3) : new Square(2);
}

__global__ void areas(Shape **shapes, float *out)
{
    out[threadIdx.x] = shapes[threadIdx.x]->area() + shapes[threadIdx.x]->colour;
    delete shapes[threadIdx.x];
}

__global__ void localShapes(float *out)
{
    Square square(out[threadIdx.x]);
    Frame frame(4);
    const Shape &chosen = threadIdx.x ? square : frame;
    out[threadIdx.x] = chosen.area();
}

template <class T> struct Counter {
    T count;
    __device__ Counter() : count(3) {}
    __device__ void add(T amount) { count += amount; }
};
template <class T> struct Doubler : Counter<T> {
    int *log;
    __device__ Doubler(int *log) : log(log) {}
    __device__ ~Doubler() { *log = *log * 10 + this->count; }
    __device__ void twice(T amount) { this->add(amount); this->add(amount); }
};

__global__ void scopes(int *out)
{
    Doubler<int> outer(out);
    for (int i = 0; i < 3; i++) {
        Doubler<int> inner(out);
        if (i == 1)
            continue;
        inner.twice(i);
    }
    outer.twice(1);
}

int main()
{
    Shape **shapes = (Shape **)numbers<long>(2);
    makeShapes<<<1, 2>>>(shapes);
    areas<<<1, 2>>>(shapes, numbers<float>(2));
    localShapes<<<1, 2>>>(numbers<float>(2));
    scopes<<<1, 1>>>(numbers<int>(1));
    return finished();
}
