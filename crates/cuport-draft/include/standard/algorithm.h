/* The common algorithms, on pointers, which the iterators of strings and vectors are. These overloads are more
 * special than the library's own, and so are chosen. */
#pragma clang system_header

namespace std {

template <bool> struct CuportTrivial {};
template <class T> void cuportDestroy(T *, T *, CuportTrivial<true>) {}
template <class T> void cuportDestroy(T *item, T *end, CuportTrivial<false>)
{
    for (; item != end; item++)
        item->~T();
}

template <class Container> struct CuportAppender {
    typedef void value_type;
    Container *to;

    CuportAppender &operator*() { return *this; }
    CuportAppender &operator++() { return *this; }
    void operator=(const typename Container::value_type &value) { to->push_back(value); }
};

template <class Container> CuportAppender<Container> back_inserter(Container &to) { return {&to}; }

#define CUPORT_EACH for (; from != to; from++)
template <class T> long distance(T *from, T *to) { return to - from; }
template <class T, class V> void fill(T *from, T *to, const V &value) { CUPORT_EACH *from = value; }
template <class T, class N, class V> T *fill_n(T *from, N count, const V &value) { return fill(from, from + count, value), from + count; }
template <class T, class V> void iota(T *from, T *to, V value) { CUPORT_EACH *from = value++; }
template <class T, class F> void generate(T *from, T *to, F make) { CUPORT_EACH *from = make(); }
template <class T, class V> void replace(T *from, T *to, const V &old, const V &value) { CUPORT_EACH if (*from == old) *from = value; }
template <class T, class F> F for_each(T *from, T *to, F visit) { CUPORT_EACH visit(*from); return visit; }
template <class T, class Out> Out copy(T *from, T *to, Out out) { CUPORT_EACH *out = *from, ++out; return out; }
template <class T, class Out, class F> Out transform(T *from, T *to, Out out, F f) { CUPORT_EACH *out = f(*from), ++out; return out; }
template <class T, class In, class Out, class F> Out transform(T *from, T *to, In other, Out out, F f) { CUPORT_EACH *out = f(*from, *other), ++out, ++other; return out; }
template <class T, class V> V accumulate(T *from, T *to, V sum) { CUPORT_EACH sum = sum + *from; return sum; }
template <class T, class V, class F> V accumulate(T *from, T *to, V sum, F add) { CUPORT_EACH sum = add(sum, *from); return sum; }
template <class T, class In, class V> V inner_product(T *from, T *to, In other, V sum) { CUPORT_EACH sum = sum + *from * *other, ++other; return sum; }
template <class T, class V> long count(T *from, T *to, const V &value) { long found = 0; CUPORT_EACH if (*from == value) found++; return found; }
template <class T, class F> long count_if(T *from, T *to, F holds) { long found = 0; CUPORT_EACH if (holds(*from)) found++; return found; }
template <class T, class V> T *find(T *from, T *to, const V &value) { CUPORT_EACH if (*from == value) break; return from; }
template <class T, class F> T *find_if(T *from, T *to, F holds) { CUPORT_EACH if (holds(*from)) break; return from; }
template <class T, class In> bool equal(T *from, T *to, In other) { for (; from != to && *from == *other; from++) ++other; return from == to; }
template <class T, class V> T *remove(T *from, T *to, const V &value) { T *out = from; CUPORT_EACH if (!(*from == value)) *out++ = *from; return out; }
template <class T, class F> T *remove_if(T *from, T *to, F holds) { T *out = from; CUPORT_EACH if (!holds(*from)) *out++ = *from; return out; }
template <class T> T *unique(T *from, T *to) { T *start = from, *out = from; CUPORT_EACH if (out == start || !(out[-1] == *from)) *out++ = *from; return out; }
template <class T> void reverse(T *from, T *to) { for (; to - from > 1; from++) swap(*from, *--to); }
template <class T, class F> T *min_element(T *from, T *to, F less) { T *best = from; CUPORT_EACH if (less(*from, *best)) best = from; return best; }
template <class T, class F> T *max_element(T *from, T *to, F less) { T *best = from; CUPORT_EACH if (less(*best, *from)) best = from; return best; }

template <class T, class Out> Out partial_sum(T *from, T *to, Out out)
{
    remove_const_t<T> sum = T();
    CUPORT_EACH *out = sum = sum + *from, ++out;
    return out;
}

template <class T> void random_shuffle(T *from, T *to)
{
    for (long index = 1; index < to - from; index++) {
        long other = rand() % (index + 1);
        swap(from[index], from[other]);
    }
}

template <class T, class V, class F> T *cuportBound(T *from, T *to, const V &value, F less, CuportTrivial<false>)
{
    while (from != to)
        if (less(from[(to - from) / 2], value))
            from += (to - from) / 2 + 1;
        else
            to = from + (to - from) / 2;
    return from;
}

template <class T, class V, class F> T *cuportBound(T *from, T *to, const V &value, F less, CuportTrivial<true>)
{
    while (from != to)
        if (less(value, from[(to - from) / 2]))
            to = from + (to - from) / 2;
        else
            from += (to - from) / 2 + 1;
    return from;
}

template <class T, class F> void cuportInsertionSort(T *items, long count, F less)
{
    for (long next = 1; next < count; next++) {
        T value = items[next];
        long at = next;
        for (; at > 0 && less(value, items[at - 1]); at--)
            items[at] = items[at - 1];
        items[at] = value;
    }
}

template <class T, class F> void stable_sort(T *from, T *to, F less)
{
    long count = to - from, half = count / 2;
    if (count <= 16)
        return cuportInsertionSort(from, count, less);
    stable_sort(from, from + half, less);
    stable_sort(from + half, to, less);
    T *low = (T *)malloc(half * sizeof(T));
    for (long index = 0; index < half; index++)
        new (low + index) T(from[index]);
    for (long first = 0, second = half, out = 0; first < half; out++)
        if (second < count && less(from[second], low[first]))
            from[out] = from[second++];
        else
            from[out] = low[first++];
    cuportDestroy(low, low + half, CuportTrivial<__has_trivial_destructor(T)>());
    free(low);
}

/* Splits around a median of three until the parts are short. With these pivots and this limit, items that are
 * equal end in the order that GCC's library gives them, unless the splits are so uneven that `depth` runs out. */
template <class T, class F> void cuportSplit(T *items, long count, int depth, F less)
{
    for (; count > 16 && depth > 0; depth--) {
        long a = 1, b = count / 2, c = count - 1, median;
        if (less(items[a], items[b]))
            median = less(items[b], items[c]) ? b : less(items[a], items[c]) ? c : a;
        else
            median = less(items[a], items[c]) ? a : less(items[b], items[c]) ? c : b;
        swap(items[0], items[median]);
        long low = 1;
        for (long high = count - 1;; low++, high--) {
            while (less(items[low], items[0]))
                low++;
            while (less(items[0], items[high]))
                high--;
            if (low >= high)
                break;
            swap(items[low], items[high]);
        }
        cuportSplit(items + low, count - low, depth - 1, less);
        count = low;
    }
    if (count > 16)
        stable_sort(items, items + count, less);
}

template <class T, class F> void sort(T *from, T *to, F less)
{
    int depth = 0;
    for (long rest = to - from; rest > 1; rest /= 2)
        depth += 2;
    cuportSplit(from, to - from, depth, less);
    cuportInsertionSort(from, to - from, less);
}

struct CuportLess {
    template <class A, class B> bool operator()(const A &a, const B &b) const { return a < b; }
};

template <class T> void sort(T *from, T *to) { sort(from, to, CuportLess()); }
template <class T> void stable_sort(T *from, T *to) { stable_sort(from, to, CuportLess()); }
template <class T> T *min_element(T *from, T *to) { return min_element(from, to, CuportLess()); }
template <class T> T *max_element(T *from, T *to) { return max_element(from, to, CuportLess()); }
template <class T, class V, class F> T *lower_bound(T *from, T *to, const V &value, F less) { return cuportBound(from, to, value, less, CuportTrivial<false>()); }
template <class T, class V, class F> T *upper_bound(T *from, T *to, const V &value, F less) { return cuportBound(from, to, value, less, CuportTrivial<true>()); }
template <class T, class V> T *lower_bound(T *from, T *to, const V &value) { return lower_bound(from, to, value, CuportLess()); }
template <class T, class V> T *upper_bound(T *from, T *to, const V &value) { return upper_bound(from, to, value, CuportLess()); }
template <class T, class V> bool binary_search(T *from, T *to, const V &value) { return lower_bound(from, to, value) != upper_bound(from, to, value); }

}
