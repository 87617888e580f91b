/* The standard exceptions, and the functions that throw them. */
#pragma clang system_header

namespace std {

struct exception {
    virtual ~exception() {}
    virtual const char *what() const { return "std::exception"; }
};

struct bad_alloc : exception {
    const char *what() const { return "std::bad_alloc"; }
};

#define CUPORT_WITH_MESSAGE(name) \
    struct name : exception { \
        string message; \
        explicit name(const string &message) : message(message) {} \
        const char *what() const { return message.c_str(); } \
    };
CUPORT_WITH_MESSAGE(logic_error) CUPORT_WITH_MESSAGE(runtime_error)

#define CUPORT_DERIVED(name, base) \
    struct name : base { \
        explicit name(const string &message) : base(message) {} \
    };
CUPORT_DERIVED(invalid_argument, logic_error) CUPORT_DERIVED(domain_error, logic_error)
CUPORT_DERIVED(length_error, logic_error) CUPORT_DERIVED(out_of_range, logic_error)
CUPORT_DERIVED(range_error, runtime_error) CUPORT_DERIVED(overflow_error, runtime_error)

inline void cuport_check_position(size_t position, size_t most)
{
    if (position > most)
        throw out_of_range("a position is out of range");
}

inline int stoi(const string &text)
{
    char *end;
    long value = strtol(text.c_str(), &end, 10);
    if (end == text.c_str())
        throw invalid_argument("stoi");
    if (value != (int)value)
        throw out_of_range("stoi");
    return value;
}

inline double stod(const string &text)
{
    char *end;
    double value = strtod(text.c_str(), &end);
    if (end == text.c_str())
        throw invalid_argument("stod");
    return value;
}

}
