/* A vector of items that need no destructor. This is read once for each system. */
#pragma clang system_header

namespace thrust {

template <class T> struct device_vector;
template <class T> struct host_vector;

template <class T> struct CUPORT_VECTOR {
    typedef decltype(steps::allocate<T>(CUPORT_SYSTEM(), 0)) iterator, pointer, const_iterator;
    typedef std::enable_if_t<std::is_trivially_destructible<T>::value, T> value_type;
    typedef size_t size_type;
    typedef long difference_type;
    iterator items;
    size_t count, room;

    CUPORT_VECTOR() : items(), count(0), room(0) {}
    explicit CUPORT_VECTOR(size_t size) : CUPORT_VECTOR() { resize(size); }
    CUPORT_VECTOR(size_t size, T value) : CUPORT_VECTOR() { resize(size, value); }
    CUPORT_VECTOR(const CUPORT_VECTOR &other) : CUPORT_VECTOR() { assign(other.begin(), other.end()); }
    template <class U> CUPORT_VECTOR(const device_vector<U> &other) : CUPORT_VECTOR() { assign(other.begin(), other.end()); }
    template <class U> CUPORT_VECTOR(const host_vector<U> &other) : CUPORT_VECTOR() { assign(other.begin(), other.end()); }
    template <class U> CUPORT_VECTOR(const std::vector<U> &other) : CUPORT_VECTOR() { assign(other.begin(), other.end()); }
    template <class In, class = decltype(*std::declval<In>())> CUPORT_VECTOR(In from, In to) : CUPORT_VECTOR() { assign(from, to); }
    ~CUPORT_VECTOR() { steps::release(items); }

    void operator=(const CUPORT_VECTOR &other) { assign(other.begin(), other.end()); }
    template <class U> void operator=(const device_vector<U> &other) { assign(other.begin(), other.end()); }
    template <class U> void operator=(const host_vector<U> &other) { assign(other.begin(), other.end()); }
    template <class U> void operator=(const std::vector<U> &other) { assign(other.begin(), other.end()); }

    size_t size() const { return count; }
    size_t capacity() const { return room; }
    bool empty() const { return count == 0; }
    iterator data() const { return items; }
    iterator begin() const { return items; }
    iterator end() const { return items + count; }
    auto rbegin() const { return reverse_iterator<iterator>(end()); }
    auto rend() const { return reverse_iterator<iterator>(begin()); }
    decltype(auto) operator[](size_t index) const { return items[index]; }
    decltype(auto) front() const { return items[0]; }
    decltype(auto) back() const { return items[count - 1]; }
    void clear() { count = 0; }
    void pop_back() { count--; }
    void shrink_to_fit() { move_to(count); }

    void move_to(size_t size)
    {
        iterator larger = steps::allocate<T>(CUPORT_SYSTEM(), size);
        thrust::copy(begin(), end(), larger);
        steps::release(items);
        items = larger;
        room = size;
    }

    void reserve(size_t wanted)
    {
        if (wanted > room)
            move_to(wanted > 2 * room ? wanted : 2 * room);
    }

    void resize(size_t size) { resize(size, T()); }

    void resize(size_t size, T value)
    {
        reserve(size);
        steps::assign(CUPORT_SYSTEM(), (long)size - (long)count, constant_iterator<T>(value), end());
        count = size;
    }

    void push_back(T value)
    {
        reserve(count + 1);
        items[count++] = value;
    }

    void assign(size_t size, T value)
    {
        clear();
        resize(size, value);
    }

    template <class In, class = decltype(*std::declval<In>())> void assign(In from, In to)
    {
        clear();
        reserve(to - from);
        count = thrust::copy(from, to, items) - items;
    }

    iterator erase(iterator from, iterator to)
    {
        CUPORT_VECTOR rest(to, end());
        count = thrust::copy(rest.begin(), rest.end(), from) - items;
        return from;
    }

    void swap(CUPORT_VECTOR &other)
    {
        std::swap(items, other.items);
        std::swap(count, other.count);
        std::swap(room, other.room);
    }
};

}

#undef CUPORT_VECTOR
#undef CUPORT_SYSTEM
