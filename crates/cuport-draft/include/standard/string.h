/* std::string. */
#pragma clang system_header

namespace std {

class string;
void cuport_check_position(size_t position, size_t most);

/* A string, a C string or one letter, as an argument. */
struct CuportText {
    const char *items;
    size_t count;
    char letter;

    CuportText(const char *items, size_t count) : items(items), count(count), letter(0) {}
    CuportText(const char *items) : items(items), count(strlen(items)), letter(0) {}
    CuportText(char letter) : items(0), count(1), letter(letter) {}
    CuportText(const string &text);

    char get(size_t index) const { return items ? items[index] : letter; }

    bool has(char wanted) const
    {
        for (size_t index = 0; index < count; index++)
            if (get(index) == wanted)
                return true;
        return false;
    }
};

class string {
    char *items;
    size_t count, room;

    size_t rest(size_t start, size_t most) const
    {
        cuport_check_position(start, count);
        return most < count - start ? most : count - start;
    }

    bool has_at(size_t start, CuportText text) const
    {
        for (size_t index = 0; index < text.count; index++)
            if (items[start + index] != text.get(index))
                return false;
        return true;
    }

    size_t first(CuportText set, size_t start, bool is_inside) const
    {
        for (; start < count; start++)
            if (set.has(items[start]) == is_inside)
                return start;
        return npos;
    }

    size_t last(CuportText set, size_t start, bool is_inside) const
    {
        for (size_t end = start < count ? start + 1 : count; end > 0; end--)
            if (set.has(items[end - 1]) == is_inside)
                return end - 1;
        return npos;
    }

  public:
    typedef char value_type, *iterator;
    typedef const char *const_iterator;
    typedef size_t size_type;
    static const size_t npos = ~(size_t)0;

    string() : items((char *)calloc(16, 1)), count(0), room(15) {}
    string(const char *text) : string() { append(text); }
    string(const char *text, size_t size) : string() { append(text, size); }
    string(const char *from, const char *to) : string() { append(from, to - from); }
    string(size_t size, char letter) : string() { resize(size, letter); }
    string(const string &other) : string() { append(other); }
    string(const string &other, size_t start, size_t most = npos) : string() { append(other, start, most); }
    ~string() { free(items); }

    /* This only lets a file's name be a string. The reader takes `items` instead. */
    operator basic_string<char>() const;

    size_t size() const { return count; }
    size_t length() const { return count; }
    bool empty() const { return count == 0; }
    const char *c_str() const { return items; }
    const char *data() const { return items; }
    char *begin() const { return items; }
    char *end() const { return items + count; }
    char &operator[](size_t index) const { return items[index]; }
    char &front() const { return items[0]; }
    char &back() const { return items[count - 1]; }

    char &at(size_t index) const
    {
        cuport_check_position(index, count);
        cuport_check_position(index + 1, count);
        return items[index];
    }

    void reserve(size_t wanted)
    {
        if (wanted > room) {
            room = wanted > 2 * room ? wanted : 2 * room;
            items = (char *)realloc(items, room + 1);
        }
    }

    void resize(size_t size, char letter = 0)
    {
        reserve(size);
        if (size > count)
            memset(items + count, letter, size - count);
        count = size;
        items[size] = 0;
    }

    /* Puts `text`, which may be a part of this string, in the place of the letters from `start` to `end`. */
    string &splice(size_t start, size_t end, CuportText text)
    {
        size_t after = count - end;
        char *copy = (char *)malloc(text.count);
        for (size_t index = 0; index < text.count; index++)
            copy[index] = text.get(index);
        reserve(start + text.count + after);
        memmove(items + start + text.count, items + end, after + 1);
        memcpy(items + start, copy, text.count);
        count = start + text.count + after;
        free(copy);
        return *this;
    }

    string &replace(size_t start, size_t most, CuportText text) { return splice(start, start + rest(start, most), text); }
    void clear() { resize(0); }
    void push_back(char letter) { resize(count + 1, letter); }
    void pop_back() { resize(count - 1); }
    string &operator=(const string &other) { return assign(other); }
    string &operator=(const char *text) { return assign(text); }
    string &operator=(char letter) { return assign(letter); }
    string &assign(CuportText text) { return splice(0, count, text); }
    string &assign(const char *text, size_t size) { return assign(CuportText(text, size)); }
    string &operator+=(CuportText text) { return append(text); }
    string &append(CuportText text) { return splice(count, count, text); }
    string &append(const char *text, size_t size) { return append(CuportText(text, size)); }
    string &append(size_t size, char letter) { return append(string(size, letter)); }
    string &append(const string &other, size_t start, size_t most) { return append(other.items + start, other.rest(start, most)); }
    string &insert(size_t start, CuportText text) { return replace(start, 0, text); }
    string &insert(size_t start, size_t size, char letter) { return insert(start, string(size, letter)); }
    string &erase(size_t start = 0, size_t most = npos) { return replace(start, most, ""); }
    template <class T> char *erase(T *at) { return erase(at, at + 1); }
    template <class T> char *erase(T *from, T *to) { return splice(from - items, to - items, "").items + (from - items); }
    string substr(size_t start = 0, size_t most = npos) const { return string(*this, start, most); }

    void swap(string &other)
    {
        std::swap(items, other.items);
        std::swap(count, other.count);
        std::swap(room, other.room);
    }

    int compare(CuportText other) const
    {
        for (size_t index = 0; index < count && index < other.count; index++)
            if (items[index] != other.get(index))
                return (unsigned char)items[index] - (unsigned char)other.get(index);
        return (int)(count - other.count);
    }

    int compare(size_t start, size_t most, CuportText other) const { return substr(start, most).compare(other); }

    size_t find(CuportText text, size_t start = 0) const
    {
        for (; start <= count && text.count <= count - start; start++)
            if (has_at(start, text))
                return start;
        return npos;
    }

    size_t rfind(CuportText text, size_t start = npos) const
    {
        if (text.count <= count)
            for (size_t end = (start < count - text.count ? start : count - text.count) + 1; end > 0; end--)
                if (has_at(end - 1, text))
                    return end - 1;
        return npos;
    }

    size_t find_first_of(CuportText set, size_t start = 0) const { return first(set, start, true); }
    size_t find_first_not_of(CuportText set, size_t start = 0) const { return first(set, start, false); }
    size_t find_last_of(CuportText set, size_t start = npos) const { return last(set, start, true); }
    size_t find_last_not_of(CuportText set, size_t start = npos) const { return last(set, start, false); }
};

inline CuportText::CuportText(const string &text) : items(text.data()), count(text.size()), letter(0) {}

inline string cuport_joined(CuportText first, CuportText second)
{
    string both;
    both.append(first);
    both.append(second);
    return both;
}

inline string operator+(const string &first, CuportText second) { return cuport_joined(first, second); }
inline string operator+(const char *first, const string &second) { return cuport_joined(first, second); }
inline string operator+(char first, const string &second) { return cuport_joined(first, second); }

#define CUPORT_COMPARISON(sign) \
    inline bool operator sign(const string &first, CuportText second) { return first.compare(second) sign 0; } \
    inline bool operator sign(const char *first, const string &second) { return 0 sign second.compare(first); }
CUPORT_COMPARISON(==) CUPORT_COMPARISON(!=) CUPORT_COMPARISON(<) CUPORT_COMPARISON(<=) CUPORT_COMPARISON(>) CUPORT_COMPARISON(>=)

#define CUPORT_TO_STRING(T, format, most) \
    inline string to_string(T value) \
    { \
        char text[most]; \
        sprintf(text, format, value); \
        return text; \
    }
CUPORT_TO_STRING(int, "%d", 12) CUPORT_TO_STRING(unsigned, "%u", 12) CUPORT_TO_STRING(long, "%ld", 24)
CUPORT_TO_STRING(unsigned long, "%lu", 24) CUPORT_TO_STRING(long long, "%lld", 24) CUPORT_TO_STRING(double, "%f", 320)

}
