#include "daemon/executor/working_set.h"

#include <stdlib.h>

#include "model/prior.h"

/* A GPU must beat the CPU by this share to be started on, and by more if its times are guesses. */
#define OUTLOOK_MARGIN 0.03
#define GUESSED_MARGIN 0.15
/* A GPU whose times are guesses is tried if they come within this factor of the CPU's, once the set
 * has run for so many times what the move costs. */
#define TRIAL_WITHIN 2.0
#define TRIAL_AFTER_MOVES 8
#define REVIEW_EVERY 32

static void conclude(const struct session *session, const struct working_set *set)
{
    if (set->merged_into || !(set->devices & HOST_BIT))
        return;
    double cpu_s = bill_total_s(&set->accounts[MACHINE_CPU].bill);
    for (uint32_t devices = set->devices & ~HOST_BIT; devices; devices &= devices - 1) {
        int device = first_in(devices);
        const struct bill *bill = &set->accounts[device].bill;
        double margin = bill_has_guesses(bill) ? GUESSED_MARGIN : OUTLOOK_MARGIN;
        profile_set_outlook(set->origin, session->first_candidate[device],
                            (1 - margin) * cpu_s - bill_total_s(bill));
    }
}

static void release(const struct session *session, struct working_set *set)
{
    while (set && --set->references == 0) {
        struct working_set *next = set->merged_into;
        conclude(session, set);
        free(set);
        set = next;
    }
}

void working_set_leave(const struct session *session, struct buffer *buffer)
{
    release(session, buffer->set);
    buffer->set = NULL;
}

void working_sets_conclude(const struct session *session)
{
    for (uint32_t id = 0; id < session->buffer_slots; id++) {
        const struct working_set *set = session->buffers[id] ? session->buffers[id]->set : NULL;
        for (; set; set = set->merged_into)
            conclude(session, set);
    }
}

void working_set_review(const struct session *session, struct working_set *set, uint32_t idle_gpus)
{
    if (set->launches < set->reviewed + REVIEW_EVERY || set->home != MACHINE_CPU ||
        !(set->devices & HOST_BIT))
        return;
    set->reviewed = set->launches;
    double cpu_s = bill_total_s(&set->accounts[MACHINE_CPU].bill), best_s = TRIAL_WITHIN * cpu_s;
    for (uint32_t devices = set->devices & idle_gpus; devices; devices &= devices - 1) {
        const struct bill *bill = &set->accounts[first_in(devices)].bill;
        int candidate = session->first_candidate[first_in(devices)];
        double least_s =
            (double)set->launches * prior_latency_s(&session->machine.candidates[candidate], false);
        if (!bill_has_guesses(bill) || least_s >= cpu_s || bill_total_s(bill) >= best_s ||
            cpu_s < TRIAL_AFTER_MOVES * (bill->fixed_s + WORKING_SET_ROUSING_S))
            continue;
        best_s = bill_total_s(bill);
        set->home = first_in(devices);
        set->outlook_s = cpu_s;
    }
}

static struct working_set *root_of(const struct buffer *buffer)
{
    struct working_set *set = buffer->set;
    while (set && set->merged_into)
        set = set->merged_into;
    return set;
}

void working_set_note_read(const struct session *session, const struct buffer *buffer)
{
    struct working_set *set = buffer->last_write ? root_of(buffer) : NULL;
    for (uint32_t gpus = set ? set->devices & ~HOST_BIT : 0; gpus; gpus &= gpus - 1) {
        int device = first_in(gpus);
        double seconds =
            session->machine.candidates[session->first_candidate[device]].rates.link_latency_s;
        set->accounts[device].bill.fixed_s += seconds;
        account_add_rent(&set->accounts[device], -seconds, session->issued);
    }
}

static struct working_set *found(const struct session *session, struct point *point)
{
    size_t accounts = (size_t)session->executor->devices.count * sizeof(struct account);
    struct working_set *set = calloc(1, sizeof *set + accounts);
    if (!set)
        return NULL;
    set->founded = session->issued;
    set->origin = point;
    set->devices = session->device_mask;
    for (uint32_t devices = set->devices & ~HOST_BIT; devices; devices &= devices - 1) {
        double outlook_s = profile_outlook_s(point, session->first_candidate[first_in(devices)]);
        if (outlook_s > set->outlook_s) {
            set->home = first_in(devices);
            set->outlook_s = outlook_s;
        }
    }
    set->was_short = set->home == MACHINE_CPU && profile_is_recalled(point);
    return set;
}

static void merge(const struct session *session, struct working_set *into,
                  struct working_set *other)
{
    for (int device = 0; device < session->executor->devices.count; device++)
        account_merge(&into->accounts[device], &other->accounts[device]);
    into->launches += other->launches;
    into->devices &= other->devices;
    into->references++;
    other->merged_into = into;
}

struct working_set *working_set_join(struct session *session, const struct launch *launch,
                                     struct point *point)
{
    struct working_set *oldest = NULL;
    for (size_t i = 0; i < launch->operand_count; i++) {
        struct working_set *set = root_of(launch->operands[i].buffer);
        if (set && (!oldest || set->founded < oldest->founded))
            oldest = set;
    }
    if (!oldest)
        oldest = found(session, point);
    for (size_t i = 0; oldest && i < launch->operand_count; i++) {
        struct buffer *buffer = launch->operands[i].buffer;
        if (buffer->set == oldest)
            continue;
        struct working_set *set = root_of(buffer);
        if (set && set != oldest)
            merge(session, oldest, set);
        oldest->references++;
        release(session, buffer->set);
        buffer->set = oldest;
    }
    return oldest; /* NOLINT(clang-analyzer-unix.Malloc): each buffer holds a reference to it */
}
