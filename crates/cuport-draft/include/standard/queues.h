/* std::stack, std::queue and std::priority_queue. */
#pragma clang system_header

namespace std {

template <class T, class = void> class stack {
    vector<T> items;

  public:
    size_t size() const { return items.size(); }
    bool empty() const { return items.empty(); }
    T &top() const { return items.back(); }
    void push(const T &value) { items.push_back(value); }
    void pop() { items.pop_back(); }
};

template <class T, class = void> class queue {
    vector<T> items;
    /* How many of `items` have left. They are dropped once they are half of all. */
    size_t gone;

  public:
    queue() : gone(0) {}
    size_t size() const { return items.size() - gone; }
    bool empty() const { return size() == 0; }
    T &front() const { return items.begin()[gone]; }
    T &back() const { return items.back(); }
    void push(const T &value) { items.push_back(value); }

    void pop()
    {
        if (2 * ++gone >= items.size()) {
            items.erase(items.begin(), items.begin() + gone);
            gone = 0;
        }
    }
};

/* A binary heap. A hole sinks to a leaf before a value rises from there, so equal items leave as in GCC's library. */
template <class T, class = vector<T>, class Less = less<T> > class priority_queue {
    vector<T> items;
    Less less;

    void raise(size_t hole, T value)
    {
        for (; hole > 0 && less(items[(hole - 1) / 2], value); hole = (hole - 1) / 2)
            items[hole] = items[(hole - 1) / 2];
        items[hole] = value;
    }

  public:
    priority_queue() : less() {}
    size_t size() const { return items.size(); }
    bool empty() const { return items.empty(); }
    const T &top() const { return items.front(); }

    void push(const T &value)
    {
        items.push_back(value);
        raise(size() - 1, items.back());
    }

    void pop()
    {
        size_t hole = 0, count = size() - 1;
        for (size_t child = 1; child < count; hole = child, child = 2 * child + 1) {
            if (child + 1 < count && !less(items[child + 1], items[child]))
                child++;
            items[hole] = items[child];
        }
        raise(hole, items.back());
        items.pop_back();
    }
};

}
