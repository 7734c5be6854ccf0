#include "devices/gpu/shapes.h"

#include <string.h>

#include "base/util.h"
#include "devices/gpu/kernels/piece.h"

/* Narrower rows would split memory transactions. */
#define MIN_ROW_SHIFT 5

/* A shape that gives threads several indices must leave about a large GPU's worth of threads. */
#define MIN_THREADS (1 << 16)

/* A shorter launch is over before its atomics have queued for long. */
#define MIN_TALLYING_INDICES (1 << 15)

#define ROW_SHAPES 5

/* What a shape aims at, where the extent allows. The numbers are shifts. */
struct recipe {
    unsigned char threads;
    unsigned char row; /* the most threads along the last index */
    unsigned char repeat;
    signed char waves;
    bool staged;
};

/* Each list starts with the guess, which never stages: the first-level cache usually does as well.
 * Staging, and marching in one dimension, need whole blocks. Small blocks fit better where a kernel
 * has many registers. The smallest only half fill a multiprocessor, which leaves each thread more
 * of that cache for reads that are not coalesced. */
static const struct recipe line_recipes[] = {
    {8, 8, 0, 0, false}, {8, 8, 2, 0, true},  {8, 8, 2, 0, false},
    {7, 7, 0, 0, false}, {5, 5, 0, 0, false}, {8, 8, 4, 0, true},
    {8, 8, 4, 0, false}, {6, 6, 0, 0, false}, {8, 8, 6, 0, true},
};

/* Blocks of several rows find their neighbours' data in the first-level cache. */
static const struct recipe box_recipes[] = {
    {8, 8, 0, 0, false}, {8, 8, 2, 0, true},  {8, 6, 2, 0, false}, {8, 8, 2, 0, false},
    {7, 7, 0, 0, false}, {7, 7, 4, 0, false}, {8, 7, 4, 0, true},  {8, 6, 4, 0, false},
    {7, 7, 2, 0, false}, {8, 5, 0, 0, false}, {6, 6, 0, 0, false}, {8, 7, 6, 0, true},
};

/* More blocks than run at once even out multiprocessors of unequal speed; fewer end sooner. */
static const struct recipe reduction_recipes[] = {
    {8, 8, 0, 0, false},  {8, 8, 0, 0, true},  {8, 8, 5, 2, false}, {8, 8, 3, 0, false},
    {8, 8, 4, -1, false}, {8, 8, 5, 1, false}, {8, 8, 4, -1, true},
};

static unsigned covering_shift(int64_t extent, unsigned limit)
{
    unsigned shift = 0;
    while (shift < limit && (INT64_C(1) << shift) < extent)
        shift++;
    return shift;
}

/* The widest side that leaves at most an eighth of the threads without an index. */
static unsigned fitting_shift(int64_t extent, unsigned least, unsigned most)
{
    unsigned shift = covering_shift(extent, most);
    while (shift > least && (-extent & ((INT64_C(1) << shift) - 1)) > extent / 8)
        shift--;
    return shift;
}

static void choose_block(const struct recipe *recipe, const int64_t extent[3],
                         unsigned char shift[3])
{
    unsigned left = recipe->threads;
    for (int d = 2; d >= 0; d--) {
        shift[d] = (unsigned char)(d == 2 ? fitting_shift(extent[d], MIN_ROW_SHIFT, recipe->row)
                                          : fitting_shift(extent[d], 0, left));
        left -= shift[d];
    }
    for (int d = 0; d < 3; d++) {
        unsigned wider = covering_shift(extent[d], shift[d] + left);
        left -= wider - shift[d];
        shift[d] = (unsigned char)wider;
    }
    /* Kernels of fewer dimensions count on shifts of 0 in those that they lack. */
    shift[2] = (unsigned char)(shift[2] + left);
}

static struct gpu_shape apply(const struct recipe *recipe, const struct device_launch *launch)
{
    struct gpu_shape shape = {.staged = recipe->staged};
    bool plenty = launch->count >> recipe->repeat >= MIN_THREADS;
    if (kernel_reduces(launch->signature)) {
        shape.repeat = plenty || recipe->waves == 0 ? recipe->repeat : 0;
        shape.waves = (signed char)(plenty ? recipe->waves : 0);
        return shape;
    }
    int64_t extent[3];
    memcpy(extent, launch->extent, sizeof extent);
    int64_t *first = &extent[3 - launch->signature->dims];
    shape.repeat = plenty && *first >> recipe->repeat > 0 ? recipe->repeat : 0;
    *first = divide_up(*first, INT64_C(1) << shape.repeat);
    choose_block(recipe, extent, shape.block);
    return shape;
}

unsigned gpu_staged_bytes(const struct device_launch *launch)
{
    uint64_t bytes = 0;
    for (int p = 0; p < launch->signature->param_count; p++) {
        if (!launch->signature->params[p].shared)
            continue;
        const struct reach reach = launch_reach(launch, p);
        bytes += round_up((uint64_t)(reach.before + reach.after), PP_STAGE_ALIGNMENT);
    }
    return bytes <= GPU_MAX_STAGED_BYTES ? (unsigned)bytes : 0;
}

static const struct recipe *recipes_for(const struct signature *signature, int *count)
{
    if (kernel_reduces(signature)) {
        *count = COUNT_OF(reduction_recipes);
        return reduction_recipes;
    }
    *count = signature->dims == 1 ? COUNT_OF(line_recipes) : COUNT_OF(box_recipes);
    return signature->dims == 1 ? line_recipes : box_recipes;
}

/* The first `most` that differ. */
static int list_shapes(const struct device_launch *launch, int most, struct gpu_shape *shapes)
{
    int recipe_count = 0;
    const struct recipe *recipes = recipes_for(launch->signature, &recipe_count);
    unsigned staged_bytes = gpu_staged_bytes(launch);
    if (launch->count <= PP_BLOCK_THREADS)
        recipe_count = 2;

    int count = 0;
    for (int p = 0; p < recipe_count && count < most; p++) {
        const struct recipe *recipe = &recipes[p];
        if (recipe->staged && staged_bytes == 0)
            continue;
        shapes[count] = apply(recipe, launch);
        int same = 0;
        while (memcmp(&shapes[same], &shapes[count], sizeof *shapes) != 0)
            same++;
        count += same == count;
    }
    return count;
}

int gpu_shape_count(const struct device_launch *launch)
{
    struct gpu_shape shapes[DEVICE_MAX_SHAPES];
    return list_shapes(launch, DEVICE_MAX_SHAPES, shapes);
}

struct gpu_shape gpu_shape_of(const struct device_launch *launch)
{
    int count = 0;
    if (launch->reproducible && kernel_reduces(launch->signature))
        return apply(recipes_for(launch->signature, &count), launch);
    struct gpu_shape shapes[DEVICE_MAX_SHAPES];
    count = list_shapes(launch, MIN(launch->shape + 1, DEVICE_MAX_SHAPES), shapes);
    return shapes[MAX(count, 1) - 1];
}

unsigned gpu_tallying_bytes(const struct device_launch *launch)
{
    if (launch->count < MIN_TALLYING_INDICES)
        return 0;
    const uint64_t bytes = launch_tally_bytes(launch, PP_STAGE_ALIGNMENT);
    return bytes <= GPU_MAX_STAGED_BYTES ? (unsigned)bytes : 0;
}

/* A block has an index for each byte of its copies at least. The count of blocks that run at once
 * is known only without shared memory, so large copies start with fewer. */
struct gpu_shape gpu_tallying_shape_of(const struct device_launch *launch)
{
    static const signed char waves[GPU_TALLYING_SHAPES - 1] = {0, -1, -2, 2};
    const int number = launch->reproducible ? 0 : launch->shape;
    if (number >= GPU_TALLYING_SHAPES - 1) {
        struct device_launch plain = *launch;
        plain.shape = 0;
        return gpu_shape_of(&plain);
    }
    const unsigned bytes = gpu_tallying_bytes(launch);
    return (struct gpu_shape){
        .repeat = (unsigned char)MAX(covering_shift(bytes / PP_BLOCK_THREADS, 31), 3),
        .waves = (signed char)(waves[number] - (bytes > GPU_MAX_STAGED_BYTES / 2)),
        .tallying = true};
}

/* The guess has a few loads in flight in each thread, and more where whole warps share a row and
 * must repay their exchanges. One thread for a row suits kernels that read down columns. */
static int list_row_shapes(const struct device_launch *launch, unsigned char repeats[ROW_SHAPES])
{
    const unsigned whole = covering_shift(launch->extent[2], 31);
    const unsigned guess = launch->extent[2] >= 512 ? 4 : 2;
    const unsigned wanted[ROW_SHAPES] = {guess, guess + 2, whole, guess - 2, guess + 1};
    int count = 0;
    for (size_t w = 0; w < COUNT_OF(wanted); w++) {
        repeats[count] = (unsigned char)MIN(wanted[w], whole);
        count += !memchr(repeats, repeats[count], (size_t)count);
    }
    return count;
}

int gpu_row_shape_count(const struct device_launch *launch)
{
    unsigned char repeats[ROW_SHAPES];
    return list_row_shapes(launch, repeats);
}

struct gpu_shape gpu_row_shape_of(const struct device_launch *launch)
{
    unsigned char repeats[ROW_SHAPES];
    const int count = list_row_shapes(launch, repeats);
    return (struct gpu_shape){
        .repeat = repeats[launch->reproducible ? 0 : MIN(launch->shape, count - 1)]};
}
