#include "daemon/executor/place_data.h"

#include <math.h>

#include "base/spin.h"
#include "base/util.h"
#include "model/prior.h"

#define HOMING_LAUNCHES 3
#define LOOK_AHEAD_NS 50000
/* Reading and placing a launch, which a GPU's work hides and the CPU's does not. */
#define HANDLING_S 1e-6
#define IDLE_AFTER_LAUNCHES 64
/* Faulting a buffer's pages in. Past the first few, many cores share that work. */
#define TOUCH_BYTE_S 0.1e-9
#define TOUCH_ZERO_BYTE_S 0.25e-9
#define TOUCH_BYTES (2U << 20)

static double upload_s(const struct session *session, const struct buffer *buffer, int device)
{
    if (device == MACHINE_CPU)
        return 0;
    const struct rates *rates = &session_candidate(session, device)->rates;
    if (buffer->zero)
        return rates->queued_s;
    return prior_upload_s(rates, (double)buffer->size, buffer->pinned_by != MACHINE_CPU);
}

static double touch_s(const struct buffer *buffer)
{
    double bytes = buffer->touched ? 0 : (double)MIN(buffer->size, TOUCH_BYTES);
    return bytes * (buffer->zero ? TOUCH_ZERO_BYTE_S : TOUCH_BYTE_S);
}

static double download_s(const struct session *session, const struct buffer *buffer, int device)
{
    if (device == MACHINE_CPU)
        return 0;
    return prior_download_s(&session_candidate(session, device)->rates, (double)buffer->size,
                            buffer->pinned_by != MACHINE_CPU);
}

/* Taking a buffer from the GPU that wrote it stalls that GPU, and what is written elsewhere will
 * most likely be wanted back. */
static double fetch_s(const struct session *session, const struct operand *operand, int device)
{
    const struct buffer *buffer = operand->buffer;
    if (buffer->current & DEVICE_BIT(device))
        return 0;
    double seconds = upload_s(session, buffer, device);
    if (buffer->current & HOST_BIT)
        return seconds;
    int holder = first_in(buffer->current);
    return seconds + download_s(session, buffer, holder) +
           prior_await_s(session_candidate(session, holder)) +
           (operand->writes ? upload_s(session, buffer, holder) : 0);
}

static bool is_prepaid(const struct placing *placing, const struct buffer *buffer, int device)
{
    const struct stake *stake = &buffer->copies[device].stake;
    return account_covers(&placing->set->accounts[device], stake) ||
           (placing->homing && device == placing->set->home && !buffer->copies[device].last_use);
}

static uint32_t idle_among(const struct session *session, uint32_t devices)
{
    uint32_t idle = 0;
    for (; devices; devices &= devices - 1) {
        uint64_t used_at = session->used_at[first_in(devices)];
        if ((used_at == 0 && first_in(devices) != MACHINE_CPU) ||
            session->issued - used_at > IDLE_AFTER_LAUNCHES)
            idle |= DEVICE_BIT(first_in(devices));
    }
    return idle;
}

/* What rousing the device adds to a move. On a GPU, new buffers win some back: they need no host
 * pages there. */
static double rousing_s(const struct placing *placing, int device)
{
    const struct account *account = &placing->set->accounts[device];
    bool paid = account_covers(account, &account->rousing) ||
                (device != MACHINE_CPU && device == placing->set->home);
    if (paid || !(placing->idle & DEVICE_BIT(device)))
        return 0;
    double seconds = WORKING_SET_ROUSING_S;
    for (size_t i = 0; i < placing->launch->operand_count && device != MACHINE_CPU; i++)
        if (placing->launch->operands[i].buffer->zero)
            seconds -= touch_s(placing->launch->operands[i].buffer);
    return MAX(seconds, 0);
}

static double transfers_s(const struct placing *placing, int device)
{
    double seconds = 0;
    for (size_t i = 0; i < placing->launch->operand_count; i++) {
        const struct operand *operand = &placing->launch->operands[i];
        if (!(operand->buffer->current & DEVICE_BIT(device)) &&
            !is_prepaid(placing, operand->buffer, device))
            seconds += fetch_s(placing->session, operand, device);
    }
    return seconds;
}

static double with_rousing_s(const struct placing *placing, int device, double transfer_s)
{
    return transfer_s > 0 ? transfer_s + rousing_s(placing, device) : 0;
}

static bool are_queued(struct session *session, uint64_t launches)
{
    struct decoded_launch next;
    struct spin spin = {0};
    for (size_t skip = 0; launches > 0; launches--, skip += session->peeked.size) {
        while (!channel_peek(&session->channel, skip, &session->peeked))
            if (!spin_on(&spin, LOOK_AHEAD_NS))
                return false;
        if (!launch_decode(&session->peeked, &next))
            return false;
    }
    return true;
}

/* Last time, work that began like this would best have started on a GPU. That is believed once a
 * few launches have run or are queued, since one launch and a look at its result begin the same. */
static bool is_homing(const struct placing *placing)
{
    const struct working_set *set = placing->set;
    if (set->home == MACHINE_CPU || !(placing->devices & DEVICE_BIT(set->home)))
        return false;
    if (set->tried &&
        decide_samples(&placing->situation, placing->session->first_candidate[set->home]) > 0)
        return false;
    bool newcomer = false;
    for (size_t i = 0; i < placing->launch->operand_count; i++)
        newcomer |= !placing->launch->operands[i].buffer->copies[set->home].last_use;
    if (!newcomer || set->launches >= HOMING_LAUNCHES)
        return newcomer;
    return !placing->launch->request->reply &&
           are_queued(placing->session, HOMING_LAUNCHES - set->launches);
}

/* What each of a stream of such launches takes on the device. */
static double pace_s(const struct placing *placing, int device)
{
    double run_s = placing->situation.best_run_s[device];
    if (device == MACHINE_CPU)
        return run_s + (placing->situation.awaited ? 0 : HANDLING_S);
    return MAX(run_s,
               prior_latency_s(session_candidate(placing->session, device), false) + HANDLING_S);
}

static void add_to_bill(const struct placing *placing, int device)
{
    const struct session *session = placing->session;
    const struct situation *situation = &placing->situation;
    struct bill *bill = &placing->set->accounts[device].bill;
    int best = device == MACHINE_CPU ? placing->best_on_cpu : session->first_candidate[device];
    bill_add(bill, situation->point, 1 + situation->repeated, pace_s(placing, device),
             decide_samples(situation, best));
    for (size_t i = 0; i < placing->launch->operand_count; i++) {
        const struct buffer *buffer = placing->launch->operands[i].buffer;
        if (!buffer->placed)
            bill->move_s +=
                device == MACHINE_CPU ? touch_s(buffer) : upload_s(session, buffer, device);
    }
    bill->other_s += device == MACHINE_CPU ? placing->waking_s : 0;
}

/* `otherwise_s` is what the launch takes if nothing is moved for the sake of later ones. */
static void pay_rent(struct placing *placing, int device, double otherwise_s)
{
    struct account *account = &placing->set->accounts[device];
    struct situation *situation = &placing->situation;
    account_add_rent(account, (otherwise_s - pace_s(placing, device)) * (1 + situation->repeated),
                     placing->session->issued);
    if (situation->extra_s[device] == 0)
        return;
    for (size_t i = 0; i < placing->launch->operand_count; i++) {
        const struct operand *operand = &placing->launch->operands[i];
        double seconds = fetch_s(placing->session, operand, device);
        if (seconds > 0)
            account_add_buffer(account, &operand->buffer->copies[device].stake, seconds,
                               !(operand->buffer->current & HOST_BIT));
    }
    if (rousing_s(placing, device) > 0)
        account_add_buffer(account, &account->rousing, WORKING_SET_ROUSING_S,
                           device == MACHINE_CPU);
    /* Many launches promise many more, unless such work has turned out short before. */
    if (account_settle(account, placing->set->was_short ? 1 : placing->set->launches))
        situation->extra_s[device] = with_rousing_s(placing, device, transfers_s(placing, device));
}

void place_data_weigh(struct placing *placing)
{
    struct situation *situation = &placing->situation;
    struct working_set *set = placing->set;
    set->launches += 1 + situation->repeated;
    set->devices &= placing->devices;
    placing->idle = idle_among(placing->session, placing->devices);
    working_set_review(placing->session, set, placing->idle & ~HOST_BIT);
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

void place_data_note_choice(const struct placing *placing, int device)
{
    const struct situation *situation = &placing->situation;
    struct account *account = &placing->set->accounts[device];
    double elsewhere_s = INFINITY;
    for (uint32_t others = placing->devices & ~DEVICE_BIT(device); others; others &= others - 1)
        elsewhere_s = MIN(elsewhere_s, situation->best_run_s[first_in(others)]);
    for (size_t i = 0; i < placing->launch->operand_count; i++) {
        const struct operand *operand = &placing->launch->operands[i];
        operand->buffer->placed = true;
        if (!(operand->buffer->current & DEVICE_BIT(device)))
            account_note_move(account, &operand->buffer->copies[device].stake,
                              fetch_s(placing->session, operand, device));
    }
    if (placing->idle & DEVICE_BIT(device))
        account->rousing = (struct stake){0};
    if (placing->homing && device == placing->set->home)
        working_set_note_homed(placing->set, situation->best_run_s[device] - elsewhere_s);
    account->gain_s += (elsewhere_s - situation->best_run_s[device]) * (1 + situation->repeated);
}
