/* std::vector. */
#pragma clang system_header

namespace std {

template <class T, class = allocator<T> > class vector {
    T *items;
    size_t count, room;

    void shrink(size_t to)
    {
        cuportDestroy(items + to, items + count, CuportTrivial<__has_trivial_destructor(T)>());
        count = to;
    }

    template <class In> void append(In from, In to)
    {
        for (; from != to; ++from)
            push_back(*from);
    }

  public:
    typedef T value_type, *iterator, &reference;
    typedef const T *const_iterator, &const_reference;
    typedef size_t size_type;

    vector() : items(0), count(0), room(0) {}
    explicit vector(size_t size) : items(0), count(0), room(0) { resize(size); }
    vector(size_t size, const T &value) : items(0), count(0), room(0) { resize(size, value); }
    template <class In, class = decltype(*declval<In>())> vector(In from, In to) : items(0), count(0), room(0) { append(from, to); }
    vector(const vector &other) : items(0), count(0), room(0) { append(other.items, other.items + other.count); }

    ~vector()
    {
        clear();
        free(items);
    }

    vector &operator=(const vector &other)
    {
        if (items != other.items) {
            clear();
            append(other.items, other.items + other.count);
        }
        return *this;
    }

    size_t size() const { return count; }
    bool empty() const { return count == 0; }
    T &operator[](size_t index) { return items[index]; }
    const T &operator[](size_t index) const { return items[index]; }
    T &front() const { return items[0]; }
    T &back() const { return items[count - 1]; }
    T *data() const { return items; }
    T *begin() const { return items; }
    T *end() const { return items + count; }
    void clear() { shrink(0); }
    void pop_back() { shrink(count - 1); }

    T &at(size_t index) const
    {
        cuport_check_position(index, count);
        cuport_check_position(index + 1, count);
        return items[index];
    }

    void reserve(size_t wanted)
    {
        if (wanted > room) {
            room = wanted > 2 * room ? wanted : 2 * room;
            items = (T *)realloc(items, room * sizeof(T));
        }
    }

    /* `value` may be one of the items, which `reserve` moves. */
    void push_back(T value)
    {
        reserve(count + 1);
        new (items + count++) T(value);
    }

    void resize(size_t size, T value)
    {
        reserve(size);
        while (count < size)
            new (items + count++) T(value);
        shrink(size);
    }

    void resize(size_t size)
    {
        reserve(size);
        while (count < size)
            new (items + count++) T();
        shrink(size);
    }

    void assign(size_t size, T value)
    {
        clear();
        resize(size, value);
    }

    template <class In, class = decltype(*declval<In>())> void assign(In from, In to)
    {
        clear();
        append(from, to);
    }

    /* The new items are added at the end, and three reversals bring them to their place. */
    template <class In, class = decltype(*declval<In>())> T *insert(const T *at, In from, In to)
    {
        size_t start = at - items, old = count;
        append(from, to);
        reverse(items + start, items + old);
        reverse(items + old, items + count);
        reverse(items + start, items + count);
        return items + start;
    }

    T *insert(const T *at, T value) { return insert(at, &value, &value + 1); }
    T *erase(const T *at) { return erase(at, at + 1); }

    T *erase(const T *from, const T *to)
    {
        T *start = items + (from - items);
        shrink(copy(start + (to - from), items + count, start) - items);
        return start;
    }

    bool operator==(const vector &other) const { return count == other.count && equal(items, items + count, other.items); }
    bool operator!=(const vector &other) const { return !(*this == other); }

    void swap(vector &other)
    {
        std::swap(items, other.items);
        std::swap(count, other.count);
        std::swap(room, other.room);
    }
};

}
