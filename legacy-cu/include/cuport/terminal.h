/* isatty, without unistd.h: programs have names of their own that all of that would clash with. */
#ifndef CUPORT_TERMINAL_H
#define CUPORT_TERMINAL_H

#ifdef __cplusplus
extern "C"
#endif
    int
    cuportIsTerminal(int file) __asm__("isatty");

#endif
