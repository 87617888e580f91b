/* The linker sends a program's calls of `system` here, for two commands that only Windows has. */
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

int __real_system(const char *command);

/* Whether `command` is `name`, with nothing behind it but perhaps `>nul`. */
static int is(const char *command, const char *name)
{
    const size_t length = strlen(name);
    if (!command || strncasecmp(command += strspn(command, " @"), name, length) != 0)
        return 0;
    command += length + strspn(command + length, " >");
    return !*command || strcasecmp(command, "nul") == 0;
}

int __wrap_system(const char *command)
{
    const int at_terminal = isatty(0) && isatty(1);
    if (!is(command, "pause") && !is(command, "cls"))
        return __real_system(command);
    if (at_terminal)
        fputs(is(command, "cls") ? "\033[H\033[2J" : "Press Enter to continue.\n", stdout);
    fflush(stdout);
    if (at_terminal && is(command, "pause"))
        getchar();
    return 0;
}
