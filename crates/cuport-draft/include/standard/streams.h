/* What streams do with strings. The streams themselves are handles, whose methods are rows. */
#pragma clang system_header

namespace std {

#define CUPORT_STRING_STREAM(name, base) \
    struct name : base { \
        name(ios_base::openmode = ios_base::in); \
        name(CuportText, ios_base::openmode = ios_base::in); \
        string str() const; \
        void str(CuportText); \
    };
CUPORT_STRING_STREAM(stringstream, iostream) CUPORT_STRING_STREAM(istringstream, istream) CUPORT_STRING_STREAM(ostringstream, ostream)

inline ostream &operator<<(ostream &out, const string &text)
{
    if (strlen(text.c_str()) < text.size())
        return out.write(text.data(), text.size());
    return out << text.c_str();
}

inline istream &operator>>(istream &in, string &word)
{
    char first = 0;
    if (in >> first) {
        word = first;
        for (int next = in.peek(); next != EOF && !isspace(next); next = in.peek())
            word.push_back(in.get());
    }
    return in;
}

inline istream &getline(istream &in, string &line, char end = '\n')
{
    if (in.good())
        line.clear();
    int next = in.peek();
    if (next == EOF)
        in.get();
    for (; next != EOF && (char)in.get() != end; next = in.peek())
        line.push_back(next);
    return in;
}

template <class T> struct ostream_iterator {
    typedef void value_type;
    ostream &out;
    const char *after;

    ostream_iterator(ostream &out, const char *after = "") : out(out), after(after) {}
    ostream_iterator &operator*() { return *this; }
    ostream_iterator &operator++() { return *this; }
    void operator=(const T &value) { out << value << after; }
};

}

/* The reader calls these for `str`. The two that are only declared are rows. */
extern "C" {
size_t cuport_text_size(std::ios &);
void cuport_copy_text(std::ios &, char *);
void cuport_set_text(std::ios &, const char *, size_t, int mode);

inline std::string cuport_get_str(std::ios &stream)
{
    std::string text(cuport_text_size(stream), ' ');
    cuport_copy_text(stream, text.begin());
    return text;
}

inline void cuport_set_str(std::ios &stream, std::CuportText text, int mode) { cuport_set_text(stream, text.items, text.count, mode); }
}
