#include "tests/unit/workloads/node.h"

#include <stdlib.h>
#include <string.h>

#include "client/lib/rhythm.h"
#include "model/placer.h"
#include "model/prior.h"
#include "tests/support/test.h"
#include "workloads/replay/random.h"

#define MAX_KERNELS 8
#define MAX_BUFFERS 16
#define DEPTH 8
#define HOST_BIT 1U
#define GPU_BIT 2U

#define REQUEST_S 0.5e-6
#define EVENTS_S 2e-6 /* around a timed launch on the GPU */
#define CORES_SLEEP_AFTER_S 500e-6
#define GPU_IDLE_AFTER_S 2e-3
#define WIDEN_AFTER_S 300e-6
#define COLD_CACHES_MOST_S 20e-6
#define ONE_CORE_FAULTS_BYTES 2e6

/* A launch whose outcome the placer has not had yet. */
struct pending {
    struct placer_launch launch;
    struct decision decision;
    struct placer_outcome outcome;
    double end_s;
};

struct session {
    struct placer *placer;
    struct profile *profiles[MAX_KERNELS];
    int last_candidate[MAX_KERNELS]; /* plus 1 */
    struct rhythm rhythms[MAX_KERNELS];
    uint64_t candidates;
    struct placer_operand buffers[MAX_BUFFERS];
    int buffer_count, transfers, launches_on_cpu;
    double now_s, gpu_until_s, cores_up_s, cores_used_s;
    double used_until_s[MAX_BUFFERS]; /* by the GPU */
    struct pending queue[DEPTH];
    unsigned started, ended, following;
};

struct node {
    const struct trace *trace;
    struct machine machine;
    uint64_t random;
    struct timing stored[MAX_KERNELS][TIMING_BUCKETS][RATES_MAX_WIDTHS + 1];
    struct session session;
};

static const struct rates *gpu_rates(const struct node *node)
{
    return &node->machine.candidates[node->machine.count - 1].rates;
}

struct node *node_create(const struct trace *trace, double scale, uint64_t seed)
{
    struct node *node = calloc(1, sizeof *node);
    ck_assert(node && trace->kernel_count <= MAX_KERNELS);
    node->trace = trace;
    node->machine = trace->machine;
    node->random = seed;
    for (int c = 0; c < node->machine.count; c++) {
        struct rates *rates = &node->machine.candidates[c].rates;
        rates->wake_s = rates->width == 1 ? 0 : 150e-6 * scale;
        if (rates->width > 0) {
            rates->fault_s_per_byte = 0.1e-9 * scale;
            rates->zero_fault_s_per_byte = 0.25e-9 * scale;
        } else {
            rates->queued_s = 3e-6;
            rates->link_latency_s = 8e-6;
            rates->upload_bytes_per_s = rates->download_bytes_per_s = 50e9;
            rates->pin_bytes_per_s = 15e9;
        }
    }
    return node;
}

void node_destroy(struct node *node)
{
    free(node);
}

void node_open(struct node *node, uint64_t candidates)
{
    struct session *s = &node->session;
    *s = (struct session){.candidates = candidates, .gpu_until_s = -1, .cores_used_s = -1};
    assert_ok(placer_create(&node->machine, candidates, POLICY_LEARNED, &s->placer));
    for (size_t k = 0; k < node->trace->kernel_count; k++) {
        assert_ok(profile_create(&node->machine, &s->profiles[k]));
        for (int bucket = 0; bucket < TIMING_BUCKETS; bucket++)
            for (int c = 0; c < node->machine.count; c++)
                if (node->stored[k][bucket][c].tuning > 0)
                    profile_import(s->profiles[k], c, &node->stored[k][bucket][c]);
    }
}

static void learn(const struct pending *done)
{
    placer_learn(done->launch.profile, &done->launch.work, &done->decision,
                 done->decision.timed ? &done->outcome : NULL);
}

static void wait_until(struct session *s, double time_s)
{
    s->now_s = MAX(s->now_s, time_s);
    while (s->ended != s->started && s->queue[s->ended % DEPTH].end_s <= s->now_s)
        learn(&s->queue[s->ended++ % DEPTH]);
}

double node_close(struct node *node)
{
    struct session *s = &node->session;
    wait_until(s, s->gpu_until_s);
    placer_conclude(s->placer);
    placer_destroy(s->placer);
    for (size_t k = 0; k < node->trace->kernel_count; k++) {
        struct timing timing;
        for (int cursor = 0, c; profile_export(s->profiles[k], &cursor, &c, &timing);)
            node->stored[k][timing.bucket][c] = timing;
        profile_destroy(s->profiles[k]);
    }
    return s->now_s;
}

int node_alloc(struct node *node, double bytes, bool has_contents)
{
    int id = ++node->session.buffer_count;
    ck_assert_int_lt(id, MAX_BUFFERS);
    node->session.buffers[id] = (struct placer_operand){
        .id = (uint32_t)id, .size = (size_t)bytes, .current = HOST_BIT, .zero = !has_contents};
    return id;
}

static void rouse_gpu(struct node *node)
{
    struct session *s = &node->session;
    if (s->now_s - s->gpu_until_s > GPU_IDLE_AFTER_S)
        s->now_s += gpu_rates(node)->wake_s;
    s->gpu_until_s = MAX(s->gpu_until_s, s->now_s);
}

static void fetch(struct node *node, struct placer_operand *buffer, uint32_t to)
{
    struct session *s = &node->session;
    if (buffer->current & to)
        return;
    wait_until(s, s->used_until_s[buffer->id]);
    rouse_gpu(node);
    s->now_s += buffer->zero
                    ? gpu_rates(node)->queued_s
                    : prior_upload_s(gpu_rates(node), (double)buffer->size, buffer->pinned);
    s->gpu_until_s = MAX(s->gpu_until_s, s->now_s);
    s->transfers += !buffer->zero;
    buffer->pinned |= !buffer->zero && buffer->size >= 4U << 20;
    buffer->current |= to;
}

static double draw_s(struct node *node, const struct trace_point *point, int candidate)
{
    const struct repeats *repeats = &point->repeats[candidate];
    return repeats->seconds[random_below(&node->random, repeats->count)];
}

/* A launch that proves far longer than guessed takes on all the cores. Until the other cores are
 * up, the first works alone. */
static void run_on_cpu(struct node *node, const struct trace_point *point, struct pending *launch,
                       double faults_s)
{
    struct session *s = &node->session;
    int c = launch->decision.candidate;
    const struct rates *rates = &node->machine.candidates[c].rates;
    struct placer_outcome *outcome = &launch->outcome;
    double seconds = draw_s(node, point, c);
    int widest = node->machine.count - 2;
    if (!launch->decision.trusted && c < widest && seconds > 2 * WIDEN_AFTER_S) {
        rates = &node->machine.candidates[widest].rates;
        seconds = WIDEN_AFTER_S + draw_s(node, point, widest);
        outcome->width = rates->width;
    }
    if (s->last_candidate[point->kernel_index] != c + 1)
        seconds += MIN(seconds, COLD_CACHES_MOST_S);
    outcome->cold = faults_s > 0;
    if (rates->width > 1) {
        bool asleep = s->now_s - s->cores_used_s > CORES_SLEEP_AFTER_S;
        if (asleep)
            s->cores_up_s = s->now_s + rates->wake_s;
        outcome->cold |= asleep;
        outcome->settling = !asleep && s->now_s < s->cores_up_s;
        double alone_s = MAX(point->repeats[0].median_s, seconds);
        double before_s = MAX(s->cores_up_s - s->now_s, 0);
        seconds = MIN(alone_s, before_s + seconds * MAX(1 - before_s / alone_s, 0));
        s->cores_used_s = s->now_s + seconds + faults_s;
    }
    outcome->seconds = seconds + faults_s;
    s->now_s += outcome->seconds;
    s->launches_on_cpu++;
    learn(launch);
}

static void run_on_gpu(struct node *node, const struct trace_point *point, struct pending *launch)
{
    struct session *s = &node->session;
    const struct candidate *gpu = &node->machine.candidates[launch->decision.candidate];
    bool unknown = launch->decision.timed && !launch->decision.trusted;
    while (s->started - s->ended >= (unknown ? 2 : DEPTH))
        wait_until(s, s->queue[s->ended % DEPTH].end_s);
    rouse_gpu(node);
    double run_s = draw_s(node, point, launch->decision.candidate) - prior_await_s(gpu);
    launch->outcome.seconds =
        MAX(run_s + (launch->decision.timed ? EVENTS_S : 0), gpu->rates.queued_s);
    launch->end_s = s->gpu_until_s += launch->outcome.seconds;
    s->now_s += gpu->rates.queued_s;
    s->queue[s->started++ % DEPTH] = *launch;
    if (launch->launch.replies)
        wait_until(s, launch->end_s + prior_await_s(gpu));
}

static const struct decision *place(struct session *s, const struct placer_launch *launch,
                                    const int buffers[])
{
    struct placer_operand operands[MAX_BUFFERS];
    double wait_s[] = {0, MAX(s->gpu_until_s - s->now_s, 0)};
    struct placer_facts facts = {.operands = operands, .wait_s = wait_s, .cores = 64};
    uint32_t holding = UINT32_MAX;
    for (const int *id = buffers; *id; id++) {
        operands[facts.operand_count] = s->buffers[abs(*id)];
        operands[facts.operand_count++].writes = *id < 0;
        holding &= s->buffers[abs(*id)].current;
        wait_s[MACHINE_CPU] = MAX(wait_s[MACHINE_CPU], s->used_until_s[abs(*id)] - s->now_s);
    }
    const struct decision *same =
        placer_repeat(s->placer, launch, holding, s->started != s->ended ? GPU_BIT : 0);
    if (same)
        return same;
    facts.queued = MIN(placer_lookahead(s->placer, launch, &facts), s->following);
    return placer_decide(s->placer, launch, &facts);
}

static const struct trace_point *find_point(const struct trace *trace, const char *kernel, double n)
{
    const struct trace_point *point = trace->points;
    while (point->work.indices != n || strcmp(point->kernel, kernel) != 0)
        if (++point == trace->points + trace->point_count)
            ck_abort_msg("%s was not recorded at %g", kernel, n);
    return point;
}

static double faults_s_of(const struct node *node, const struct placer_operand *buffer, int width)
{
    const struct rates *rates = &node->machine.candidates[0].rates;
    double size = buffer->touched ? 0 : (double)buffer->size;
    return MAX(MIN(size, ONE_CORE_FAULTS_BYTES), size / width) *
           (buffer->zero ? rates->zero_fault_s_per_byte : rates->fault_s_per_byte);
}

void node_launch(struct node *node, const char *kernel, double n, const int buffers[],
                 int following)
{
    struct session *s = &node->session;
    const struct trace_point *point = find_point(node->trace, kernel, n);
    s->following = (unsigned)MAX(following, 0);
    wait_until(s, s->now_s + REQUEST_S);
    struct rhythm *rhythm = &s->rhythms[point->kernel_index];
    struct pending launch = {.launch = {s->profiles[point->kernel_index], point->work,
                                        s->candidates & point->candidates,
                                        rhythm_expects_wait(rhythm), following == NODE_REPLIES}};
    rhythm_note_launch(rhythm);
    if (following == 0)
        rhythm_note_wait(rhythm);
    launch.decision = *place(s, &launch.launch, buffers);
    int width = node->machine.candidates[launch.decision.candidate].rates.width;
    uint32_t on = width > 0 ? HOST_BIT : GPU_BIT;
    double before_s = s->now_s, faults_s = 0;
    for (const int *id = buffers; *id; id++) {
        struct placer_operand *buffer = &s->buffers[abs(*id)];
        fetch(node, buffer, on);
        faults_s += width > 0 ? faults_s_of(node, buffer, width) : 0;
        buffer->touched |= width > 0;
        buffer->used |= on;
        buffer->current = *id < 0 ? on : buffer->current;
        buffer->zero &= *id > 0;
    }
    launch.outcome = (struct placer_outcome){
        .moved_s = s->now_s - before_s, .given_width = width, .width = width};
    if (width > 0)
        run_on_cpu(node, point, &launch, faults_s);
    else
        run_on_gpu(node, point, &launch);
    for (const int *id = buffers; *id && width == 0; id++)
        s->used_until_s[abs(*id)] = launch.end_s;
    s->last_candidate[point->kernel_index] = launch.decision.candidate + 1;
}

void node_read(struct node *node, int id)
{
    struct session *s = &node->session;
    placer_note_read(s->placer, (uint32_t)id);
    if (!(s->buffers[id].current & HOST_BIT))
        wait_until(s, MAX(s->now_s, s->used_until_s[id]) + gpu_rates(node)->link_latency_s);
}

void node_write(struct node *node, int id)
{
    wait_until(&node->session, node->session.used_until_s[id]);
    node->session.buffers[id].current = HOST_BIT;
    node->session.buffers[id].zero = false;
}

int node_transfers(const struct node *node)
{
    return node->session.transfers;
}

int node_launches_on_cpu(const struct node *node)
{
    return node->session.launches_on_cpu;
}
