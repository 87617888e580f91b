/* The console functions of DOS and Windows. Here a key press arrives only once Enter ends the line.
 * If stdin is not a terminal, nothing waits for a key. */
#ifndef CUPORT_CONIO_H
#define CUPORT_CONIO_H
#pragma GCC system_header

#include <poll.h>

#include "../microsoft.h"
#include "../terminal.h"

static __inline__ int _kbhit(void)
{
    struct pollfd input = {0, POLLIN, 0};
    return !cuportIsTerminal(0) || poll(&input, 1, 0) > 0;
}

/* Even without a terminal, input that is already waiting is read, so that a menu can be driven from
 * a file. */
static __inline__ int _getch(void)
{
    struct pollfd input = {0, POLLIN, 0};
    const int is_buffered = stdin->_IO_read_ptr < stdin->_IO_read_end;
    int key;
    fflush(stdout);
    key = cuportIsTerminal(0) || is_buffered || poll(&input, 1, 0) > 0 ? getchar() : EOF;
    return key == EOF || key == '\n' ? '\r' : key;
}

#define getch _getch
#define getche _getch
#define _getche _getch
#define kbhit _kbhit
#define putch putchar
#define _putch putchar
#define cprintf printf
#define _cprintf printf

#endif
