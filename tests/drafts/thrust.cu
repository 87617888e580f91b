// Thrust's vectors, algorithms and iterators, with the program's own functors.
#include <iostream>
#include <iterator>
#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/equal.h>
#include <thrust/extrema.h>
#include <thrust/gather.h>
#include <thrust/generate.h>
#include <thrust/host_vector.h>
#include <thrust/inner_product.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/random.h>
#include <thrust/remove.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/transform_reduce.h>
#include <thrust/unique.h>

struct Scaled {
    const float factor;
    Scaled(float factor) : factor(factor) {}
    __host__ __device__ float operator()(const float &x, const float &y) const { return factor * x + y; }
};

struct IsOdd {
    __device__ bool operator()(int value) const { return value % 2 != 0; }
};

struct Noise : thrust::unary_function<int, float> {
    __host__ __device__ float operator()(int index) const
    {
        thrust::default_random_engine engine(7);
        engine.discard(index);
        return thrust::uniform_real_distribution<float>(-1, 1)(engine);
    }
};

struct AddKey {
    template <class Tuple> __device__ void operator()(Tuple both) { thrust::get<1>(both) += thrust::get<0>(both); }
};

template <class Vector> static void show(const char *name, const Vector &values)
{
    thrust::host_vector<typename Vector::value_type> copy = values;
    std::cout << name << ' ' << copy.size() << ": ";
    thrust::copy(copy.end() - 5, copy.end(), std::ostream_iterator<typename Vector::value_type>(std::cout, " "));
    std::cout << '\n';
}

int main()
{
    const int count = 1100;
    thrust::host_vector<int> drawn(count);
    thrust::generate(drawn.begin(), drawn.end(), rand);
    thrust::device_vector<int> keys = drawn, other(count), sums(count);
    thrust::transform(keys.begin(), keys.end(), thrust::make_constant_iterator(50), keys.begin(), thrust::modulus<int>());

    thrust::device_vector<float> x(count), y(count, 0.5f);
    thrust::counting_iterator<int> first(0);
    thrust::transform(first, first + count, x.begin(), Noise());
    thrust::transform(x.begin(), x.end(), y.begin(), y.begin(), Scaled(2));
    thrust::for_each(thrust::make_zip_iterator(thrust::make_tuple(keys.begin(), y.begin())),
                     thrust::make_zip_iterator(thrust::make_tuple(keys.end(), y.end())), AddKey());
    y[1] = x[2];
    float dot = thrust::inner_product(x.begin(), x.end(), y.begin(), 0.0f);
    int odd = thrust::count_if(keys.begin(), keys.end(), IsOdd());
    int largest = thrust::max_element(keys.begin(), keys.end()) - keys.begin();
    std::cout << dot << ' ' << odd << ' ' << largest << ' ' << keys[largest] << '\n';
    // The smallest key is zero, which must not be taken for "not found".
    int smallest = thrust::min_element(keys.begin(), keys.end()) - keys.begin();
    std::cout << smallest << ' ' << keys[smallest] << '\n';

    thrust::sequence(other.begin(), other.end());
    thrust::sort_by_key(keys.begin(), keys.end(), other.begin());
    show("order", other);
    std::cout << thrust::equal(keys.begin(), keys.end(), keys.begin()) << '\n';
    thrust::device_vector<int> starts(50);
    thrust::lower_bound(keys.begin(), keys.end(), first, first + 50, starts.begin());
    show("starts", starts);
    thrust::exclusive_scan(other.begin(), other.end(), sums.begin(), 3);
    show("scan", sums);

    thrust::device_vector<int> distinct(count);
    sums.resize(thrust::reduce_by_key(keys.begin(), keys.end(), other.begin(), distinct.begin(), sums.begin()).second - sums.begin());
    show("sums", sums);
    distinct.erase(thrust::copy_if(other.begin(), other.end(), distinct.begin(), IsOdd()), distinct.end());
    show("odd", distinct);
    keys.resize(thrust::unique(keys.begin(), keys.end()) - keys.begin());
    keys.resize(thrust::remove_if(keys.begin(), keys.end(), IsOdd()) - keys.begin());
    show("even", keys);
}
