/* Takes the place of libstdc++'s std::vector, in code that the translator can draft with the program. */
#pragma clang system_header
#define _GLIBCXX_VECTOR 1

#include <algorithm>
#include <memory>
#include <new>
#include <stdlib.h>

namespace std {

template <bool> struct CuportTrivial {};
template <class T> void cuportDestroy(T *, T *, CuportTrivial<true>) {}
template <class T> void cuportDestroy(T *item, T *end, CuportTrivial<false>)
{
    for (; item != end; item++)
        item->~T();
}

template <class T, class = allocator<T> > class vector {
    T *items;
    size_t count, room;

    void shrink(size_t to)
    {
        cuportDestroy(items + to, items + count, CuportTrivial<__has_trivial_destructor(T)>());
        count = to;
    }

    void append(const T *from, const T *to)
    {
        reserve(count + (to - from));
        for (; from != to; from++)
            new (items + count++) T(*from);
    }

  public:
    typedef T value_type, *iterator, &reference;
    typedef const T *const_iterator, &const_reference;
    typedef size_t size_type;

    vector() : items(0), count(0), room(0) {}
    explicit vector(size_t size) : items(0), count(0), room(0) { resize(size); }
    vector(size_t size, const T &value) : items(0), count(0), room(0) { resize(size, value); }
    template <class U> vector(U *from, U *to) : items(0), count(0), room(0) { append(from, to); }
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
        if (index >= count)
            abort();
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

    T *erase(T *at)
    {
        for (T *next = at + 1; next != items + count; next++)
            next[-1] = *next;
        pop_back();
        return at;
    }

    void swap(vector &other)
    {
        std::swap(items, other.items);
        std::swap(count, other.count);
        std::swap(room, other.room);
    }
};

}
