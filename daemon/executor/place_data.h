/* The part of placement that knows where a launch's buffers are, and when moving them pays. */
#ifndef DAEMON_EXECUTOR_PLACE_DATA_H
#define DAEMON_EXECUTOR_PLACE_DATA_H

#include "daemon/executor/working_set.h"

/* One decision in the making. `idle` and `homing` are set by place_data_weigh(). */
struct placing {
    struct session *session;
    const struct launch *launch;
    struct working_set *set;
    uint32_t devices;
    uint32_t idle; /* those of them that would have to be roused */
    int best_on_cpu;
    double waking_s; /* what the launch pays towards waking cores */
    bool homing;     /* the set is to go straight to its home */
    struct situation situation;
};

/* Adds to the situation what the data costs on each device, and books the launch in the set's
 * accounts. */
void place_data_weigh(struct placing *placing);

/* Books the moves that the choice of `device` causes. */
void place_data_note_choice(const struct placing *placing, int device);

#endif
