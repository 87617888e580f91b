/* Pairs, tuples, functors and random numbers. */
#pragma clang system_header

namespace thrust {

template <class A, class B> struct pair {
    typedef A first_type;
    typedef B second_type;
    A first;
    B second;

    pair() : first(), second() {}
    pair(A first, B second) : first(first), second(second) {}
    template <class C, class D> pair(const pair<C, D> &other) : first(other.first), second(other.second) {}
    bool operator==(const pair &other) const { return first == other.first && second == other.second; }
    bool operator<(const pair &other) const { return first < other.first || (!(other.first < first) && second < other.second); }
};

template <class A, class B> pair<A, B> make_pair(A first, B second) { return pair<A, B>(first, second); }

/* These apply `f` to each index of a tuple. */
#define CUPORT_LIST_1(f) f(0)
#define CUPORT_LIST_2(f) CUPORT_LIST_1(f), f(1)
#define CUPORT_LIST_3(f) CUPORT_LIST_2(f), f(2)
#define CUPORT_LIST_4(f) CUPORT_LIST_3(f), f(3)
#define CUPORT_LIST_5(f) CUPORT_LIST_4(f), f(4)
#define CUPORT_LIST_6(f) CUPORT_LIST_5(f), f(5)
#define CUPORT_LIST_7(f) CUPORT_LIST_6(f), f(6)
#define CUPORT_LIST_8(f) CUPORT_LIST_7(f), f(7)
#define CUPORT_ALL_1(f) f(0)
#define CUPORT_ALL_2(f) CUPORT_ALL_1(f) f(1)
#define CUPORT_ALL_3(f) CUPORT_ALL_2(f) f(2)
#define CUPORT_ALL_4(f) CUPORT_ALL_3(f) f(3)
#define CUPORT_ALL_5(f) CUPORT_ALL_4(f) f(4)
#define CUPORT_ALL_6(f) CUPORT_ALL_5(f) f(5)
#define CUPORT_ALL_7(f) CUPORT_ALL_6(f) f(6)
#define CUPORT_ALL_8(f) CUPORT_ALL_7(f) f(7)
#define CUPORT_SIZES(f) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8)

#define CUPORT_CLASS(n) class T##n
#define CUPORT_TYPE(n) T##n
#define CUPORT_PARAMETER(n) T##n item_##n
#define CUPORT_FIELD(n) T##n item_##n;
#define CUPORT_UNSET(n) item_##n()
#define CUPORT_GIVEN(n) item_##n(item_##n)
#define CUPORT_COPIED(n) item_##n(other.item_##n)
#define CUPORT_ASSIGN(n) item_##n = other.item_##n;
#define CUPORT_EQUAL(n) item_##n == other.item_##n &&
#define CUPORT_ORDER(n) if (item_##n < other.item_##n || other.item_##n < item_##n) return item_##n < other.item_##n;

template <class...> struct tuple;
#define CUPORT_TUPLE(n) \
    template <CUPORT_LIST_##n(CUPORT_CLASS)> struct tuple<CUPORT_LIST_##n(CUPORT_TYPE)> { \
        CUPORT_ALL_##n(CUPORT_FIELD) \
        tuple() : CUPORT_LIST_##n(CUPORT_UNSET) {} \
        tuple(CUPORT_LIST_##n(CUPORT_PARAMETER)) : CUPORT_LIST_##n(CUPORT_GIVEN) {} \
        template <class... U> tuple(const tuple<U...> &other) : CUPORT_LIST_##n(CUPORT_COPIED) {} \
        void operator=(const tuple &other) { CUPORT_ALL_##n(CUPORT_ASSIGN) } \
        template <class... U> void operator=(const tuple<U...> &other) { CUPORT_ALL_##n(CUPORT_ASSIGN) } \
        template <class A, class B> void operator=(const pair<A, B> &other) { *this = tuple<A, B>(other.first, other.second); } \
        template <class... U> bool operator==(const tuple<U...> &other) const { return CUPORT_ALL_##n(CUPORT_EQUAL) true; } \
        template <class... U> bool operator!=(const tuple<U...> &other) const { return !(*this == other); } \
        template <class... U> bool operator<(const tuple<U...> &other) const { CUPORT_ALL_##n(CUPORT_ORDER) return false; } \
        template <class... U> bool operator>(const tuple<U...> &other) const { return other < *this; } \
    };
CUPORT_SIZES(CUPORT_TUPLE)

#define CUPORT_GET(n) \
    template <int index, class Tuple, std::enable_if_t<index == n, int> = 0> \
    auto get(Tuple &&whole) -> decltype((whole.item_##n)) { return whole.item_##n; }
CUPORT_ALL_8(CUPORT_GET)
template <class... T> tuple<T...> make_tuple(T... items) { return tuple<T...>(items...); }
template <class... T> tuple<T &...> tie(T &...items) { return tuple<T &...>(items...); }

template <class T> T min(const T &a, const T &b) { return b < a ? b : a; }
template <class T> T max(const T &a, const T &b) { return a < b ? b : a; }
using std::swap;

template <class Argument, class Result> struct unary_function {
    typedef Argument argument_type;
    typedef Result result_type;
};

template <class First, class Second, class Result> struct binary_function {
    typedef First first_argument_type;
    typedef Second second_argument_type;
    typedef Result result_type;
};

#define CUPORT_UNARY(name, Result, value) \
    template <class T> struct name { \
        Result operator()(T a) const { return value; } \
    };
CUPORT_UNARY(identity, T, a) CUPORT_UNARY(negate, T, -a) CUPORT_UNARY(square, T, a * a) CUPORT_UNARY(logical_not, bool, !a)

#define CUPORT_BINARY(name, Result, value) \
    template <class T = void> struct name { \
        Result operator()(T a, T b) const { return value; } \
    }; \
    template <> struct name<void> { \
        template <class A, class B> auto operator()(A a, B b) const { return value; } \
    };
CUPORT_BINARY(plus, T, a + b) CUPORT_BINARY(minus, T, a - b) CUPORT_BINARY(multiplies, T, a * b)
CUPORT_BINARY(divides, T, a / b) CUPORT_BINARY(modulus, T, a % b) CUPORT_BINARY(minimum, T, a < b ? a : b)
CUPORT_BINARY(maximum, T, a < b ? b : a) CUPORT_BINARY(bit_and, T, a & b) CUPORT_BINARY(bit_or, T, a | b)
CUPORT_BINARY(bit_xor, T, a ^ b) CUPORT_BINARY(equal_to, bool, a == b) CUPORT_BINARY(not_equal_to, bool, a != b)
CUPORT_BINARY(less, bool, a < b) CUPORT_BINARY(less_equal, bool, a <= b) CUPORT_BINARY(greater, bool, a > b)
CUPORT_BINARY(greater_equal, bool, a >= b) CUPORT_BINARY(logical_and, bool, a && b) CUPORT_BINARY(logical_or, bool, a || b)

struct system_error : std::runtime_error {};

namespace random {

struct minstd_rand {
    typedef unsigned result_type;
    static const unsigned min = 1, max = 2147483646;
    unsigned state;

    explicit minstd_rand(unsigned start = 1) { seed(start); }
    void seed(unsigned start = 1) { state = start % (max + 1) ? start % (max + 1) : 1; }
    unsigned operator()() { return state = state * 48271ull % (max + 1); }

    void discard(unsigned long long count)
    {
        for (unsigned long long factor = 48271; count > 0; count /= 2, factor = factor * factor % (max + 1))
            if (count % 2)
                state = state * factor % (max + 1);
    }
};
typedef minstd_rand default_random_engine;

template <class T = double> struct uniform_real_distribution {
    T low, high;

    explicit uniform_real_distribution(T low = 0, T high = 1) : low(low), high(high) {}
    T operator()(minstd_rand &engine) { return T(engine() - 1) / (T(1) + T(minstd_rand::max - 1)) * (high - low) + low; }
};

template <class T = int> struct uniform_int_distribution {
    T low, high;

    explicit uniform_int_distribution(T low = 0, T high = std::numeric_limits<T>::max()) : low(low), high(high) {}
    T operator()(minstd_rand &engine) { return uniform_real_distribution<double>(low, high + 1.0)(engine); }
};

}
using namespace random;

}
