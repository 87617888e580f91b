/* Device pointers and the fancy iterators. `at` reaches an item where it lies, and `*` reaches it from anywhere. */
#pragma clang system_header

namespace thrust {

/* Where an iterator's items are. Of several, the one with the highest rank counts. */
template <int rank> struct System {};
typedef System<0> Anywhere;
typedef System<1> Host;
typedef System<2> Device;

/* The same, as a program names it. */
template <int rank> struct Policy {};
const Policy<1> host = {}, seq = {};
const Policy<2> device = {};
template <class T> constexpr bool is_iterator = true;
template <int rank> constexpr bool is_iterator<System<rank> > = false;
template <int rank> constexpr bool is_iterator<Policy<rank> > = false;

template <class T> constexpr int rank_of(T *, int, decltype(T::rank) = 0) { return T::rank; }
template <class T> constexpr int rank_of(T *, long, typename std::iterator_traits<T>::pointer * = 0) { return 1; }
template <class T> constexpr int rank_of(T *, ...) { return 0; }
template <class... T> constexpr int highest_rank = std::max({0, rank_of((T *)0, 0)...});

template <class It> struct iterator_value { typedef typename It::value_type type; };
template <class T> struct iterator_value<T *> { typedef std::remove_cv_t<T> type; };
template <class It> struct iterator_difference { typedef long type; };
template <class It> using Value = typename iterator_value<It>::type;
template <class It> struct iterator_traits {
    typedef Value<It> value_type;
    typedef long difference_type;
};

template <class T> T &at(T *it, long index) { return it[index]; }
template <class It> auto at(const It &it, long index) -> decltype(it.at(index)) { return it.at(index); }
template <class It> auto at(const It &it, long index) -> decltype(it.base()[index]) { return it.base()[index]; }
template <class It> long distance(It from, It to) { return to - from; }
template <class It> void advance(It &it, long count) { it += count; }

/* All that follows from `+=`, `-` and `[]`. */
#define CUPORT_ITERATOR(Self, ...) \
    typedef long difference_type; \
    static const int rank = __VA_ARGS__; \
    Self operator+(long count) const { Self moved = *this; moved += count; return moved; } \
    Self operator-(long count) const { return *this + -count; } \
    void operator-=(long count) { *this += -count; } \
    Self operator++() { *this += 1; return *this; } \
    Self operator--() { *this += -1; return *this; } \
    Self operator++(int) { *this += 1; return *this - 1; } \
    Self operator--(int) { *this += -1; return *this + 1; } \
    decltype(auto) operator*() const { return (*this)[0]; } \
    bool operator==(Self other) const { return *this - other == 0; } \
    bool operator!=(Self other) const { return *this - other != 0; } \
    bool operator<(Self other) const { return *this - other < 0; }

template <class T> struct device_ptr;

template <class T> struct device_reference {
    typedef std::remove_const_t<T> value_type;
    T *pointer;

    operator value_type() const
    {
#ifdef __CUDA_ARCH__
        return *pointer;
#else
        value_type value;
        cudaMemcpy(&value, pointer, sizeof(T), cudaMemcpyDeviceToHost);
        return value;
#endif
    }

    void operator=(value_type value) const
    {
#ifdef __CUDA_ARCH__
        *pointer = value;
#else
        cudaMemcpy(pointer, &value, sizeof(T), cudaMemcpyHostToDevice);
#endif
    }

    void operator=(const device_reference &other) const { *this = (value_type)other; }
    void operator+=(value_type other) const { *this = (value_type)*this + other; }
    void operator-=(value_type other) const { *this = (value_type)*this - other; }
    void operator*=(value_type other) const { *this = (value_type)*this * other; }
    void operator/=(value_type other) const { *this = (value_type)*this / other; }
    device_ptr<T> operator&() const { return device_ptr<T>(pointer); }
};

template <class T> std::ostream &operator<<(std::ostream &out, device_reference<T> item) { return out << (T)item; }

template <class T> struct device_ptr {
    typedef std::remove_const_t<T> value_type;
    T *pointer;

    device_ptr() : pointer(0) {}
    explicit device_ptr(T *pointer) : pointer(pointer) {}
    template <class U, class = std::enable_if_t<std::is_convertible<U *, T *>::value> > device_ptr(device_ptr<U> other) : pointer(other.pointer) {}
    T *get() const { return pointer; }
    std::add_lvalue_reference_t<T> at(long index) const { return pointer[index]; }
    device_reference<T> operator[](long index) const { return {pointer + index}; }
    void operator+=(long count) { pointer += count; }
    long operator-(device_ptr other) const { return pointer - other.pointer; }
    CUPORT_ITERATOR(device_ptr, 2)
};

template <class T> T *raw_pointer_cast(T *pointer) { return pointer; }
template <class T> T *raw_pointer_cast(device_ptr<T> pointer) { return pointer.pointer; }
template <class T> device_ptr<T> device_pointer_cast(T *pointer) { return device_ptr<T>(pointer); }
template <class T> void device_free(device_ptr<T> pointer) { cudaFree(pointer.pointer); }

template <class T> device_ptr<T> device_malloc(size_t count)
{
    T *pointer;
    cudaMalloc(&pointer, count * sizeof(T));
    return device_ptr<T>(pointer);
}

template <class T> struct counting_iterator {
    typedef T value_type;
    T value;

    explicit counting_iterator(T value = 0) : value(value) {}
    T at(long index) const { return value + index; }
    T operator[](long index) const { return at(index); }
    void operator+=(long count) { value += count; }
    long operator-(counting_iterator other) const { return (long)value - (long)other.value; }
    CUPORT_ITERATOR(counting_iterator, 0)
};

template <class T> struct constant_iterator {
    typedef T value_type;
    T value;
    long position;

    explicit constant_iterator(T value, long position = 0) : value(value), position(position) {}
    T at(long) const { return value; }
    T operator[](long) const { return value; }
    void operator+=(long count) { position += count; }
    long operator-(constant_iterator other) const { return position - other.position; }
    CUPORT_ITERATOR(constant_iterator, 0)
};

struct Discarded {
    template <class T> void operator=(const T &) const {}
};

template <class = void> struct discard_iterator {
    typedef Discarded value_type;
    long position;

    explicit discard_iterator(long position = 0) : position(position) {}
    Discarded at(long) const { return {}; }
    Discarded operator[](long) const { return {}; }
    void operator+=(long count) { position += count; }
    long operator-(discard_iterator other) const { return position - other.position; }
    CUPORT_ITERATOR(discard_iterator, 0)
};

template <class F, class It> struct transform_iterator {
    typedef std::decay_t<decltype(std::declval<F &>()(std::declval<Value<It> &>()))> value_type;
    It inner;
    mutable F function;

    transform_iterator(It inner, F function) : inner(inner), function(function) {}
    value_type at(long index) const { Value<It> item = thrust::at(inner, index); return function(item); }
    value_type operator[](long index) const { Value<It> item = inner[index]; return function(item); }
    void operator+=(long count) { inner += count; }
    long operator-(transform_iterator other) const { return inner - other.inner; }
    CUPORT_ITERATOR(transform_iterator, highest_rank<It>)
};

template <class Items, class Indices> struct permutation_iterator {
    typedef Value<Items> value_type;
    Items items;
    Indices indices;

    permutation_iterator(Items items, Indices indices) : items(items), indices(indices) {}
    decltype(auto) at(long index) const { return thrust::at(items, thrust::at(indices, index)); }
    decltype(auto) operator[](long index) const { return items[(Value<Indices>)indices[index]]; }
    void operator+=(long count) { indices += count; }
    long operator-(permutation_iterator other) const { return indices - other.indices; }
    CUPORT_ITERATOR(permutation_iterator, highest_rank<Items, Indices>)
};

template <class It> struct reverse_iterator {
    typedef Value<It> value_type;
    It end;

    explicit reverse_iterator(It end) : end(end) {}
    decltype(auto) at(long index) const { return thrust::at(end, -1 - index); }
    decltype(auto) operator[](long index) const { return end[-1 - index]; }
    void operator+=(long count) { end += -count; }
    long operator-(reverse_iterator other) const { return other.end - end; }
    CUPORT_ITERATOR(reverse_iterator, highest_rank<It>)
};

#define CUPORT_VALUE(n) Value<T##n>
#define CUPORT_AT(n) thrust::at(parts.item_##n, index)
#define CUPORT_AT_TYPE(n) decltype(CUPORT_AT(n))
#define CUPORT_ITEM(n) parts.item_##n[index]
#define CUPORT_ITEM_TYPE(n) decltype(CUPORT_ITEM(n))
#define CUPORT_MOVE(n) parts.item_##n += count;

template <class> struct zip_iterator;
#define CUPORT_ZIP(n) \
    template <CUPORT_LIST_##n(CUPORT_CLASS)> struct zip_iterator<tuple<CUPORT_LIST_##n(CUPORT_TYPE)> > { \
        typedef tuple<CUPORT_LIST_##n(CUPORT_VALUE)> value_type; \
        tuple<CUPORT_LIST_##n(CUPORT_TYPE)> parts; \
        zip_iterator() {} \
        zip_iterator(tuple<CUPORT_LIST_##n(CUPORT_TYPE)> parts) : parts(parts) {} \
        auto get_iterator_tuple() const { return parts; } \
        auto at(long index) const { return tuple<CUPORT_LIST_##n(CUPORT_AT_TYPE)>(CUPORT_LIST_##n(CUPORT_AT)); } \
        auto operator[](long index) const { return tuple<CUPORT_LIST_##n(CUPORT_ITEM_TYPE)>(CUPORT_LIST_##n(CUPORT_ITEM)); } \
        void operator+=(long count) { CUPORT_ALL_##n(CUPORT_MOVE) } \
        long operator-(zip_iterator other) const { return parts.item_0 - other.parts.item_0; } \
        CUPORT_ITERATOR(zip_iterator, highest_rank<CUPORT_LIST_##n(CUPORT_TYPE)>) \
    };
CUPORT_SIZES(CUPORT_ZIP)

template <class T> auto make_counting_iterator(T value) { return counting_iterator<T>(value); }
template <class T> auto make_constant_iterator(T value, long position = 0) { return constant_iterator<T>(value, position); }
inline auto make_discard_iterator(long position = 0) { return discard_iterator<>(position); }
template <class It, class F> auto make_transform_iterator(It inner, F function) { return transform_iterator<F, It>(inner, function); }
template <class A, class B> auto make_permutation_iterator(A items, B indices) { return permutation_iterator<A, B>(items, indices); }
template <class It> auto make_reverse_iterator(It end) { return reverse_iterator<It>(end); }
template <class... T> auto make_zip_iterator(tuple<T...> parts) { return zip_iterator<tuple<T...> >(parts); }

}
