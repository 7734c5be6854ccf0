/* Buffers that launches have used together, directly or through others. Placement moves such a set
 * as one, and keeps a session's unrelated sets apart. */
#ifndef MODEL_WORKING_SET_H
#define MODEL_WORKING_SET_H

#include "model/facts.h"
#include "model/ledger.h"
#include "model/scope.h"

#define WORKING_SET_ORIGINS 8

struct working_set {
    struct working_set *merged_into;
    unsigned references;
    uint64_t founded; /* the number of its first launch */
    /* The places in their kernels' profiles of that launch, and of the first launches of the sets
     * that were merged into it, as far as there is room. */
    struct point *origins[WORKING_SET_ORIGINS];
    int origin_count;
    uint64_t launches;
    uint64_t reviewed; /* their count when a try of a GPU was last considered */
    uint32_t devices;  /* those that every one of its launches could have run on */
    bool was_short;    /* the last set that began like this would have lost on a GPU */

    /* Buffers go to the set's home without paying rent: it is the GPU on which the last such set
     * should have started, or one that is being tried. MACHINE_CPU means none. */
    int home;
    double outlook_s;          /* what going there is worth */
    double lost_s;             /* by the launches that were sent there */
    bool tried;                /* it has had its one try, which began when it was last reviewed */
    struct account accounts[]; /* by device */
};

/* What is kept of a buffer. */
struct member {
    struct working_set *set;
    bool placed;           /* its first transfer has been counted */
    struct stake stakes[]; /* by device */
};

/* A session's sets, through their buffers. It starts as zeros. */
struct working_sets {
    struct member **members; /* by id */
    size_t slots;
};

/* The set of the launch's buffers, of which there is at least one. NULL without memory. */
struct working_set *working_set_join(struct working_sets *sets, const struct scope *scope,
                                     const struct placer_facts *facts, struct point *point,
                                     uint64_t number);

/* The home that working_set_join() would give that set, and the launches that it would have.
 * `point` may be NULL. */
int working_set_foresee(const struct working_sets *sets, const struct scope *scope,
                        const struct placer_facts *facts, const struct point *point,
                        uint64_t *launches);

/* Now and then makes one of these GPUs the set's home, to learn what it can do. Tries of single
 * launches cannot show that, as they are too short to pay for moving the data. */
void working_set_review(const struct scope *scope, struct working_set *set, uint32_t idle_gpus);

/* Counts a launch that was sent home to take `loss_s` longer, and gives up a home that costs more
 * than it is worth. */
void working_set_note_homed(const struct scope *scope, struct working_set *set, double loss_s);

/* Charges the GPUs for a result that the client has to wait for, even if the CPU has it. */
void working_set_note_read(struct working_sets *sets, const struct scope *scope, uint32_t id);

void working_set_leave(struct working_sets *sets, const struct scope *scope, uint32_t id);

/* Writes what each set should have done into the profiles of the kernels that began it. */
void working_sets_conclude(const struct working_sets *sets, const struct scope *scope);

/* Concludes nothing. */
void working_sets_free(struct working_sets *sets);

#endif
