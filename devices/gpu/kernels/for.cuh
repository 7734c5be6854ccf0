/* PP_FOR. */

/* Where a thread is in the grid. Blocks are launched flat and given their shape here, because the
 * hardware's own are at most 64 deep. */
template <int Dims> struct pp_seat {
    unsigned i = 0, j = 0, k;

    __forceinline__ pp_seat(const pp_piece &piece)
    {
        unsigned row = Dims > 1 ? threadIdx.x >> piece.shift[2] : 0;
        unsigned plane = Dims > 2 ? row >> piece.shift[1] : 0;
        k = ((blockIdx.x - row) << piece.shift[2]) + threadIdx.x;
        if (Dims > 1)
            j = ((blockIdx.y - plane) << piece.shift[1]) + row;
        if (Dims > 2)
            i = (blockIdx.z << piece.shift[0]) + plane;
    }

    __forceinline__ bool is_in(const pp_piece &piece) const
    {
        return k < piece.extent[2] && (Dims < 2 || j < piece.extent[1]) &&
               (Dims < 3 || i < piece.extent[0]);
    }
};

/* One thread for each index. In unrolled loops with branches, the compiler would work out each
 * address anew from the piece and the seat, if it could see how the indices are made. */
template <int Dims, class Body> __forceinline__ void pp_run_for(const pp_piece &piece, Body body)
{
    const pp_seat<Dims> seat(piece);
    if (seat.is_in(piece)) {
        const long i = piece.lower[0] + seat.i, j = piece.lower[1] + seat.j;
        const long k = piece.lower[2] + seat.k;
        if constexpr (PP_CONSTANTS && Dims > 1)
            body(pp_opaque(i), pp_opaque(j), pp_opaque(k));
        else
            body(i, j, k);
    }
    pp_finish(piece);
}

/* Each thread marches along the kernel's first index, a few values at a time. Their distances are
 * constants, so that the compiler can start their loads together, and reuse those that neighbours
 * have in common. In one dimension they are a block apart, which keeps accesses coalesced. */
template <int Dims, class Body> __forceinline__ void pp_run_march(const pp_piece &piece, Body body)
{
    constexpr long step = Dims == 1 ? PP_BLOCK_THREADS : 1;
    pp_seat<Dims> seat(piece);
    unsigned &first = Dims == 1 ? seat.k : Dims == 2 ? seat.j : seat.i;
    first = Dims == 1 ? (blockIdx.x * PP_BLOCK_THREADS << piece.repeat_shift) + threadIdx.x
                      : first << piece.repeat_shift;
    if (seat.is_in(piece)) {
        unsigned left = (piece.extent[3 - Dims] - first - 1) / unsigned(step) + 1;
        left = left >> piece.repeat_shift ? 1U << piece.repeat_shift : left;
        const long j = piece.lower[1] + seat.j, k = piece.lower[2] + seat.k;
        const long start = piece.lower[3 - Dims] + first;
        /* A variant is compiled in the background. Otherwise only light bodies are worth the time,
         * and the compiler unrolls those unasked. */
#if PP_VARIANT
#pragma unroll 4
#endif
        for (long n = 0; n < left; n++) {
            const long at = start + n * step;
            body(Dims == 3 ? at : 0, Dims == 2 ? at : j, Dims == 1 ? at : k);
        }
    }
    pp_finish(piece);
}
