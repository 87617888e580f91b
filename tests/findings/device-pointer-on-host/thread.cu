// The fault is on another thread, in a helper.
#include "../twin.h"

#include <pthread.h>

static void *show(void *value)
{
    printf("%d\n", *(int *)value); //~ device-pointer-on-host: offset 0
    return NULL;
}

void program(bool mended)
{
    int host = 1, *device;
    pthread_t thread;
    cudaMalloc(&device, sizeof host); //~ allocated here
    pthread_create(&thread, NULL, show, mended ? &host : device);
    pthread_join(thread, NULL);
}
