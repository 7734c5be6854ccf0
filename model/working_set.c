#include "model/working_set.h"

#include <math.h>
#include <stdlib.h>

#include "model/points.h"
#include "model/prior.h"
#include "model/profile.h"

/* A GPU must beat the CPU by this share to be started on. Guessed times count for more, on either.
 */
#define OUTLOOK_MARGIN 0.03
#define GUESSED_MARGIN 0.15
/* A GPU is tried if it would win at the low ends of its guesses, once the set has run for so
 * many times what the try may lose. A later run of the same work needs more, or one whose first run
 * ended just short of a try would make it near its own end, where it cannot be repaid. */
#define TRIAL_AFTER_STAKES 8
#define LATER_TRIAL_AFTER_STAKES 16
#define TRIAL_LAUNCHES 2         /* of each kernel, before the first outcome is in */
#define TRIAL_GUESSED_SHARE 0.25 /* of its bill, at the least */
#define REVIEW_EVERY 32          /* launches, which is also how long a try lasts */

static void set_outlook(const struct working_set *set, int candidate, double seconds)
{
    for (int i = 0; i < set->origin_count; i++)
        profile_set_outlook(set->origins[i], candidate, seconds);
}

static double wary_s(const struct bill *bill)
{
    return bill_total_s(bill) + GUESSED_MARGIN * bill_guessed_s(bill);
}

/* A GPU's outlook is against the CPU, and the CPU's against the best GPU. */
static void conclude(const struct scope *scope, const struct working_set *set)
{
    if (set->merged_into || !(set->devices & ON_HOST) || set->devices == ON_HOST)
        return;
    double cpu_s = (1 - OUTLOOK_MARGIN) * wary_s(&set->accounts[MACHINE_CPU].bill);
    double best_s = INFINITY;
    for (uint32_t devices = set->devices & ~ON_HOST; devices; devices &= devices - 1) {
        int device = first_in(devices);
        double gpu_s = scope_wake_s(scope, device) + wary_s(&set->accounts[device].bill);
        set_outlook(set, scope->first[device], cpu_s - gpu_s);
        best_s = MIN(best_s, gpu_s);
    }
    set_outlook(set, scope->first[MACHINE_CPU], best_s - cpu_s);
}

/* Without a scope, nothing is concluded. */
static void release(const struct scope *scope, struct working_set *set)
{
    while (set && --set->references == 0) {
        struct working_set *next = set->merged_into;
        if (scope)
            conclude(scope, set);
        free(set);
        set = next;
    }
}

static struct working_set *set_of(const struct working_sets *sets, size_t id)
{
    return id < sets->slots && sets->members[id] ? sets->members[id]->set : NULL;
}

void working_set_leave(struct working_sets *sets, const struct scope *scope, uint32_t id)
{
    if (id >= sets->slots)
        return;
    release(scope, set_of(sets, id));
    free(sets->members[id]);
    sets->members[id] = NULL;
}

void working_sets_free(struct working_sets *sets)
{
    for (uint32_t id = 0; id < sets->slots; id++)
        working_set_leave(sets, NULL, id);
    free(sets->members);
}

void working_sets_conclude(const struct working_sets *sets, const struct scope *scope)
{
    for (size_t id = 0; id < sets->slots; id++)
        for (const struct working_set *set = set_of(sets, id); set; set = set->merged_into)
            conclude(scope, set);
}

/* The least that the set's launches may well take on the GPU. */
static double hoped_s(const struct scope *scope, const struct working_set *set, int device)
{
    const struct bill *bill = &set->accounts[device].bill;
    double seconds = bill_total_s(bill) - (1 - 1 / DOUBT_OF_PRIOR) * bill->other_guessed_s;
    for (const struct bill_item *item = bill->items; item < bill->items + bill->count; item++) {
        const struct forecast *forecast = &item->point->cells[scope->first[device]].forecast;
        if (item->guessed)
            seconds -= item->launches * (forecast->seconds - forecast->low_s);
    }
    return MAX(seconds,
               (double)set->launches * prior_latency_s(scope_candidate(scope, device), false));
}

/* What a try of the GPU loses if the guesses are right. The set's bills list the same launches. */
static double stake_s(const struct scope *scope, const struct working_set *set, int device)
{
    const struct bill *bill = &set->accounts[device].bill, *cpu = &set->accounts[MACHINE_CPU].bill;
    double seconds = bill->move_s + scope_wake_s(scope, device);
    for (int i = 0; i < bill->count; i++)
        if (bill->items[i].guessed)
            seconds += TRIAL_LAUNCHES * MAX(bill->items[i].each_s - cpu->items[i].each_s, 0);
    return seconds;
}

void working_set_review(const struct scope *scope, struct working_set *set, uint32_t idle_gpus)
{
    if (set->tried && set->launches >= set->reviewed + REVIEW_EVERY)
        set->home = MACHINE_CPU;
    if (set->tried || set->launches < set->reviewed + REVIEW_EVERY || set->home != MACHINE_CPU ||
        !(set->devices & ON_HOST))
        return;
    set->reviewed = set->launches;
    double cpu_s = bill_total_s(&set->accounts[MACHINE_CPU].bill), best_s = cpu_s;
    const double stakes = set->origins[0]->recalled ? LATER_TRIAL_AFTER_STAKES : TRIAL_AFTER_STAKES;
    for (uint32_t devices = set->devices & idle_gpus; devices; devices &= devices - 1) {
        int device = first_in(devices);
        const struct bill *bill = &set->accounts[device].bill;
        double hope_s = hoped_s(scope, set, device);
        if (bill_guessed_s(bill) < TRIAL_GUESSED_SHARE * bill_total_s(bill) ||
            cpu_s < stakes * stake_s(scope, set, device) || hope_s >= best_s)
            continue;
        best_s = hope_s;
        set->home = device;
        set->outlook_s = cpu_s;
        set->tried = true;
    }
}

void working_set_note_homed(const struct scope *scope, struct working_set *set, double loss_s)
{
    set->lost_s += loss_s;
    if (set->lost_s > set->outlook_s + scope_wake_s(scope, set->home))
        set->home = MACHINE_CPU;
}

static struct working_set *root_of(const struct working_sets *sets, uint32_t id)
{
    struct working_set *set = set_of(sets, id);
    while (set && set->merged_into)
        set = set->merged_into;
    return set;
}

void working_set_note_read(struct working_sets *sets, const struct scope *scope, uint32_t id)
{
    struct working_set *set = root_of(sets, id);
    for (uint32_t gpus = set ? set->devices & ~ON_HOST : 0; gpus; gpus &= gpus - 1) {
        int device = first_in(gpus);
        double seconds = scope_candidate(scope, device)->rates.link_latency_s;
        set->accounts[device].bill.other_s += seconds;
        account_add_rent(&set->accounts[device], -seconds, 0);
    }
}

/* The GPU with the best outlook for work that begins at the point, or MACHINE_CPU. */
static int home_for(const struct scope *scope, const struct point *point)
{
    int home = MACHINE_CPU;
    double best_s = 0;
    for (uint32_t devices = scope->devices & ~ON_HOST; devices; devices &= devices - 1) {
        double outlook_s = profile_outlook_s(point, scope->first[first_in(devices)]);
        if (outlook_s > best_s) {
            home = first_in(devices);
            best_s = outlook_s;
        }
    }
    return home;
}

static void add_origin(struct working_set *set, struct point *point)
{
    for (int i = 0; i < set->origin_count; i++)
        if (set->origins[i] == point)
            return;
    if (set->origin_count < WORKING_SET_ORIGINS)
        set->origins[set->origin_count++] = point;
}

static struct working_set *found(const struct scope *scope, struct point *point, uint64_t number)
{
    size_t accounts = (size_t)scope->device_count * sizeof(struct account);
    struct working_set *set = calloc(1, sizeof *set + accounts);
    if (!set)
        return NULL;
    set->founded = number;
    add_origin(set, point);
    set->devices = scope->devices;
    set->home = home_for(scope, point);
    set->outlook_s =
        set->home == MACHINE_CPU ? 0 : profile_outlook_s(point, scope->first[set->home]);
    set->was_short = profile_outlook_s(point, scope->first[MACHINE_CPU]) > 0;
    return set;
}

static void merge(const struct scope *scope, struct working_set *into, struct working_set *other)
{
    for (int device = 0; device < scope->device_count; device++)
        account_merge(&into->accounts[device], &other->accounts[device]);
    for (int i = 0; i < other->origin_count; i++)
        add_origin(into, other->origins[i]);
    into->launches += other->launches;
    into->devices &= other->devices;
    into->references++;
    other->merged_into = into;
}

static struct working_set *oldest_among(const struct working_sets *sets,
                                        const struct placer_facts *facts)
{
    struct working_set *oldest = NULL;
    for (size_t i = 0; i < facts->operand_count; i++) {
        struct working_set *set = root_of(sets, facts->operands[i].id);
        if (set && (!oldest || set->founded < oldest->founded))
            oldest = set;
    }
    return oldest;
}

int working_set_foresee(const struct working_sets *sets, const struct scope *scope,
                        const struct placer_facts *facts, const struct point *point,
                        uint64_t *launches)
{
    const struct working_set *oldest = oldest_among(sets, facts);
    int home = oldest ? oldest->home : point ? home_for(scope, point) : MACHINE_CPU;
    *launches = 0;
    for (size_t i = 0; i < facts->operand_count && home != MACHINE_CPU; i++) {
        const struct working_set *set = root_of(sets, facts->operands[i].id);
        for (size_t j = 0; j < i && set; j++)
            set = root_of(sets, facts->operands[j].id) == set ? NULL : set;
        *launches += set ? set->launches : 0;
    }
    return home;
}

static bool enrol(struct working_sets *sets, const struct scope *scope, size_t id)
{
    if (id >= sets->slots) {
        size_t slots = 2 * id + 16;
        struct member **members = reallocarray(sets->members, slots, sizeof(struct member *));
        if (!members)
            return false;
        while (sets->slots < slots)
            members[sets->slots++] = NULL;
        sets->members = members;
    }
    if (!sets->members[id])
        sets->members[id] =
            calloc(1, sizeof(struct member) + (size_t)scope->device_count * sizeof(struct stake));
    return sets->members[id] != NULL;
}

struct working_set *working_set_join(struct working_sets *sets, const struct scope *scope,
                                     const struct placer_facts *facts, struct point *point,
                                     uint64_t number)
{
    for (size_t i = 0; i < facts->operand_count; i++)
        if (!enrol(sets, scope, facts->operands[i].id))
            return NULL;
    struct working_set *oldest = oldest_among(sets, facts);
    if (!oldest)
        oldest = found(scope, point, number);
    for (size_t i = 0; oldest && i < facts->operand_count; i++) {
        struct member *member = sets->members[facts->operands[i].id];
        if (member->set == oldest)
            continue;
        struct working_set *set = root_of(sets, facts->operands[i].id);
        if (set && set != oldest)
            merge(scope, oldest, set);
        oldest->references++;
        release(scope, member->set);
        member->set = oldest;
    }
    return oldest; /* NOLINT(clang-analyzer-unix.Malloc): each member holds a reference to it */
}
