// The base classes and the functor that Thrust has dropped.
#include <thrust/device_vector.h>
#include <thrust/functional.h>
#include <thrust/transform_reduce.h>

struct square : thrust::unary_function<int, int> {
    __host__ __device__ result_type operator()(argument_type x) const { return x * x; }
};

struct add : thrust::binary_function<int, int, int> {
    __host__ __device__ int operator()(int a, int b) const { return a + b; }
};

int main()
{
    thrust::device_vector<int> threes(100, 3);
    printf("%d\n", thrust::transform_reduce(threes.begin(), threes.end(), square(), 0, add()));
    printf("%d\n", thrust::identity<int>()(5));
}
