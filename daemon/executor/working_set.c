#include "daemon/executor/working_set.h"

#include <math.h>
#include <stdlib.h>

#include "model/prior.h"

/* A GPU must beat the CPU by this share to be started on, and by more with guessed times. */
#define OUTLOOK_MARGIN 0.03
#define GUESSED_MARGIN 0.15
/* A GPU is tried if it would win were its guesses this much too long, once the set has run for so
 * many times what the move costs. */
#define TRIAL_DOUBT 2.0
#define TRIAL_AFTER_MOVES 8
#define TRIAL_GUESSED_SHARE 0.25 /* of its bill, at the least */
#define TRIAL_LAUNCHES 64
#define REVIEW_EVERY 32

/* A GPU's outlook is against the CPU, and the CPU's against the best GPU. */
static void conclude(const struct session *session, const struct working_set *set)
{
    if (set->merged_into || !(set->devices & HOST_BIT) || set->devices == HOST_BIT)
        return;
    double cpu_s = (1 - OUTLOOK_MARGIN) * bill_total_s(&set->accounts[MACHINE_CPU].bill);
    double best_s = INFINITY;
    for (uint32_t devices = set->devices & ~HOST_BIT; devices; devices &= devices - 1) {
        int device = first_in(devices);
        const struct bill *bill = &set->accounts[device].bill;
        double gpu_s = bill_total_s(bill) + GUESSED_MARGIN * bill_guessed_s(bill);
        profile_set_outlook(set->origin, session->first_candidate[device], cpu_s - gpu_s);
        best_s = MIN(best_s, gpu_s);
    }
    profile_set_outlook(set->origin, session->first_candidate[MACHINE_CPU], best_s - cpu_s);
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

/* The least that the set's launches may well take on the GPU. */
static double hoped_s(const struct session *session, const struct working_set *set, int device)
{
    const struct bill *bill = &set->accounts[device].bill;
    return MAX(bill_total_s(bill) - (1 - 1 / TRIAL_DOUBT) * bill_guessed_s(bill),
               (double)set->launches * prior_latency_s(session_candidate(session, device), false));
}

void working_set_review(const struct session *session, struct working_set *set, uint32_t idle_gpus)
{
    if (set->tried && set->launches >= set->reviewed + TRIAL_LAUNCHES)
        set->home = MACHINE_CPU;
    if (set->tried || set->launches < set->reviewed + REVIEW_EVERY || set->home != MACHINE_CPU ||
        !(set->devices & HOST_BIT))
        return;
    set->reviewed = set->launches;
    double cpu_s = bill_total_s(&set->accounts[MACHINE_CPU].bill), best_s = cpu_s;
    for (uint32_t devices = set->devices & idle_gpus; devices; devices &= devices - 1) {
        int device = first_in(devices);
        const struct bill *bill = &set->accounts[device].bill;
        double hope_s = hoped_s(session, set, device);
        if (bill_guessed_s(bill) < TRIAL_GUESSED_SHARE * bill_total_s(bill) ||
            cpu_s < TRIAL_AFTER_MOVES * (bill->move_s + WORKING_SET_ROUSING_S) || hope_s >= best_s)
            continue;
        best_s = hope_s;
        set->home = device;
        set->outlook_s = cpu_s;
        set->tried = true;
    }
}

void working_set_note_homed(struct working_set *set, double loss_s)
{
    set->lost_s += loss_s;
    if (set->lost_s > set->outlook_s + WORKING_SET_ROUSING_S)
        set->home = MACHINE_CPU;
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
        double seconds = session_candidate(session, device)->rates.link_latency_s;
        set->accounts[device].bill.other_s += seconds;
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
    set->was_short = profile_outlook_s(point, session->first_candidate[MACHINE_CPU]) > 0;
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
