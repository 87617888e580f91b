// Output that depends on every element, and seeded input.
#include <cuport/sample.h>

template <class Range>
void show(const char *name, const Range &values)
{
    Digest digest;
    for (size_t i = 0; i < values.size(); i++)
        digest.add((int)values[i]), digest.add((int)((long long)values[i] >> 32));
    printf("%s: %zu items, %016llx\n", name, (size_t)values.size(), digest.hash);
}
