/* Host threads. */
#ifndef CUPORT_MULTITHREADING_H
#define CUPORT_MULTITHREADING_H
#pragma GCC system_header

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "cuport/boolean.h"

typedef pthread_t CUTThread;
typedef void *(*CUT_THREADROUTINE)(void *);

/* Programs declare a thread's routine without a result, and cast it to CUT_THREADROUTINE. */
#define CUT_THREADPROC void
#define CUT_THREADEND

CUPORT_HELPER CUTThread cutStartThread(CUT_THREADROUTINE routine, void *data)
{
    CUTThread thread;
    if (pthread_create(&thread, NULL, routine, data) != 0) {
        fprintf(stderr, "a thread could not be started\n");
        exit(EXIT_FAILURE);
    }
    return thread;
}

CUPORT_HELPER void cutEndThread(CUTThread thread)
{
    pthread_join(thread, NULL);
}

CUPORT_HELPER void cutDestroyThread(CUTThread thread)
{
    pthread_cancel(thread);
}

CUPORT_HELPER void cutWaitForThreads(const CUTThread *threads, int count)
{
    int i;
    for (i = 0; i < count; i++)
        cutEndThread(threads[i]);
}

#endif
