/* What begins flat C's functions and tables, and the parts from which unit.c writes entry points.
 */

#define PP_INLINED static __forceinline__
#define PP_CALLED static __attribute__((noinline))
#define PP_TABLE static __device__ const

#define PP_ENTRY extern "C" __global__ void __launch_bounds__(PP_BLOCK_THREADS)

/* Constants let loops unroll, and a marching thread would then keep so much in registers that
 * a multiprocessor had room for only two blocks. Code that suffers from the limit is not chosen. */
#if PP_CONSTANTS
#define PP_MARCHING_ENTRY extern "C" __global__ void __launch_bounds__(PP_BLOCK_THREADS, 3)
#else
#define PP_MARCHING_ENTRY PP_ENTRY
#endif

/* Without the test, each remaining index of a launch that has stopped would run until it polls. */
#define PP_BODY(kernel, polls, arguments)                                                          \
    [&](long pp_i, long pp_j, long pp_k) __attribute__((__always_inline__))                        \
    {                                                                                              \
        if constexpr (polls)                                                                       \
            if (pp_has_failed())                                                                   \
                return pp_result_##kernel();                                                       \
        return pp_kernel_##kernel arguments;                                                       \
    }
