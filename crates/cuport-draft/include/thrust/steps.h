/* The steps that algorithms are made of, and the memory that they need. No step waits for another thread. */
#pragma clang system_header

namespace thrust {
namespace steps {

template <class T> device_ptr<T> allocate(Device, long count) { return device_malloc<T>(count); }
template <class T> T *allocate(Host, long count) { return (T *)malloc(count * sizeof(T)); }
template <class T> void release(device_ptr<T> items) { device_free(items); }
template <class T> void release(T *items) { free(items); }

/* How many items in a row one thread works through. The host takes all in their order. */
inline long chunk(Device, long) { return 32; }
inline long chunk(Host, long count) { return count; }

/* `name(system, count, ...)` calls `name_at(index, ...)` for each index. */
#define CUPORT_STEP(name) \
    template <class... A> __global__ void thrust_##name(long count, A... given) \
    { \
        long index = (long)blockIdx.x * blockDim.x + threadIdx.x; \
        if (index < count) \
            name##_at(index, given...); \
    } \
    template <class... A> void name(Device, long count, A... given) \
    { \
        if (count > 0) \
            thrust_##name<<<(count + 127) / 128, 128>>>(count, given...); \
    } \
    template <class... A> void name(Host, long count, A... given) \
    { \
        for (long index = 0; index < count; index++) \
            name##_at(index, given...); \
    }

template <class In, class Out> void assign_at(long index, In &in, Out &out) { at(out, index) = at(in, index); }
CUPORT_STEP(assign)

template <class In, class F> void visit_at(long index, In &in, F &function) { function(at(in, index)); }
CUPORT_STEP(visit)

template <class Out, class F> void produce_at(long index, Out &out, F &function) { at(out, index) = function(); }
CUPORT_STEP(produce)

template <class In, class Out, class F> void map_at(long index, In &in, Out &out, F &function) { at(out, index) = function(at(in, index)); }
template <class A, class B, class Out, class F> void map_at(long index, A &first, B &second, Out &out, F &function)
{
    at(out, index) = function(at(first, index), at(second, index));
}
CUPORT_STEP(map)

template <class In, class Tested, class Out, class F, class P> void map_if_at(long index, In &in, Tested &tested, Out &out, F &function, P &holds)
{
    if (holds(at(tested, index)))
        at(out, index) = function(at(in, index));
}
CUPORT_STEP(map_if)

/* Folds each chunk into one item. */
template <class In, class Out, class F> void fold_at(long index, In &in, long count, long size, Out &out, F &combine)
{
    Value<Out> sum = at(in, index * size);
    for (long next = index * size + 1; next < count && next < (index + 1) * size; next++)
        sum = combine(sum, (Value<Out>)at(in, next));
    at(out, index) = sum;
}
CUPORT_STEP(fold)

/* Folds all items, which are few, onto a first value. */
template <class In, class T, class Out, class F> void finish_at(long, In &in, long count, T &start, Out &out, F &combine)
{
    T sum = start;
    for (long next = 0; next < count; next++)
        sum = combine(sum, at(in, next));
    at(out, 0) = sum;
}
CUPORT_STEP(finish)

/* Scans each chunk, given the scanned totals of the chunks. */
template <class In, class Totals, class Out, class F> void scan_at(long index, In &in, long count, long size, Totals &totals, Out &out, F &combine)
{
    Value<Totals> sum = at(in, index * size);
    if (index > 0)
        sum = combine((Value<Totals>)at(totals, index - 1), sum);
    at(out, index * size) = sum;
    for (long next = index * size + 1; next < count && next < (index + 1) * size; next++) {
        sum = combine(sum, (Value<Totals>)at(in, next));
        at(out, next) = sum;
    }
}
CUPORT_STEP(scan)

/* Makes an inclusive scan exclusive. A run starts anew where its flag is set. */
template <class In, class Flags, class T, class Out, class F> void shift_at(long index, In &in, Flags &flags, T &start, Out &out, F &combine)
{
    T sum = start;
    if (index > 0 && !at(flags, index))
        sum = combine(sum, (T)at(in, index - 1));
    at(out, index) = sum;
}
CUPORT_STEP(shift)

template <class In, class Out, class F> void difference_at(long index, In &in, Out &out, F &subtract)
{
    if (index == 0)
        at(out, index) = at(in, index);
    else
        at(out, index) = subtract(at(in, index), at(in, index - 1));
}
CUPORT_STEP(difference)

/* Flags each key that starts a run. */
template <class Keys, class Flags, class F> void heads_at(long index, Keys &keys, Flags &flags, F &equal)
{
    at(flags, index) = index == 0 || !equal((Value<Keys>)at(keys, index - 1), (Value<Keys>)at(keys, index));
}
CUPORT_STEP(heads)

/* `counts` is the inclusive scan of some flags. Keeps each flagged item, or with `is_last` the last before the next flag. */
template <class In, class Counts, class Out> void compact_at(long index, In &in, Counts &counts, long count, bool is_last, Out &out)
{
    int own = at(counts, index);
    if (is_last ? index + 1 == count || at(counts, index + 1) > own : own > (index > 0 ? at(counts, index - 1) : 0))
        at(out, own - 1) = at(in, index);
}
CUPORT_STEP(compact)

/* Writes `size` items of the merge of two neighbouring sorted runs of `width` keys. `order` has their first places. */
template <class Keys, class Order, class F>
void merge_at(long index, Keys &keys, Order &order, long count, long width, long size, Keys &new_keys, Order &new_order, F &less)
{
    long out = index * size, start = out - out % (2 * width);
    long middle = thrust::min(start + width, count), end = thrust::min(middle + width, count);
    long first = thrust::max(start, middle - (end - out)), beyond = thrust::min(out, middle);
    while (first < beyond) {
        long tried = (first + beyond) / 2;
        if (less((Value<Keys>)at(keys, middle + out - tried - 1), (Value<Keys>)at(keys, tried)))
            beyond = tried;
        else
            first = tried + 1;
    }
    for (long second = middle + out - first; out < end && out < (index + 1) * size; out++) {
        bool is_second = first == middle || (second < end && less((Value<Keys>)at(keys, second), (Value<Keys>)at(keys, first)));
        long taken = is_second ? second++ : first++;
        at(new_keys, out) = at(keys, taken);
        at(new_order, out) = at(order, taken);
    }
}
CUPORT_STEP(merge)

/* Finds the first item that is not less than a wanted one, or with `is_upper` the first that is greater. */
template <class In, class Wanted, class Out, class F> void search_at(long index, In &in, long count, Wanted &wanted, bool is_upper, Out &out, F &less)
{
    Value<Wanted> value = at(wanted, index);
    long first = 0;
    for (long beyond = count; first < beyond;) {
        long tried = (first + beyond) / 2;
        Value<In> item = at(in, tried);
        if (is_upper ? !less(value, item) : less(item, value))
            first = tried + 1;
        else
            beyond = tried;
    }
    at(out, index) = first;
}
CUPORT_STEP(search)

template <class S, class In, class Out> Out transfer(S system, S, In in, long count, Out out)
{
    assign(system, count, in, out);
    return out + count;
}

/* On the host, the output may be one that can only be stepped through. */
template <class In, class Out> Out transfer(Host, Host, In in, long count, Out out)
{
    for (long index = 0; index < count; index++, ++out)
        *out = at(in, index);
    return out;
}

template <class In, class Out> Out transfer(Device, Host, In in, long count, Out out)
{
    typedef Value<In> T;
    device_ptr<T> there = allocate<T>(Device(), count);
    T *here = allocate<T>(Host(), count);
    assign(Device(), count, in, there);
    cudaMemcpy(here, there.pointer, count * sizeof(T), cudaMemcpyDeviceToHost);
    Out end = transfer(Host(), Host(), here, count, out);
    release(there), release(here);
    return end;
}

template <class In, class Out> Out transfer(Host, Device, In in, long count, Out out)
{
    typedef Value<In> T;
    device_ptr<T> there = allocate<T>(Device(), count);
    T *here = allocate<T>(Host(), count);
    transfer(Host(), Host(), in, count, here);
    cudaMemcpy(there.pointer, here, count * sizeof(T), cudaMemcpyHostToDevice);
    assign(Device(), count, there, out);
    release(there), release(here);
    return out + count;
}

/* Arrays of one type need no step. */
#define CUPORT_MEMCPY(From, In, To, Out, kind) \
    template <class T, class U, class = std::enable_if_t<std::is_same<const T, const U>::value> > \
    Out transfer(From, To, In in, long count, Out out) \
    { \
        cudaMemcpy(raw_pointer_cast(out), raw_pointer_cast(in), count * sizeof(T), kind); \
        return out + count; \
    }
CUPORT_MEMCPY(Device, device_ptr<U>, Host, T *, cudaMemcpyDeviceToHost)
CUPORT_MEMCPY(Host, U *, Device, device_ptr<T>, cudaMemcpyHostToDevice)
CUPORT_MEMCPY(Device, device_ptr<U>, Device, device_ptr<T>, cudaMemcpyDeviceToDevice)

}

template <class In, class Out> Out copy(In from, In to, Out out)
{
    typedef System<highest_rank<In> ? highest_rank<In> : highest_rank<Out> == 2 ? 2 : 1> From;
    return steps::transfer(From(), System<highest_rank<Out> == 2 ? 2 : 1>(), from, to - from, out);
}

template <int rank, class In, class Out> Out copy(Policy<rank>, In from, In to, Out out) { return steps::transfer(System<rank>(), System<rank>(), from, to - from, out); }
template <class In, class Out> Out copy_n(In from, long count, Out out) { return thrust::copy(from, from + count, out); }

}
