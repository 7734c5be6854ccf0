/* Buffers that launches have used together, directly or through others. Placement moves such a set
 * as one, and keeps a session's unrelated sets apart. */
#ifndef DAEMON_EXECUTOR_WORKING_SET_H
#define DAEMON_EXECUTOR_WORKING_SET_H

#include "daemon/executor/launch.h"

/* The first transfers and launches on a device that a session has left idle are slower by this. */
#define WORKING_SET_ROUSING_S 150e-6

struct working_set {
    struct working_set *merged_into;
    unsigned references;
    uint64_t founded;     /* the number of its first launch, */
    struct point *origin; /* and that launch's place in its kernel's profile */
    uint64_t launches;
    uint64_t reviewed; /* their count when a try of a GPU was last considered */
    uint32_t devices;  /* those that every one of its launches could have run on */
    int home;          /* where its last such beginning should have started; or MACHINE_CPU */
    double outlook_s;  /* and what that would have saved */
    bool was_short;    /* such a beginning has been seen, and did not repay a move */
    struct account accounts[]; /* by device */
};

/* The set of the launch's buffers, of which there is at least one. NULL without memory. */
struct working_set *working_set_join(struct session *session, const struct launch *launch,
                                     struct point *point);

/* Now and then makes one of these GPUs the set's home, to learn what it can do. Tries of single
 * launches cannot show that, as they are too short to pay for moving the data. */
void working_set_review(const struct session *session, struct working_set *set, uint32_t idle_gpus);

/* Charges the GPUs for a result that the client has asked for, wherever it is now. */
void working_set_note_read(const struct session *session, const struct buffer *buffer);

void working_set_leave(const struct session *session, struct buffer *buffer);

/* Writes what each set should have done into the profile of the kernel that began it. */
void working_sets_conclude(const struct session *session);

#endif
