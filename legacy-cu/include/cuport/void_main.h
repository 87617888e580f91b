/* For a program with `void main`, which Microsoft's compilers took. */
#pragma GCC system_header

extern "C" void cuportStart(int argc, char **argv) __asm__("cuportMain");

int main(int argc, char **argv)
{
    cuportStart(argc, argv);
    return 0;
}

#define main(...)                                                                                  \
    cuportNothing();                                                                               \
    extern "C" void cuportMain(__VA_ARGS__)
