/* The algorithms. Each takes its system first; the forms without one are made at the end. What an algorithm brings
 * back from the device has the type that it has in Thrust, since the matrix compares that too. */
#pragma clang system_header

namespace thrust {
namespace algorithms {

/* Memory for the time of one algorithm. */
template <class T, class S> struct Scratch {
    decltype(steps::allocate<T>(S(), 0)) items;

    explicit Scratch(long count) : items(steps::allocate<T>(S(), count)) {}
    ~Scratch() { steps::release(items); }
};

struct Same {
    template <class T> T operator()(T value) const { return value; }
};

template <class T> struct EqualTo {
    T wanted;
    template <class U> bool operator()(const U &value) const { return value == wanted; }
};

template <class F, bool is_wanted, class Result = int> struct Test {
    F holds;
    template <class T> Result operator()(const T &value) { return (bool)holds(value) == is_wanted; }
};

template <class T> struct Line {
    T start, step;
    T operator()(long index) const { return start + step * (T)index; }
};

template <class F> struct Unzipped {
    F function;
    template <class Tuple> auto operator()(const Tuple &both) { return function(both.item_0, both.item_1); }
};

/* Combines flagged values, so that a run starts anew at each flag. */
template <class T, class F> struct InRuns {
    F combine;
    tuple<int, T> operator()(tuple<int, T> a, tuple<int, T> b) { return tuple<int, T>(a.item_0 | b.item_0, b.item_0 ? b.item_1 : (T)combine(a.item_1, b.item_1)); }
};

/* Of two values with their indices, the first unless the second is less, or with `is_most` greater. */
template <class T, class F, bool is_most> struct Extreme {
    F less;
    tuple<T, long> operator()(tuple<T, long> a, tuple<T, long> b) { return (is_most ? less(a.item_0, b.item_0) : less(b.item_0, a.item_0)) ? b : a; }
};

template <class A, class B> auto zip(A first, B second) { return make_zip_iterator(make_tuple(first, second)); }

#define CUPORT_RANGE(...) template <class S, class In, ##__VA_ARGS__>

CUPORT_RANGE(class T) void fill(S s, In from, In to, T value) { steps::assign(s, to - from, constant_iterator<T>(value), from); }
CUPORT_RANGE(class T) In fill_n(S s, In from, long count, T value) { return fill(s, from, from + count, value), from + count; }
CUPORT_RANGE(class F) void generate(S s, In from, In to, F make) { steps::produce(s, to - from, from, make); }
CUPORT_RANGE(class F) void tabulate(S s, In from, In to, F make) { steps::map(s, to - from, counting_iterator<long>(0), from, make); }
CUPORT_RANGE(class T) void sequence(S s, In from, In to, T start, T step) { tabulate(s, from, to, Line<T>{start, step}); }
CUPORT_RANGE(class T) void sequence(S s, In from, In to, T start) { sequence(s, from, to, start, T(1)); }
CUPORT_RANGE() void sequence(S s, In from, In to) { sequence(s, from, to, Value<In>(0)); }
CUPORT_RANGE(class F) In for_each(S s, In from, In to, F visit) { return steps::visit(s, to - from, from, visit), to; }
CUPORT_RANGE(class F) In for_each_n(S s, In from, long count, F visit) { return for_each(s, from, from + count, visit); }
CUPORT_RANGE(class Out, class F) Out transform(S s, In from, In to, Out out, F f) { return steps::map(s, to - from, from, out, f), out + (to - from); }
CUPORT_RANGE(class B, class Out, class F) Out transform(S s, In from, In to, B other, Out out, F f) { return steps::map(s, to - from, from, other, out, f), out + (to - from); }
CUPORT_RANGE(class B, class Out, class F, class P) Out transform_if(S s, In from, In to, B tested, Out out, F f, P holds) { return steps::map_if(s, to - from, from, tested, out, f, holds), out + (to - from); }
CUPORT_RANGE(class Out, class F, class P) Out transform_if(S s, In from, In to, Out out, F f, P holds) { return transform_if(s, from, to, from, out, f, holds); }
CUPORT_RANGE(class P, class T) void replace_if(S s, In from, In to, P holds, T value) { steps::map_if(s, to - from, constant_iterator<T>(value), from, from, Same(), holds); }
CUPORT_RANGE(class T) void replace(S s, In from, In to, T old, T value) { replace_if(s, from, to, EqualTo<T>{old}, value); }
CUPORT_RANGE(class B, class Out) Out gather(S s, In from, In to, B items, Out out) { return steps::transfer(s, s, make_permutation_iterator(items, from), to - from, out); }
CUPORT_RANGE(class B, class Out) void scatter(S s, In from, In to, B indices, Out out) { steps::assign(s, to - from, from, make_permutation_iterator(out, indices)); }
CUPORT_RANGE(class B, class C, class Out) void scatter_if(S s, In from, In to, B indices, C tested, Out out) { transform_if(s, from, to, tested, make_permutation_iterator(out, indices), Same(), Same()); }

CUPORT_RANGE() void reverse(S s, In from, In to)
{
    Scratch<Value<In>, S> copy(to - from);
    steps::assign(s, to - from, from, copy.items);
    steps::assign(s, to - from, copy.items, reverse_iterator<In>(to));
}

CUPORT_RANGE(class Out, class F) Out adjacent_difference(S s, In from, In to, Out out, F subtract)
{
    Scratch<Value<In>, S> copy(to - from);
    steps::assign(s, to - from, from, copy.items);
    steps::difference(s, to - from, copy.items, out, subtract);
    return out + (to - from);
}
CUPORT_RANGE(class Out) Out adjacent_difference(S s, In from, In to, Out out) { return adjacent_difference(s, from, to, out, minus<Value<In> >()); }

/* Folds the items into `sums`, until at most `most` are left there. Returns their count. */
template <class S, class In, class Sums, class F> long fold_down(S s, In from, long count, long most, Sums sums, F combine)
{
    long size = steps::chunk(s, count), left = (count + size - 1) / size;
    steps::fold(s, left, from, count, size, sums, combine);
    for (; left > most; left = (left + size - 1) / size) {
        Scratch<Value<Sums>, S> copy(left);
        steps::transfer(s, s, sums, left, copy.items);
        steps::fold(s, (left + size - 1) / size, copy.items, left, size, sums, combine);
    }
    return left;
}

template <class In, class T, class F> T reduce(Device s, In from, In to, T start, F combine)
{
    Scratch<T, Device> sums((to - from) / 32 + 1), result(1);
    steps::finish(s, 1, sums.items, fold_down(s, from, to - from, 32, sums.items, combine), start, result.items, combine);
    return result.items[0];
}

template <class In, class T, class F> T reduce(Host, In from, In to, T sum, F combine)
{
    for (long index = 0; index < to - from; index++)
        sum = combine(sum, at(from, index));
    return sum;
}

CUPORT_RANGE(class T) T reduce(S s, In from, In to, T start) { return reduce(s, from, to, start, plus<T>()); }
CUPORT_RANGE() Value<In> reduce(S s, In from, In to) { return reduce(s, from, to, Value<In>()); }
CUPORT_RANGE(class F, class T, class G) T transform_reduce(S s, In from, In to, F f, T start, G combine) { return reduce(s, make_transform_iterator(from, f), make_transform_iterator(to, f), start, combine); }
CUPORT_RANGE(class B, class T, class G, class F) T inner_product(S s, In from, In to, B other, T start, G combine, F f) { return transform_reduce(s, zip(from, other), zip(to, other), Unzipped<F>{f}, start, combine); }
CUPORT_RANGE(class B, class T) T inner_product(S s, In from, In to, B other, T start) { return inner_product(s, from, to, other, start, plus<T>(), multiplies<T>()); }
CUPORT_RANGE(class P) long count_if(S s, In from, In to, P holds) { return transform_reduce(s, from, to, Test<P, true, long>{holds}, 0l, plus<long>()); }
CUPORT_RANGE(class T) long count(S s, In from, In to, T value) { return count_if(s, from, to, EqualTo<T>{value}); }

template <bool is_most, class S, class In, class F> In extreme(S s, In from, In to, F less)
{
    if (from == to)
        return to;
    Scratch<tuple<Value<In>, long>, S> best((to - from) / 32 + 1);
    fold_down(s, zip(from, counting_iterator<long>(0)), to - from, 1, best.items, Extreme<Value<In>, F, is_most>{less});
    tuple<Value<In>, long> found = best.items[0];
    return from + found.item_1;
}

CUPORT_RANGE(class F) In min_element(S s, In from, In to, F less) { return extreme<false>(s, from, to, less); }
CUPORT_RANGE(class F) In max_element(S s, In from, In to, F less) { return extreme<true>(s, from, to, less); }
CUPORT_RANGE() In min_element(S s, In from, In to) { return min_element(s, from, to, less<Value<In> >()); }
CUPORT_RANGE() In max_element(S s, In from, In to) { return max_element(s, from, to, less<Value<In> >()); }

/* Of two flags with their indices, the first if it is set. */
struct FirstSet {
    tuple<bool, long> operator()(tuple<bool, long> a, tuple<bool, long> b) const { return a.item_0 ? a : b; }
};

template <bool is_wanted, class S, class In, class P> In search(S s, In from, In to, P holds)
{
    if (from == to)
        return to;
    auto flags = zip(make_transform_iterator(from, Test<P, is_wanted, bool>{holds}), counting_iterator<long>(0));
    tuple<bool, long> found = reduce(s, flags, flags + (to - from), tuple<bool, long>(false, to - from), FirstSet());
    return found.item_0 ? from + found.item_1 : to;
}

CUPORT_RANGE(class P) In find_if(S s, In from, In to, P holds) { return search<true>(s, from, to, holds); }
CUPORT_RANGE(class P) In find_if_not(S s, In from, In to, P holds) { return search<false>(s, from, to, holds); }
CUPORT_RANGE(class T) In find(S s, In from, In to, T value) { return find_if(s, from, to, EqualTo<T>{value}); }
CUPORT_RANGE(class P) bool all_of(S s, In from, In to, P holds) { return find_if_not(s, from, to, holds) == to; }
CUPORT_RANGE(class P) bool any_of(S s, In from, In to, P holds) { return find_if(s, from, to, holds) != to; }
CUPORT_RANGE(class P) bool none_of(S s, In from, In to, P holds) { return !any_of(s, from, to, holds); }
CUPORT_RANGE(class B, class E = equal_to<>) bool equal(S s, In from, In to, B other, E same = E()) { return all_of(s, zip(from, other), zip(to, other), Unzipped<E>{same}); }

/* An inclusive scan whose sums are of the type `T`. */
template <class T, class S, class In, class Out, class F> void scan(S s, In from, long count, Out out, F combine)
{
    if (count <= 0)
        return;
    long size = steps::chunk(s, count), chunks = (count + size - 1) / size;
    Scratch<T, S> totals(chunks);
    if (chunks > 1) {
        steps::fold(s, chunks, from, count, size, totals.items, combine);
        scan<T>(s, totals.items, chunks, totals.items, combine);
    }
    steps::scan(s, chunks, from, count, size, totals.items, out, combine);
}

CUPORT_RANGE(class Out, class F) Out inclusive_scan(S s, In from, In to, Out out, F combine) { return scan<Value<In> >(s, from, to - from, out, combine), out + (to - from); }
CUPORT_RANGE(class Out) Out inclusive_scan(S s, In from, In to, Out out) { return inclusive_scan(s, from, to, out, plus<>()); }

CUPORT_RANGE(class Out, class T, class F) Out exclusive_scan(S s, In from, In to, Out out, T start, F combine)
{
    Scratch<T, S> sums(to - from);
    scan<T>(s, from, to - from, sums.items, combine);
    steps::shift(s, to - from, sums.items, constant_iterator<int>(0), start, out, combine);
    return out + (to - from);
}

CUPORT_RANGE(class Out, class T) Out exclusive_scan(S s, In from, In to, Out out, T start) { return exclusive_scan(s, from, to, out, start, plus<>()); }
CUPORT_RANGE(class Out) Out exclusive_scan(S s, In from, In to, Out out) { return exclusive_scan(s, from, to, out, Value<In>()); }
CUPORT_RANGE(class Out, class F, class G) Out transform_inclusive_scan(S s, In from, In to, Out out, F f, G combine) { return inclusive_scan(s, make_transform_iterator(from, f), make_transform_iterator(to, f), out, combine); }
CUPORT_RANGE(class Out, class F, class T, class G) Out transform_exclusive_scan(S s, In from, In to, Out out, F f, T start, G combine) { return exclusive_scan(s, make_transform_iterator(from, f), make_transform_iterator(to, f), out, start, combine); }

/* Sets `flags` where a run of equal keys starts, and scans each run's values into `sums`. */
template <class T, class S, class In, class B, class Flags, class Sums, class E, class F> void scan_runs(S s, In keys, long count, B values, Flags flags, Sums sums, E equal, F combine)
{
    steps::heads(s, count, keys, flags, equal);
    scan<tuple<int, T> >(s, zip(flags, values), count, zip(discard_iterator<>(), sums), InRuns<T, F>{combine});
}

CUPORT_RANGE(class B, class Out, class E = equal_to<>, class F = plus<>) Out inclusive_scan_by_key(S s, In from, In to, B values, Out out, E equal = E(), F combine = F())
{
    Scratch<int, S> flags(to - from);
    scan_runs<Value<B> >(s, from, to - from, values, flags.items, out, equal, combine);
    return out + (to - from);
}

CUPORT_RANGE(class B, class Out, class T = Value<B>, class E = equal_to<>, class F = plus<>) Out exclusive_scan_by_key(S s, In from, In to, B values, Out out, T start = T(), E equal = E(), F combine = F())
{
    Scratch<int, S> flags(to - from);
    Scratch<T, S> sums(to - from);
    scan_runs<T>(s, from, to - from, values, flags.items, sums.items, equal, combine);
    steps::shift(s, to - from, sums.items, flags.items, start, out, combine);
    return out + (to - from);
}

/* Turns `flags` into the count of those that are set up to each, and returns the count of all as a `Count`. */
template <class Count, class S, class Flags> long count_up(S s, Flags flags, long count)
{
    if (count <= 0)
        return 0;
    Scratch<Count, S> all(1);
    scan<int>(s, flags, count, flags, plus<int>());
    steps::assign(s, 1, flags + (count - 1), all.items);
    return (Count)all.items[0];
}

CUPORT_RANGE(class B, class Keys, class Out, class E = equal_to<>, class F = plus<>) pair<Keys, Out> reduce_by_key(S s, In from, In to, B values, Keys keys, Out out, E equal = E(), F combine = F())
{
    long count = to - from;
    Scratch<int, S> flags(count);
    Scratch<Value<B>, S> sums(count);
    scan_runs<Value<B> >(s, from, count, values, flags.items, sums.items, equal, combine);
    long runs = count_up<int>(s, flags.items, count);
    steps::compact(s, count, from, flags.items, count, false, keys);
    steps::compact(s, count, sums.items, flags.items, count, true, out);
    return pair<Keys, Out>(keys + runs, out + runs);
}

/* Keeps the items whose flags are set. The output may be the input. */
template <class Count, class S, class In, class Flags, class Out> Out keep(S s, In from, long count, Flags flags, Out out)
{
    Scratch<Value<In>, S> copy(count);
    long kept = count_up<Count>(s, flags, count);
    steps::assign(s, count, from, copy.items);
    steps::compact(s, count, copy.items, flags, count, false, out);
    return out + kept;
}

template <bool is_wanted, class S, class In, class B, class Out, class P> Out select(S s, In from, In to, B tested, Out out, P holds)
{
    Scratch<int, S> flags(to - from);
    steps::map(s, to - from, tested, flags.items, Test<P, is_wanted>{holds});
    return keep<long>(s, from, to - from, flags.items, out);
}

CUPORT_RANGE(class B, class Out, class P) Out copy_if(S s, In from, In to, B tested, Out out, P holds) { return select<true>(s, from, to, tested, out, holds); }
CUPORT_RANGE(class Out, class P) Out copy_if(S s, In from, In to, Out out, P holds) { return select<true>(s, from, to, from, out, holds); }
CUPORT_RANGE(class Out, class P) Out remove_copy_if(S s, In from, In to, Out out, P holds) { return select<false>(s, from, to, from, out, holds); }
CUPORT_RANGE(class B, class P) In remove_if(S s, In from, In to, B tested, P holds) { return select<false>(s, from, to, tested, from, holds); }
CUPORT_RANGE(class P) In remove_if(S s, In from, In to, P holds) { return select<false>(s, from, to, from, from, holds); }
CUPORT_RANGE(class T) In remove(S s, In from, In to, T value) { return remove_if(s, from, to, EqualTo<T>{value}); }

CUPORT_RANGE(class Out, class E = equal_to<>) Out unique_copy(S s, In from, In to, Out out, E equal = E())
{
    Scratch<int, S> flags(to - from);
    steps::heads(s, to - from, from, flags.items, equal);
    return keep<int>(s, from, to - from, flags.items, out);
}

CUPORT_RANGE(class E = equal_to<>) In unique(S s, In from, In to, E equal = E()) { return unique_copy(s, from, to, from, equal); }

CUPORT_RANGE(class B, class E = equal_to<>) pair<In, B> unique_by_key(S s, In from, In to, B values, E equal = E())
{
    Scratch<int, S> flags(to - from);
    steps::heads(s, to - from, from, flags.items, equal);
    long kept = keep<int>(s, zip(from, values), to - from, flags.items, zip(from, values)) - zip(from, values);
    return pair<In, B>(from + kept, values + kept);
}

/* A stable merge sort. `order` gets the first place of each key. */
template <class S, class In, class Order, class F> void sort_keys(S s, In from, long count, Order order, F less)
{
    Scratch<Value<In>, S> keys(count), new_keys(count);
    Scratch<long, S> new_order(count);
    steps::assign(s, count, from, keys.items);
    steps::assign(s, count, counting_iterator<long>(0), order);
    for (long width = 1; width < count; width *= 4) {
        long size = thrust::min(2 * width, 32l);
        steps::merge(s, (count + size - 1) / size, keys.items, order, count, width, size, new_keys.items, new_order.items, less);
        size = thrust::min(4 * width, 32l);
        steps::merge(s, (count + size - 1) / size, new_keys.items, new_order.items, count, 2 * width, size, keys.items, order, less);
    }
    steps::assign(s, count, keys.items, from);
}

CUPORT_RANGE(class F = less<>) void stable_sort(S s, In from, In to, F less = F())
{
    Scratch<long, S> order(to - from);
    sort_keys(s, from, to - from, order.items, less);
}

CUPORT_RANGE(class B, class F = less<>) void stable_sort_by_key(S s, In from, In to, B values, F less = F())
{
    Scratch<long, S> order(to - from);
    Scratch<Value<B>, S> copy(to - from);
    sort_keys(s, from, to - from, order.items, less);
    steps::assign(s, to - from, make_permutation_iterator(values, order.items), copy.items);
    steps::assign(s, to - from, copy.items, values);
}

CUPORT_RANGE(class F = less<>) void sort(S s, In from, In to, F less = F()) { stable_sort(s, from, to, less); }
CUPORT_RANGE(class B, class F = less<>) void sort_by_key(S s, In from, In to, B values, F less = F()) { stable_sort_by_key(s, from, to, values, less); }

#define CUPORT_BOUND(name, is_upper) \
    CUPORT_RANGE(class B, class Out, class F = less<>) Out name(S s, In from, In to, B wanted, B end, Out out, F less = F()) \
    { \
        steps::search(s, end - wanted, from, to - from, wanted, is_upper, out, less); \
        return out + (end - wanted); \
    } \
    CUPORT_RANGE(class T, class F = less<>) In name(S s, In from, In to, T value, F less = F()) \
    { \
        Scratch<long, S> found(1); \
        steps::search(s, 1, from, to - from, constant_iterator<T>(value), is_upper, found.items, less); \
        return from + (long)found.items[0]; \
    }
CUPORT_BOUND(lower_bound, false) CUPORT_BOUND(upper_bound, true)

}

#define CUPORT_ALGORITHM(name) \
    template <int rank, class In, class... A> auto name(Policy<rank>, In from, A... rest) { return algorithms::name(System<rank>(), from, rest...); } \
    template <class In, class... A, class = std::enable_if_t<is_iterator<In> > > auto name(In from, A... rest) \
    { \
        return algorithms::name(System<highest_rank<In, A...> == 1 ? 1 : 2>(), from, rest...); \
    }
CUPORT_ALGORITHM(fill) CUPORT_ALGORITHM(fill_n) CUPORT_ALGORITHM(generate) CUPORT_ALGORITHM(tabulate)
CUPORT_ALGORITHM(sequence) CUPORT_ALGORITHM(for_each) CUPORT_ALGORITHM(for_each_n) CUPORT_ALGORITHM(transform)
CUPORT_ALGORITHM(transform_if) CUPORT_ALGORITHM(replace_if) CUPORT_ALGORITHM(replace) CUPORT_ALGORITHM(gather)
CUPORT_ALGORITHM(scatter) CUPORT_ALGORITHM(scatter_if) CUPORT_ALGORITHM(reverse) CUPORT_ALGORITHM(adjacent_difference)
CUPORT_ALGORITHM(reduce) CUPORT_ALGORITHM(transform_reduce) CUPORT_ALGORITHM(inner_product) CUPORT_ALGORITHM(count_if)
CUPORT_ALGORITHM(count) CUPORT_ALGORITHM(min_element) CUPORT_ALGORITHM(max_element) CUPORT_ALGORITHM(inclusive_scan)
CUPORT_ALGORITHM(exclusive_scan) CUPORT_ALGORITHM(transform_inclusive_scan) CUPORT_ALGORITHM(transform_exclusive_scan)
CUPORT_ALGORITHM(inclusive_scan_by_key) CUPORT_ALGORITHM(exclusive_scan_by_key) CUPORT_ALGORITHM(reduce_by_key)
CUPORT_ALGORITHM(copy_if) CUPORT_ALGORITHM(remove_copy_if) CUPORT_ALGORITHM(remove_if) CUPORT_ALGORITHM(remove)
CUPORT_ALGORITHM(unique_copy) CUPORT_ALGORITHM(unique) CUPORT_ALGORITHM(unique_by_key) CUPORT_ALGORITHM(stable_sort)
CUPORT_ALGORITHM(stable_sort_by_key) CUPORT_ALGORITHM(sort) CUPORT_ALGORITHM(sort_by_key) CUPORT_ALGORITHM(lower_bound)
CUPORT_ALGORITHM(upper_bound) CUPORT_ALGORITHM(find_if) CUPORT_ALGORITHM(find_if_not) CUPORT_ALGORITHM(find)
CUPORT_ALGORITHM(all_of) CUPORT_ALGORITHM(any_of) CUPORT_ALGORITHM(none_of) CUPORT_ALGORITHM(equal)

}
