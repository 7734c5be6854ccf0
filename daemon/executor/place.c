#include "daemon/executor/place.h"

#include <math.h>

#include "base/clock.h"
#include "base/util.h"
#include "daemon/executor/place_data.h"
#include "daemon/executor/selection.h"
#include "daemon/executor/sharing.h"

/* What a session's first launches on several cores lose while those wake. */
#define WAKE_S 150e-6
/* One core takes longer than that to fetch so much from cold memory. */
#define WAKE_FOR_BYTES 1.5e6

/* A launch waits for its device's queue, and for any other that is still using its buffers. */
static void weigh_queues(struct placing *placing)
{
    const struct session *session = placing->session;
    double now_s = clock_now_s(), needed_s = 0;
    for (uint32_t lanes = session->busy_lanes; lanes; lanes &= lanes - 1)
        for (size_t i = 0; i < placing->launch->operand_count; i++) {
            const struct operand *operand = &placing->launch->operands[i];
            const struct buffer *buffer = operand->buffer;
            int lane = first_in(lanes);
            uint64_t write = buffer->writer == lane ? buffer->last_write : 0;
            uint64_t number = operand->writes ? buffer->copies[lane].last_use : write;
            needed_s = fmax(needed_s, flight_remaining_s(session, lane, number, now_s));
        }
    for (uint32_t devices = placing->devices; devices; devices &= devices - 1) {
        int device = first_in(devices);
        double own_s = flight_remaining_s(session, device, DEVICE_ALL_TICKETS, now_s);
        double others_s =
            sharing_backlog_s(session->executor, device, flight_backlog_s(session, device));
        placing->situation.extra_s[device] += fmax(needed_s, own_s + others_s);
    }
}

/* A candidate that is wider than the session's share of the cores is slower by as much. Returns the
 * CPU's best candidate, if it has any. */
static int allow_for_share(const struct session *session, struct situation *situation)
{
    int cores = sharing_cores(session->executor), best = first_in(situation->candidates);
    for (uint64_t set = situation->candidates; set; set &= set - 1) {
        int c = first_in(set);
        const struct candidate *candidate = &session->machine.candidates[c];
        if (candidate->device != MACHINE_CPU)
            break;
        if (candidate->units > cores)
            situation->run_s[c] *= (double)candidate->units / cores;
        best = situation->run_s[c] < situation->run_s[best] ? c : best;
        situation->best_run_s[MACHINE_CPU] = situation->run_s[best];
    }
    return best;
}

/* A short program may be over before sleeping cores are up. So they are left asleep until one core
 * has lost as much as waking them costs. Returns this launch's part of that. */
static double allow_for_waking(struct session *session, struct situation *situation)
{
    const struct candidate *all = session->machine.candidates;
    int narrowest = first_in(situation->candidates);
    double unpaid_s = WAKE_S - session->waking_paid_s;
    if (unpaid_s <= 0 || session->policy != POLICY_LEARNED || all[narrowest].rates.width != 1)
        return 0;
    double lost_s = situation->run_s[narrowest] - situation->best_run_s[MACHINE_CPU];
    lost_s *= 1 + situation->repeated;
    if (lost_s > 0 && situation->work.bytes >= WAKE_FOR_BYTES) {
        session->waking_paid_s = WAKE_S;
        return unpaid_s;
    }
    session->waking_paid_s += lost_s;
    for (uint64_t set = situation->candidates; set; set &= set - 1)
        situation->run_s[first_in(set)] += all[first_in(set)].rates.width > 1 ? unpaid_s : 0;
    return MIN(lost_s, unpaid_s);
}

/* Once a width has a core for every index, wider ones are the same launch. */
static uint64_t without_idle_cores(const struct machine *machine, uint64_t candidates,
                                   int64_t count)
{
    bool enough = false;
    for (int c = 0; c < machine->count && machine->candidates[c].device == MACHINE_CPU; c++) {
        if (enough)
            candidates &= ~CANDIDATE_BIT(c);
        enough |= (candidates & CANDIDATE_BIT(c)) && machine->candidates[c].units >= count;
    }
    return candidates;
}

static struct decision deliberate(struct session *session, const struct launch *launch,
                                  uint64_t candidates, unsigned repeated)
{
    struct profile *profile = launch->kernel->profile;
    struct placing placing;
    struct situation *situation = &placing.situation;
    situation->policy = session->policy;
    situation->candidates = without_idle_cores(&session->machine, candidates, launch->count);
    situation->work = launch->work;
    situation->repeated = repeated;
    situation->awaited = launch->request->awaited || launch->request->reply;
    decide_estimate(profile, situation);
    placing.best_on_cpu = allow_for_share(session, situation);
    placing.waking_s = allow_for_waking(session, situation);

    placing.devices = selection_devices(&session->machine, candidates);
    if (!(placing.devices & (placing.devices - 1)) || session->policy != POLICY_LEARNED)
        return decide(profile, situation);
    placing.session = session;
    placing.launch = launch;
    placing.set =
        launch->operand_count ? working_set_join(session, launch, situation->point) : NULL;
    if (placing.set)
        place_data_weigh(&placing);
    if (session->busy_lanes || session->executor->active > 1 ||
        session->executor->has_foreign_backlog)
        weigh_queues(&placing);
    struct decision decision = decide(profile, situation);
    if (placing.set)
        place_data_note_choice(&placing, session->machine.candidates[decision.candidate].device);
    return decision;
}

/* Whether the device has the launch's data, and no other has work that could change the choice. */
static bool is_at_home(const struct session *session, const struct launch *launch, int candidate)
{
    int device = session->machine.candidates[candidate].device;
    for (size_t i = 0; i < launch->operand_count; i++)
        if (!(launch->operands[i].buffer->current & DEVICE_BIT(device)))
            return false;
    return !(session->busy_lanes & ~(DEVICE_BIT(device) & ~HOST_BIT));
}

const struct decision *place(struct session *session, const struct launch *launch,
                             uint64_t candidates)
{
    struct habit *habit = &launch->kernel->habit;
    bool same = habit->work.tuning == launch->work.tuning &&
                habit->work.indices == launch->work.indices && habit->candidates == candidates;
    if (same && habit->repeated < habit->decision.repeats &&
        is_at_home(session, launch, habit->decision.candidate)) {
        habit->repeated++;
        return &habit->decision;
    }
    *habit = (struct habit){deliberate(session, launch, candidates, same ? habit->repeated : 0),
                            launch->work, candidates, 0};
    if (session->machine.candidates[habit->decision.candidate].rates.width > 1)
        session->waking_paid_s = WAKE_S;
    return &habit->decision;
}
