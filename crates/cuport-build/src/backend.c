/* Comes before the `main` of a library's caller, and takes the port's own option from its arguments. */
#include <stdlib.h>
#include <string.h>

int __real_main(int count, char **words, char **environment);

int __wrap_main(int count, char **words, char **environment)
{
    if (count > 2 && strcmp(words[1], "--backend") == 0) {
        int taken = count > 3 && strcmp(words[3], "--") == 0 ? 3 : 2;
        setenv("CUPORT_BACKEND", words[2], 1);
        words[taken] = words[0];
        words += taken;
        count -= taken;
    }
    return __real_main(count, words, environment);
}
