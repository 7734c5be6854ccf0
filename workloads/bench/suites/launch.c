/* The cost of an empty launch, beside StarPU's empty task in its best configuration. */
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/spin.h"
#include "base/text.h"
#include "base/util.h"
#include "workloads/bench/contests/vectors.h"
#include "workloads/bench/harness/measure.h"
#include "workloads/bench/harness/process.h"
#include "workloads/bench/suites/suites.h"
#include "workloads/common/session.h"

#define STARPU_PROGRAM "pp-bench-starpu"
#define STARPU_LIMIT_S 30
#define QUEUE_LENGTH 1000
#define TARGET_RATIO 0.2
#define LONE_COUNT (1 << 18) /* long enough to be worth a chain */
#define LONE_START_S 20e-6

enum mode {
    WAITED,
    QUEUED,
    MODE_COUNT,
};

static const char *const mode_keys[MODE_COUNT] = {"waited", "queued"};
static const char *const mode_names[MODE_COUNT] = {"empty launch, waited for",
                                                   "empty launch, queued"};

struct configuration {
    const char *scheduler;
    int workers;
};

/* StarPU's best in one mode. */
struct champion {
    struct configuration configuration;
    double seconds;
    char way[64];
};

struct launches {
    const struct bench *bench;
    pp_session *session;
    pp_kernel *empty;
    int queue_length;
    bool with_starpu;
    struct champion champions[MODE_COUNT];
    struct samples ours[MODE_COUNT];
    struct samples theirs[MODE_COUNT];
};

static pp_status launch_and_wait(void *context)
{
    const struct launches *launches = context;
    for (int i = 0; i < launches->queue_length; i++)
        TRY_PP(pp_for(launches->empty, PP_RANGE(1), 0, PP_ARGS()));
    return from_pp(pp_wait(launches->session));
}

static pp_status time_ours(struct launches *launches, enum mode mode)
{
    launches->queue_length = mode == QUEUED ? QUEUE_LENGTH : 1;
    struct turn turn = mode == QUEUED ? (struct turn){2, 20, 1} : (struct turn){100, 100, 100};
    if (launches->bench->quick)
        turn.samples = 3;
    TRY(measure_turn(turn, launch_and_wait, launches, &launches->ours[mode]));
    measure_settle();
    return PP_OK;
}

static pp_status run_starpu(struct configuration configuration, const char *milliseconds,
                            json_t **output)
{
    char workers[16];
    snprintf(workers, sizeof workers, "%d", configuration.workers);
    setenv("STARPU_SCHED", configuration.scheduler, 1);
    setenv("STARPU_NCPU", workers, 1);
    /* A GPU's worker would only poll the same queue. */
    setenv("STARPU_NCUDA", "0", 1);
    setenv("STARPU_NOPENCL", "0", 1);
    return process_run_json((const char *const[]){STARPU_PROGRAM, milliseconds, NULL},
                            STARPU_LIMIT_S, output);
}

static pp_status try_configuration(struct launches *launches, struct configuration configuration)
{
    json_t *output;
    TRY(run_starpu(configuration, launches->bench->quick ? "1" : "6", &output));
    for (int mode = 0; mode < MODE_COUNT; mode++) {
        struct champion *champion = &launches->champions[mode];
        const json_t *result = json_object_get(output, mode_keys[mode]);
        if (!champion->configuration.scheduler ||
            number_at(result, "seconds") < champion->seconds) {
            *champion = (struct champion){configuration, number_at(result, "seconds"), ""};
            string_copy(champion->way, sizeof champion->way, text_at(result, "way"));
        }
    }
    json_decref(output);
    return PP_OK;
}

static pp_status find_champions(struct launches *launches)
{
    static const char *const schedulers[] = {"eager", "prio", "ws", "lws", "dmda"};
    bool quick = launches->bench->quick;
    int cores = (int)number_at(launches->bench->cpu, "units");
    /* Workers spin, so one core is best left to the thread that submits. */
    const int workers[] = {1, 2, 4, cores - 1};
    for (size_t s = 0; s < (quick ? 1 : COUNT_OF(schedulers)); s++)
        for (size_t w = 0; w < (quick ? 1 : COUNT_OF(workers)); w++)
            if (w == 0 || (workers[w] > workers[w - 1] && workers[w] <= cores))
                TRY(try_configuration(launches, (struct configuration){schedulers[s], workers[w]}));
    return PP_OK;
}

static pp_status time_champion(struct launches *launches, enum mode mode)
{
    json_t *output;
    TRY(run_starpu(launches->champions[mode].configuration, launches->bench->quick ? "1" : "10",
                   &output));
    samples_add(&launches->theirs[mode],
                number_at(json_object_get(output, mode_keys[mode]), "seconds"));
    json_decref(output);
    return PP_OK;
}

static void report(struct launches *launches, enum mode mode)
{
    char note[160];
    struct figure figure = {
        .name = mode_names[mode],
        .unit = "s",
        .value = samples_median(&launches->ours[mode]) / (mode == QUEUED ? QUEUE_LENGTH : 1),
    };
    if (launches->with_starpu) {
        const struct champion *champion = &launches->champions[mode];
        snprintf(note, sizeof note, "scheduler %s, workers %d, %s",
                 champion->configuration.scheduler, champion->configuration.workers, champion->way);
        figure.note = note;
        figure.baseline = "StarPU";
        /* Where the search saw it do better than the repeats, StarPU has the benefit. */
        figure.baseline_value = fmin(samples_median(&launches->theirs[mode]), champion->seconds);
        figure.at_most = TARGET_RATIO;
    }
    bench_report(launches->bench, figure);
}

/* Our own figures are worth having even if StarPU fails. */
static void check_starpu(struct launches *launches, pp_status status)
{
    launches->with_starpu = status == PP_OK;
    bench_check(launches->bench, "StarPU's empty task", status);
}

/* The launch has recurred, so the executor looks for others to chain it to. Its start shows in the
 * buffer's first element. The address outlasts the mapping, though only a benchmark should look. */
static pp_status time_lone_start(const struct bench *bench, pp_session *session)
{
    pp_kernel *add;
    pp_buffer *buffer;
    double *u;
    TRY_PP(pp_use_device(session, "cpu/1"));
    TRY_PP(pp_register(session, bench_kernels, "add", NULL, &add));
    TRY(session_alloc_mapped(session, PP_F64, LONE_COUNT, &buffer, &u));
    TRY_PP(pp_unmap(buffer));
    struct samples starts = {0};
    for (int round = 0; round < (bench->quick ? 3 : 1000); round++) {
        for (int i = 0; i < 3; i++)
            TRY_PP(pp_for(add, PP_RANGE(LONE_COUNT), 0, PP_ARGS(1.0, buffer)));
        TRY_PP(pp_wait(session));
        TRY_PP(pp_for(add, PP_RANGE(LONE_COUNT), 0, PP_ARGS(1.0, buffer)));
        double sent_s = clock_now_s();
        struct spin spin = {0};
        while (*(volatile double *)u < 4.0 * (round + 1))
            if (!spin_on(&spin, (int64_t)10e9))
                return fail(PP_ERR_TIMEOUT, "a launch that nobody waited for did not start");
        samples_add(&starts, clock_now_s() - sent_s);
        TRY_PP(pp_wait(session));
    }
    double start_s = samples_median(&starts);
    return bench_report(bench,
                        (struct figure){.name = "start of a launch that is not waited for",
                                        .unit = "s",
                                        .value = start_s,
                                        .target = target_of(start_s <= LONE_START_S, "<= %g us",
                                                            LONE_START_S * 1e6)});
}

static pp_status compare(struct launches *launches)
{
    if (process_available(STARPU_PROGRAM))
        check_starpu(launches, find_champions(launches));
    else
        bench_skip(launches->bench, "StarPU's empty task", "pp-bench was built without StarPU");

    TRY(session_open(&launches->session, NULL));
    TRY_PP(pp_register(launches->session, bench_kernels, "empty", NULL, &launches->empty));
    for (int round = 0; round < (launches->bench->quick ? 1 : 5); round++)
        for (enum mode mode = WAITED; mode < MODE_COUNT; mode++) {
            TRY(time_ours(launches, mode));
            if (launches->with_starpu)
                check_starpu(launches, time_champion(launches, mode));
        }
    report(launches, WAITED);
    report(launches, QUEUED);
    return time_lone_start(launches->bench, launches->session);
}

pp_status suite_launch(const struct bench *bench)
{
    /* StarPU calibrates its buses on the first run, and keeps the result there for the others. */
    char home[PATH_MAX];
    TRY(path_create_temporary(home, "pp-bench"));
    setenv("STARPU_HOME", home, 1);
    setenv("STARPU_SILENT", "1", 1);
    setenv("STARPU_NCUDA", "0", 1);
    setenv("STARPU_NOPENCL", "0", 1);
    setenv("STARPU_CATCH_SIGNALS", "0", 1);
    /* Debian's build asks OpenCL for devices all the same. An empty folder lists no drivers. */
    setenv("OCL_ICD_VENDORS", home, 1);

    struct launches launches = {.bench = bench};
    pp_status status = compare(&launches);
    directory_remove(home);
    return session_close(launches.session, status);
}
