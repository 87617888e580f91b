/* What the legacy samples share with their ports: options, seeded data, digests and layout lines.
 * The Rust counterparts, and the reasons for the formulas, are in the crate cuport-sample. */
#ifndef CUPORT_SAMPLE_H
#define CUPORT_SAMPLE_H

#include <math.h>

#include "../cutil.h"
#include "layout.h"

struct Options {
    int argc;
    const char **argv;

    Options(int count, char **words) : argc(count), argv((const char **)words) {}

    bool flag(const char *name) const { return cutCheckCmdLineFlag(argc, argv, name); }

    int integer(const char *name, int fallback, int low, int high) const
    {
        const char *text = cuportArgumentValue(argc, argv, name);
        char *end = NULL;
        const long value = text ? strtol(text, &end, 10) : fallback;
        if (text && (end == text || *end || value < INT_MIN || value > INT_MAX))
            reject(name, text, "a 32-bit integer");
        return (int)within(name, value, low, high);
    }

    double real(const char *name, double fallback, double low, double high) const
    {
        const char *text = cuportArgumentValue(argc, argv, name);
        char *end = NULL;
        const double value = text ? strtod(text, &end) : fallback;
        if (text && (end == text || *end))
            reject(name, text, "a number");
        return within(name, value, low, high);
    }

    /* The position of the value among `choices`, which are separated by '|'. The default is 0. */
    int choice(const char *name, const char *choices) const
    {
        const char *value = cuportArgumentValue(argc, argv, name);
        const char *next = choices;
        for (int index = 0; value && *next; index++) {
            size_t length = strcspn(next, "|");
            if (length == strlen(value) && strncmp(next, value, length) == 0)
                return index;
            next += length + (next[length] == '|');
        }
        if (value)
            reject(name, value, choices);
        return 0;
    }

  private:
    static void reject(const char *name, const char *value, const char *expected)
    {
        fprintf(stderr, "error: --%s=%s: expected %s\n", name, value, expected);
        exit(EXIT_FAILURE);
    }

    double within(const char *name, double value, double low, double high) const
    {
        if (!(value >= low && value <= high)) {
            char expected[80];
            snprintf(expected, sizeof expected, "a value from %.10g to %.10g", low, high);
            reject(name, cuportArgumentValue(argc, argv, name), expected);
        }
        return value;
    }
};

struct Random {
    unsigned long long state;

    explicit Random(unsigned int seed) : state(seed) {}

    unsigned int bits()
    {
        unsigned long long z = state += 0x9e3779b97f4a7c15ULL;
        z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ULL;
        z = (z ^ (z >> 27)) * 0x94d049bb133111ebULL;
        return (unsigned int)((z ^ (z >> 31)) >> 32);
    }
    unsigned int below(unsigned int limit) { return (unsigned long long)bits() * limit >> 32; }
    double unit() { return bits() / 4294967296.0; }
};

struct Digest {
    unsigned long long hash;

    Digest() : hash(0xcbf29ce484222325ULL) {}

    void add(int value)
    {
        for (int shift = 0; shift < 32; shift += 8)
            hash = (hash ^ ((unsigned int)value >> shift & 0xff)) * 0x100000001b3ULL;
    }
};

struct WeightedSum {
    Random weights;
    double sum, count;

    WeightedSum() : weights(0), sum(0), count(0) {}

    void add(double value)
    {
        double offset = 2 * weights.unit() - 1;
        sum += (offset + copysign(0.5, offset)) * asinh(value);
        count++;
    }
    double value() const { return sum / sqrt(fmax(count, 1.0)); }
};

/* Prints each struct's layout as the host compiler has it, and counts the values that differ in a
 * kernel. */
struct LayoutPrinter {
    LayoutFacts kernel;
    unsigned int count, differences;

    __host__ __device__ void name(const char *name) { printf(count ? "\n%s:" : "%s:", name); }
    __host__ __device__ void fact(const char *label, size_t value)
    {
        printf(" %s=%u", label, (unsigned int)value);
        if (count >= kernel.count || kernel.values[count] != value) {
            printf(" (not so in a kernel)");
            differences++;
        }
        count++;
    }
};

template <class Layouts>
__global__ void measureLayouts(LayoutFacts *facts)
{
    Layouts::visit(*facts);
}

/* Returns the program's exit status. */
template <class Layouts>
int printLayouts()
{
    LayoutPrinter printer = {};
    LayoutFacts *d_facts;
    CUDA_SAFE_CALL(cudaMalloc((void **)&d_facts, sizeof(LayoutFacts)));
    CUDA_SAFE_CALL(cudaMemset(d_facts, 0, sizeof(LayoutFacts)));
    measureLayouts<Layouts><<<1, 1>>>(d_facts);
    CUT_CHECK_ERROR("measureLayouts");
    CUDA_SAFE_CALL(
        cudaMemcpy(&printer.kernel, d_facts, sizeof(LayoutFacts), cudaMemcpyDeviceToHost));
    CUDA_SAFE_CALL(cudaFree(d_facts));
    Layouts::visit(printer);
    printf("\n");
    return printer.differences ? EXIT_FAILURE : EXIT_SUCCESS;
}

#endif
