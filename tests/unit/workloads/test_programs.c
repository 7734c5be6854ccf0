/* The placer on whole programs, against the better pinned device. The runs are deterministic. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "model/portability.h"
#include "tests/support/test.h"
#include "tests/unit/workloads/node.h"

#define SEEDS 5
#define CPU_ONLY 7U
#define GPU_ONLY 8U
#define ANYWHERE 15U
#define MAX_POINTS 256
#define USING(...) ((const int[]){__VA_ARGS__, 0})

static void axpy(struct node *node, double n, int steps)
{
    int x = node_alloc(node, 8 * n, true), y = node_alloc(node, 8 * n, true);
    while (steps-- > 0)
        node_launch(node, "axpy", n, USING(x, -y), steps);
    node_read(node, y);
}

static void dot(struct node *node, double n, int steps)
{
    int x = node_alloc(node, 8 * n, true), y = node_alloc(node, 8 * n, true);
    while (steps-- > 0)
        node_launch(node, "dot", n, USING(x, y), NODE_REPLIES);
}

static void sines(struct node *node, double n, int steps)
{
    int x = node_alloc(node, 8 * n, true), y = node_alloc(node, 8 * n, false);
    while (steps-- > 0)
        node_launch(node, "sincos64", n, USING(x, -y), steps);
    node_read(node, y);
}

static void stencil(struct node *node, double n, int steps)
{
    int grids[] = {node_alloc(node, 8 * n, false), node_alloc(node, 8 * n, false)};
    while (steps-- > 0)
        node_launch(node, "stencil7", n, USING(grids[steps % 2], -grids[1 - steps % 2]), steps);
    node_read(node, grids[1]);
}

/* The client makes new input for each launch. */
static void fed(struct node *node, double n, int steps)
{
    int x = node_alloc(node, 8 * n, true), y = node_alloc(node, 8 * n, false);
    while (steps-- > 0) {
        node_write(node, x);
        node_launch(node, "poly256", n, USING(x, -y), 0);
        node_read(node, y);
    }
}

static void mixed(struct node *node, double n, int steps)
{
    int x = node_alloc(node, 8 * n, true), y = node_alloc(node, 8 * n, true);
    while (steps-- > 0) {
        node_launch(node, "axpy", n, USING(x, -y), 2 * steps + 1);
        node_launch(node, "poly256", 16, USING(y, -x), 2 * steps);
    }
    node_read(node, x);
}

/* Like pp-cg on a cubic grid, which takes `steps` iterations for each element of a side. */
static void cg(struct node *node, double n, int steps)
{
    int matrix = node_alloc(node, 27 * 12 * n, true), r = node_alloc(node, 8 * n, true);
    int p = node_alloc(node, 8 * n, false), q = node_alloc(node, 8 * n, false);
    int x = node_alloc(node, 8 * n, false), sums = node_alloc(node, 1024, false);
    for (int k = 0, batch = 1; k < steps * cbrt(n); k++) {
        batch--;
        node_launch(node, "axpy", n, USING(sums, r, -p), 3 * batch + 2);
        node_launch(node, "spmv27", n, USING(matrix, p, -q), 3 * batch + 1);
        node_launch(node, "dot", n, USING(p, q, -x, -r, -sums), 3 * batch);
        if (batch == 0) {
            node_read(node, sums);
            batch = MAX(k / 4, 1);
        }
    }
    node_read(node, x);
}

/* Like pp-nas-bt's class S, whose solves have a hundred long indices. */
static void bt(struct node *node, double n, int steps)
{
    const double field = 94640;
    int u = node_alloc(node, field, false), forcing = node_alloc(node, field, false);
    int change = node_alloc(node, field, false), kept = node_alloc(node, 3 * field, false);
    node_launch(node, "flow_residual", n, USING(u, change, -forcing), 2);
    node_launch(node, "flow_residual", n, USING(forcing, change, -u), 1);
    node_launch(node, "flow_squares", n, USING(u, forcing), NODE_REPLIES);
    while (steps-- > 0) {
        node_launch(node, "flow_residual", n, USING(u, forcing, -change), 5 * steps + 4);
        for (int axis = 3; axis > 0; axis--)
            node_launch(node, "bt_solve", n / 10, USING(u, -change, -kept), 5 * steps + axis);
        node_launch(node, "bt_advance", n, USING(change, -u), 5 * steps);
    }
    node_launch(node, "flow_squares", n, USING(u, forcing), NODE_REPLIES);
}

/* Two kernels each fill a buffer of their own, and later launches bring the two together. */
static void converging(struct node *node, double n, int steps)
{
    int x = node_alloc(node, 8 * n, true), y = node_alloc(node, 8 * n, true);
    node_launch(node, "poly256", 16, USING(-x), steps + 1);
    node_launch(node, "sincos64", 16, USING(-y), steps);
    while (steps-- > 0)
        node_launch(node, "axpy", n, USING(x, -y), steps);
}

static const struct program {
    const char *name;
    void (*run)(struct node *node, double n, int steps);
    int steps, least_octave, most_octave;
} programs[] = {
    {"one axpy", axpy, 1, 8, 26},      {"30 axpys", axpy, 30, 8, 24},
    {"1000 axpys", axpy, 1000, 8, 24}, {"dots", dot, 300, 8, 22},
    {"one sincos", sines, 1, 4, 16},   {"20 sincos", sines, 20, 4, 16},
    {"stencil", stencil, 200, 8, 22},  {"fed", fed, 100, 6, 20},
    {"mixed", mixed, 200, 10, 22},     {"cg", cg, 3, 6, 20},
};

static struct trace trace;

static void load(void)
{
    assert_ok(trace_read(TIMINGS "/h100-devices.csv", TIMINGS "/h100.csv", &trace));
}

static void load_bt(void)
{
    assert_ok(trace_read(TIMINGS "/h200-devices.csv", TIMINGS "/h200-bt.csv", &trace));
}

static void unload(void)
{
    trace_free(&trace);
}

/* The mean times of the first and the second run after timings were forgotten. */
struct times {
    double run_s[2];
    int transfers; /* the most in any run */
};

static struct times time_runs(const struct program *program, double n, double scale,
                              uint64_t candidates)
{
    struct times times = {0};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct node *node = node_create(&trace, scale, seed);
        for (int run = 0; run < 2; run++) {
            node_open(node, candidates);
            program->run(node, n, program->steps);
            times.run_s[run] += node_close(node) / SEEDS;
            times.transfers = MAX(times.transfers, node_transfers(node));
        }
        node_destroy(node);
    }
    return times;
}

/* As in pp-bench's sweep, beating the better device earns nothing. */
static double slowdown(const struct program *program, double n, double scale, int run)
{
    double best_s = MIN(time_runs(program, n, scale, CPU_ONLY).run_s[1],
                        time_runs(program, n, scale, GPU_ONLY).run_s[1]);
    double placed_s = time_runs(program, n, scale, ANYWHERE).run_s[run];
    return MAX(placed_s / best_s, 1);
}

START_TEST(one_axpy_on_host_data_moves_nothing)
{
    for (int octave = 20; octave <= 26; octave++)
        ck_assert_int_eq(time_runs(&programs[0], exp2(octave), 1, ANYWHERE).transfers, 0);
}
END_TEST

START_TEST(a_thousand_axpys_move_their_vectors_once)
{
    ck_assert_int_eq(time_runs(&programs[2], 0x1p24, 1, ANYWHERE).transfers, 2);
    ck_assert_double_le(slowdown(&programs[2], 0x1p24, 1, 0), 1.10);
    ck_assert_double_le(slowdown(&programs[2], 0x1p24, 1, 1), 1.01);
}
END_TEST

START_TEST(one_axpy_is_not_taken_for_the_start_of_a_thousand)
{
    struct node *node = node_create(&trace, 1, 0);
    const int steps[] = {1000, 3, 1000, 1}, transfers[] = {2, 2, 2, 0};
    for (size_t run = 0; run < COUNT_OF(steps); run++) {
        node_open(node, ANYWHERE);
        axpy(node, 0x1p24, steps[run]);
        node_close(node);
        ck_assert_int_eq(node_transfers(node), transfers[run]);
    }
    node_destroy(node);
}
END_TEST

START_TEST(tiny_launches_between_large_ones_stay_with_the_data)
{
    ck_assert_int_eq(time_runs(&programs[8], 0x1p22, 1, ANYWHERE).transfers, 2);
}
END_TEST

START_TEST(every_beginning_of_a_set_goes_where_the_set_should_have)
{
    struct node *node = node_create(&trace, 1, 0);
    for (int run = 0; run < 2; run++) {
        node_open(node, ANYWHERE);
        converging(node, 0x1p20, 300);
        node_close(node);
        ck_assert_int_eq(node_launches_on_cpu(node) > 0, run == 0);
    }
    node_destroy(node);
}
END_TEST

/* The H200's host woke its cores and its GPU in about half the usual time. */
START_TEST(a_gpu_that_few_indices_leave_nearly_idle_is_still_found_to_be_faster)
{
    const struct program program = {"bt", bt, .steps = 60};
    ck_assert_double_le(slowdown(&program, 1000, 0.5, 1), 1.03);
}
END_TEST

/* The bars are what was measured, with a margin. A first run cannot know that the tuning factor of
 * sincos64 is far too low. */
static const struct host {
    double scale;                          /* of the costs of starting */
    double least_phi[2], most_slowdown[2]; /* by run */
} hosts[] = {
    {1, {0.80, 0.985}, {6.5, 1.5}},
    {0.3, {0.75, 0.983}, {9.5, 1.6}},
    {3, {0.79, 0.975}, {5, 1.8}},
};

START_TEST(programs_are_near_the_better_device)
{
    const struct host *host = &hosts[_i / 2];
    const int run = _i % 2;
    double slowdowns[MAX_POINTS], worst = 0;
    size_t count = 0;
    for (const struct program *p = programs; p < programs + COUNT_OF(programs); p++)
        for (int octave = p->least_octave; octave <= p->most_octave; octave++) {
            double ratio = slowdowns[count++] = slowdown(p, exp2(octave), host->scale, run);
            ck_assert_msg(ratio <= host->most_slowdown[run],
                          "%s at 2^%d takes %.3f times the better device", p->name, octave, ratio);
            worst = MAX(worst, ratio);
        }
    double phi = portability_phi(slowdowns, count);
    printf("costs x%g, run %d: phi %.4f, worst %.3f of %zu\n", host->scale, run + 1, phi, worst,
           count);
    fflush(stdout);
    ck_assert_double_ge(phi, host->least_phi[run]);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("programs");
    TCase *tests = test_case(suite, "programs");
    tcase_add_checked_fixture(tests, load, unload);
    tcase_add_test(tests, one_axpy_on_host_data_moves_nothing);
    tcase_add_test(tests, a_thousand_axpys_move_their_vectors_once);
    tcase_add_test(tests, one_axpy_is_not_taken_for_the_start_of_a_thousand);
    tcase_add_test(tests, tiny_launches_between_large_ones_stay_with_the_data);
    tcase_add_test(tests, every_beginning_of_a_set_goes_where_the_set_should_have);
    tcase_add_loop_test(tests, programs_are_near_the_better_device, 0, 2 * COUNT_OF(hosts));
    tests = test_case(suite, "bt");
    tcase_add_checked_fixture(tests, load_bt, unload);
    tcase_add_test(tests, a_gpu_that_few_indices_leave_nearly_idle_is_still_found_to_be_faster);
    return suite;
}
