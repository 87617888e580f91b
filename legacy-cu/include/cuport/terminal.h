/* isatty, declared without unistd.h, whose many names would clash with those that old programs
 * define for themselves. */
#ifndef CUPORT_TERMINAL_H
#define CUPORT_TERMINAL_H

#ifdef __cplusplus
extern "C"
#endif
    int
    cuportIsTerminal(int file) __asm__("isatty");

#endif
