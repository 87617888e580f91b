/* Names that Thrust has dropped. */
#ifndef CUPORT_THRUST_H
#define CUPORT_THRUST_H

#if CUDART_VERSION >= 13000
namespace thrust
{
template <class Argument, class Result>
struct unary_function {
    typedef Argument argument_type;
    typedef Result result_type;
};

template <class First, class Second, class Result>
struct binary_function {
    typedef First first_argument_type;
    typedef Second second_argument_type;
    typedef Result result_type;
};

template <class T = void>
struct identity : unary_function<T, T> {
    __host__ __device__ T operator()(const T &value) const { return value; }
};

template <>
struct identity<void> {
    template <class T>
    __host__ __device__ T operator()(const T &value) const
    {
        return value;
    }
};
} // namespace thrust
#endif

#endif
