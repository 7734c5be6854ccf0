#include "model/moves.h"

#include <math.h>

#include "base/util.h"
#include "model/prior.h"

#define HOMING_LAUNCHES 3
/* Reading and placing a launch, which a GPU's work hides and the CPU's does not. */
#define HANDLING_S 1e-6
/* The events around a timed launch add this to its outcome. Most of a stream's have none. */
#define GPU_TIMER_S 2e-6

static double upload_s(const struct scope *scope, const struct placer_operand *operand, int device)
{
    if (device == MACHINE_CPU)
        return 0;
    const struct rates *rates = &scope_candidate(scope, device)->rates;
    if (operand->zero)
        return rates->queued_s;
    return prior_upload_s(rates, (double)operand->size, operand->pinned);
}

static double touch_s(const struct scope *scope, const struct placer_operand *operand)
{
    double bytes = operand->touched ? 0 : (double)MIN(operand->size, FAULTED_ALONE_BYTES);
    const struct rates *rates = &scope_candidate(scope, MACHINE_CPU)->rates;
    return bytes * (operand->zero ? rates->zero_fault_s_per_byte : rates->fault_s_per_byte);
}

static double download_s(const struct scope *scope, const struct placer_operand *operand,
                         int device)
{
    if (device == MACHINE_CPU)
        return 0;
    return prior_download_s(&scope_candidate(scope, device)->rates, (double)operand->size,
                            operand->pinned);
}

/* Taking a buffer from the GPU that wrote it stalls that GPU, and what is written elsewhere will
 * most likely be wanted back. */
static double fetch_s(const struct scope *scope, const struct placer_operand *operand, int device)
{
    if (operand->current & ON(device))
        return 0;
    double seconds = upload_s(scope, operand, device);
    if (operand->current & ON_HOST)
        return seconds;
    int holder = first_in(operand->current);
    return seconds + download_s(scope, operand, holder) +
           prior_await_s(scope_candidate(scope, holder)) +
           (operand->writes ? upload_s(scope, operand, holder) : 0);
}

static struct stake *stake_of(const struct placing *placing, const struct placer_operand *operand,
                              int device)
{
    return &placing->members[operand->id]->stakes[device];
}

static bool is_prepaid(const struct placing *placing, const struct placer_operand *operand,
                       int device)
{
    const struct stake *stake = stake_of(placing, operand, device);
    return account_covers(&placing->set->accounts[device], stake) ||
           (placing->homing && device == placing->set->home && !(operand->used & ON(device)));
}

/* What rousing the device adds to a move. On a GPU, new buffers win some back: they need no host
 * pages there. */
static double rousing_s(const struct placing *placing, int device)
{
    const struct account *account = &placing->set->accounts[device];
    bool paid = account_covers(account, &account->rousing) ||
                (device != MACHINE_CPU && device == placing->set->home);
    if (paid || !(placing->idle & ON(device)))
        return 0;
    double seconds = scope_wake_s(placing->scope, device);
    for (size_t i = 0; i < placing->facts->operand_count && device != MACHINE_CPU; i++)
        if (placing->facts->operands[i].zero)
            seconds -= touch_s(placing->scope, &placing->facts->operands[i]);
    return MAX(seconds, 0);
}

static double transfers_s(const struct placing *placing, int device)
{
    double seconds = 0;
    for (size_t i = 0; i < placing->facts->operand_count; i++) {
        const struct placer_operand *operand = &placing->facts->operands[i];
        if (!(operand->current & ON(device)) && !is_prepaid(placing, operand, device))
            seconds += fetch_s(placing->scope, operand, device);
    }
    return seconds;
}

static double with_rousing_s(const struct placing *placing, int device, double transfer_s)
{
    return transfer_s > 0 ? transfer_s + rousing_s(placing, device) : 0;
}

static bool has_newcomer(const struct placer_facts *facts, int device)
{
    for (size_t i = 0; i < facts->operand_count; i++)
        if (!(facts->operands[i].used & ON(device)))
            return true;
    return false;
}

unsigned moves_lookahead(const struct placer_facts *facts, int home, uint64_t launches)
{
    return launches < HOMING_LAUNCHES && has_newcomer(facts, home)
               ? (unsigned)(HOMING_LAUNCHES - launches)
               : 0;
}

/* Last time, work that began like this would best have started on a GPU. That is believed once a
 * few launches have run or are queued, since one launch and a look at its result begin the same. */
static bool is_homing(const struct placing *placing)
{
    const struct working_set *set = placing->set;
    if (set->home == MACHINE_CPU || !(placing->devices & ON(set->home)))
        return false;
    if (set->tried)
        return decide_samples(&placing->situation, placing->scope->first[set->home]) == 0;
    return has_newcomer(placing->facts, set->home) &&
           placing->facts->queued >= moves_lookahead(placing->facts, set->home, set->launches);
}

double moves_loans_s(const struct scope *scope, const struct placer_facts *facts, int device)
{
    if (device == MACHINE_CPU)
        return 0;
    const struct rates *rates = &scope_candidate(scope, device)->rates;
    return (facts->borrowed_bytes > 0 ? prior_upload_s(rates, facts->borrowed_bytes, false) : 0) +
           (facts->returned_bytes > 0 ? prior_download_s(rates, facts->returned_bytes, false) : 0);
}

/* What each of a stream of such launches takes on the device. */
static double pace_s(const struct placing *placing, int device)
{
    double run_s = placing->situation.best_run_s[device];
    if (device == MACHINE_CPU)
        return run_s + (placing->situation.awaited ? 0 : HANDLING_S);
    return MAX(run_s - (placing->situation.awaited ? 0 : GPU_TIMER_S),
               prior_latency_s(scope_candidate(placing->scope, device), false) + HANDLING_S) +
           moves_loans_s(placing->scope, placing->facts, device);
}

static void add_to_bill(const struct placing *placing, int device)
{
    const struct scope *scope = placing->scope;
    const struct situation *situation = &placing->situation;
    struct bill *bill = &placing->set->accounts[device].bill;
    int best = device == MACHINE_CPU ? placing->best_on_cpu : scope->first[device];
    bill_add(bill, situation->point, 1 + situation->repeated, pace_s(placing, device),
             decide_samples(situation, best));
    for (size_t i = 0; i < placing->facts->operand_count; i++) {
        const struct placer_operand *operand = &placing->facts->operands[i];
        if (!placing->members[operand->id]->placed)
            bill->move_s +=
                device == MACHINE_CPU ? touch_s(scope, operand) : upload_s(scope, operand, device);
    }
    bill->other_s += device == MACHINE_CPU ? placing->waking_s : 0;
}

/* `otherwise_s` is what the launch takes if nothing is moved for the sake of later ones. */
static void pay_rent(struct placing *placing, int device, double otherwise_s)
{
    struct account *account = &placing->set->accounts[device];
    struct situation *situation = &placing->situation;
    account_add_rent(account, (otherwise_s - pace_s(placing, device)) * (1 + situation->repeated),
                     placing->number);
    if (situation->extra_s[device] == 0)
        return;
    for (size_t i = 0; i < placing->facts->operand_count; i++) {
        const struct placer_operand *operand = &placing->facts->operands[i];
        double seconds = fetch_s(placing->scope, operand, device);
        if (seconds > 0)
            account_add_buffer(account, stake_of(placing, operand, device), seconds,
                               !(operand->current & ON_HOST));
    }
    if (rousing_s(placing, device) > 0)
        account_add_buffer(account, &account->rousing, scope_wake_s(placing->scope, device),
                           device == MACHINE_CPU);
    /* Many launches promise many more, unless such work has turned out too short for a GPU before.
     */
    bool is_short = placing->set->was_short && device != MACHINE_CPU;
    if (account_settle(account, is_short ? 1 : placing->set->launches))
        situation->extra_s[device] = with_rousing_s(placing, device, transfers_s(placing, device));
}

void moves_weigh(struct placing *placing)
{
    struct situation *situation = &placing->situation;
    struct working_set *set = placing->set;
    set->launches += 1 + situation->repeated;
    set->devices &= placing->devices;
    working_set_review(placing->scope, set, placing->idle & ~ON_HOST);
    placing->homing = is_homing(placing);
    double otherwise_s = INFINITY;
    for (uint32_t devices = placing->devices; devices; devices &= devices - 1) {
        int device = first_in(devices);
        situation->return_s[device] = transfers_s(placing, device);
        situation->extra_s[device] = with_rousing_s(placing, device, situation->return_s[device]);
        otherwise_s = MIN(otherwise_s, pace_s(placing, device) + situation->extra_s[device]);
    }
    for (uint32_t devices = placing->devices; devices; devices &= devices - 1) {
        int device = first_in(devices);
        add_to_bill(placing, device);
        pay_rent(placing, device, otherwise_s);
        if (placing->homing && device != set->home)
            situation->extra_s[device] += set->outlook_s;
    }
}

void moves_note_choice(const struct placing *placing, int device)
{
    const struct situation *situation = &placing->situation;
    struct account *account = &placing->set->accounts[device];
    double elsewhere_s = INFINITY;
    for (uint32_t others = placing->devices & ~ON(device); others; others &= others - 1)
        elsewhere_s = MIN(elsewhere_s, situation->best_run_s[first_in(others)]);
    for (size_t i = 0; i < placing->facts->operand_count; i++) {
        const struct placer_operand *operand = &placing->facts->operands[i];
        placing->members[operand->id]->placed = true;
        if (!(operand->current & ON(device)))
            account_note_move(account, stake_of(placing, operand, device),
                              fetch_s(placing->scope, operand, device));
    }
    if (placing->idle & ON(device))
        account->rousing = (struct stake){0};
    if (placing->homing && device == placing->set->home)
        working_set_note_homed(placing->scope, placing->set,
                               situation->best_run_s[device] - elsewhere_s);
    account->gain_s += (elsewhere_s - situation->best_run_s[device]) * (1 + situation->repeated);
}
