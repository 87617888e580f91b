/* The old votes and shuffles, which take no mask. They act among the threads of the warp that are
 * active at the call. */
#ifndef CUPORT_WARPS_H
#define CUPORT_WARPS_H

#define CUPORT_INLINE static __device__ __forceinline__

CUPORT_INLINE int cuportAny(int vote)
{
    return __any_sync(__activemask(), vote);
}
CUPORT_INLINE int cuportAll(int vote)
{
    return __all_sync(__activemask(), vote);
}
CUPORT_INLINE unsigned cuportBallot(int vote)
{
    return __ballot_sync(__activemask(), vote);
}
CUPORT_INLINE bool any(bool vote)
{
    return cuportAny(vote);
}
CUPORT_INLINE bool all(bool vote)
{
    return cuportAll(vote);
}
CUPORT_INLINE unsigned ballot(bool vote)
{
    return cuportBallot(vote);
}
CUPORT_INLINE void syncthreads()
{
    __syncthreads();
}

#define CUPORT_SHUFFLE(name, successor)                                                            \
    template <class T>                                                                             \
    CUPORT_INLINE T name(T value, int lane, int width = 32)                                        \
    {                                                                                              \
        return successor(__activemask(), value, lane, width);                                      \
    }

CUPORT_SHUFFLE(cuportShuffle, __shfl_sync)
CUPORT_SHUFFLE(cuportShuffleUp, __shfl_up_sync)
CUPORT_SHUFFLE(cuportShuffleDown, __shfl_down_sync)
CUPORT_SHUFFLE(cuportShuffleXor, __shfl_xor_sync)

/* These are macros, because nvcc ignores the definition of a function that has the name of one of
 * its built-in functions. */
#define __any cuportAny
#define __all cuportAll
#define __ballot cuportBallot
#define __shfl cuportShuffle
#define __shfl_up cuportShuffleUp
#define __shfl_down cuportShuffleDown
#define __shfl_xor cuportShuffleXor

#endif
