/* Choices over many launches of a kernel whose true times are known. */
#include <string.h>

#include "base/util.h"
#include "tests/unit/model/rig.h"

#define SEEDS 16

/* Sizes at which one candidate is the best, and another less than five times slower. */
static const struct contest {
    double n;
    double true_s[CANDIDATES];
    int best;
} contests[] = {
    {1e3, {1.3e-6, 3.4e-6, 5.2e-6, 4.1e-6}, CPU1},
    {1e5, {120e-6, 43e-6, 20e-6, 8e-6}, GPU},
    {1e6, {1200e-6, 400e-6, 200e-6, 500e-6}, CPU16},
    {1e8, {120e-3, 40e-3, 20e-3, 8e-3}, GPU},
};

static void begin(struct rig *rig, const struct contest *contest, int seed)
{
    rig_begin(rig, work_of(contest->n), (uint64_t)seed);
    memcpy(rig->true_s, contest->true_s, sizeof rig->true_s);
}

/* Enough launches for a small share of their time to pay for trying every loser several times. */
static int patience(const struct contest *contest)
{
    return MAX(2000, (int)(50e-3 / contest->true_s[contest->best]));
}

START_TEST(calibration_decides_the_first_launch)
{
    struct rig small, large;
    rig_begin(&small, work_of(100), 0);
    rig_begin(&large, work_of(1e8), 0);
    ck_assert_int_eq(rig_launch(&small).candidate, CPU1);
    struct decision first = rig_launch(&large);
    ck_assert(first.candidate == GPU && first.timed && !first.retry && !first.trusted);
    assert_near(first.expected_s, 2.004e-3, 1e-9);
    rig_end(&small);
    rig_end(&large);
}
END_TEST

START_TEST(waiting_and_transfers_count)
{
    struct rig rig;
    rig_begin(&rig, work_of(1e8), 0);
    decide_estimate(rig.profile, &rig.situation);
    assert_near(rig.situation.best_run_s[MACHINE_CPU], 20.005e-3, 1e-9);
    rig.situation.extra_s[1] = 32e-3;
    ck_assert_int_eq(decide(rig.profile, &rig.situation).candidate, CPU16);
    rig_end(&rig);
}
END_TEST

START_TEST(only_candidates_are_chosen)
{
    struct rig rig;
    rig_begin(&rig, work_of(1e6), 0);
    rig.situation.candidates = CANDIDATE_BIT(CPU1) | CANDIDATE_BIT(CPU4);
    ck_assert_double_ge(rig_share(&rig, 5000, CPU4), 0.98);
    ck_assert_int_eq(rig.launches[CPU16] + rig.launches[GPU], 0);
    rig_end(&rig);
}
END_TEST

START_TEST(skokkos_neither_learns_nor_retries)
{
    struct rig rig;
    rig_begin(&rig, work_of(1e8), 0);
    assert_ok(policy_parse("skokkos", &rig.situation.policy));
    rig.true_s[GPU] = 10;
    ck_assert_double_eq(rig_share(&rig, 1000, GPU), 1);
    assert_fails(policy_parse("fastest", &rig.situation.policy), PP_ERR_ARGUMENT,
                 "learned or skokkos");
    rig_end(&rig);
}
END_TEST

START_TEST(a_spike_never_locks_a_device_out)
{
    const struct contest *contest = &contests[_i];
    for (int spikes = 1; spikes <= 3; spikes++) {
        struct rig rig;
        begin(&rig, contest, spikes);
        teach(rig.profile, contest->best, rig.situation.work, 300 * rig.true_s[contest->best],
              spikes);
        /* Several in a row are evidence, which takes longer to outlive. */
        rig_share(&rig, patience(contest) * (spikes == 1 ? 1 : 30), contest->best);
        double share = rig_share(&rig, 500, contest->best);
        ck_assert_msg(share >= 0.95, "after %d spikes the best gets %g", spikes, share);
        rig_end(&rig);
    }
}
END_TEST

START_TEST(frequent_spikes_cost_little)
{
    const struct contest *contest = &contests[_i];
    double ratio = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        struct rig rig;
        begin(&rig, contest, seed);
        rig.spikes = 0.02;
        rig_share(&rig, 20000, contest->best);
        ratio += rig.total_s / (20000 * rig.true_s[contest->best]) / SEEDS;
        rig_end(&rig);
    }
    ck_assert_msg(ratio <= 1.03, "with 2%% spikes launches take %g times the best", ratio);
}
END_TEST

START_TEST(a_device_that_slows_is_left_and_taken_back)
{
    const struct contest *contest = &contests[_i];
    for (int seed = 0; seed < SEEDS; seed++) {
        struct rig rig;
        begin(&rig, contest, seed);
        /* The seed also shifts the change against the launches that are sampled. */
        ck_assert_double_ge(rig_share(&rig, 1000 + seed, contest->best), 0.95);
        rig.true_s[contest->best] *= 5;
        rig_share(&rig, 20, contest->best);
        ck_assert_msg(rig.last_best != contest->best, "seed %d: not left in 20 launches", seed);
        ck_assert_double_le(rig_share(&rig, 500, contest->best), 0.05);

        rig.true_s[contest->best] /= 5;
        rig_share(&rig, patience(contest), contest->best);
        ck_assert_msg(rig_share(&rig, 500, contest->best) >= 0.95, "seed %d: not taken back", seed);
        rig_end(&rig);
    }
}
END_TEST

START_TEST(a_burst_of_noise_costs_a_short_kernel_its_place_only_briefly)
{
    struct rig rig;
    begin(&rig, &(struct contest){1e5, {40e-6, 12e-6, 7e-6, 30e-6}, CPU16}, 0);
    for (int c = 0; c < CANDIDATES; c++)
        teach(rig.profile, c, rig.situation.work, rig.true_s[c], 3);
    rig_share(&rig, 100, CPU16);
    teach(rig.profile, CPU16, rig.situation.work, 28e-6, 2);
    ck_assert_int_eq(rig_launch(&rig).candidate, CPU4);
    ck_assert_double_ge(rig_share(&rig, 200, CPU16), 0.8);
    rig_end(&rig);
}
END_TEST

START_TEST(a_gpu_that_takes_over_late_is_timed_at_once)
{
    struct rig rig;
    begin(&rig, &contests[1], 0);
    rig.situation.candidates &= ~CANDIDATE_BIT(GPU);
    rig_share(&rig, 100, CPU16);
    rig.situation.candidates = CANDIDATE_BIT(GPU);
    for (int i = 0; i < 4; i++)
        ck_assert(rig_launch(&rig).timed);
    rig_end(&rig);
}
END_TEST

START_TEST(retries_cost_under_two_percent)
{
    const struct contest *contest = &contests[_i];
    struct rig rig;
    begin(&rig, contest, 0);
    for (int launches = 200; launches <= 200000; launches *= 10) {
        rig_share(&rig, launches, contest->best);
        ck_assert_msg(rig.retry_s < 0.02 * rig.total_s,
                      "retries lost %g of the time, in %d launches", rig.retry_s / rig.total_s,
                      launches);
    }
    for (int c = 0; c < CANDIDATES; c++)
        ck_assert_msg(rig.launches[c] > 1, "candidate %d is never tried again", c);
    rig_end(&rig);
}
END_TEST

START_TEST(a_short_program_makes_no_try)
{
    struct rig rig;
    begin(&rig, &contests[_i], 0);
    while (rig.total_s < 2e-3)
        ck_assert_msg(!rig_launch(&rig).retry, "a try after %g s", rig.total_s);
    rig_end(&rig);
}
END_TEST

START_TEST(a_large_launch_is_not_tried_where_a_small_one_was_far_slower)
{
    struct rig rig;
    begin(&rig, &(struct contest){1e8, {12, 3, 0.8, 8e-3}, GPU}, 0);
    for (int c = CPU1; c <= CPU16; c++)
        teach(rig.profile, c, work_of(1e4), rig.true_s[c] / 1e4, 1);
    ck_assert_double_eq(rig_share(&rig, 1000, GPU), 1);
    rig_end(&rig);
}
END_TEST

START_TEST(a_device_that_slows_a_hundredfold_is_left_and_taken_back)
{
    const struct contest *contest = &contests[_i];
    struct rig rig;
    begin(&rig, contest, 0);
    rig_share(&rig, 1000, contest->best);
    rig.true_s[contest->best] *= 100;
    rig_share(&rig, 24, contest->best);
    ck_assert_int_ne(rig.last_best, contest->best);
    rig.true_s[contest->best] /= 100;
    rig_share(&rig, 3 * patience(contest), contest->best);
    ck_assert_double_ge(rig_share(&rig, 500, contest->best), 0.95);
    rig_end(&rig);
}
END_TEST

START_TEST(a_tie_does_not_flap)
{
    struct rig rig;
    begin(&rig, &(struct contest){1e6, {1200e-6, 400e-6, 200e-6, 200e-6}, GPU}, _i);
    rig_share(&rig, 10000, GPU);
    ck_assert_msg(rig.changes <= 20, "the choice changed %d times in 10000 launches", rig.changes);
    rig_end(&rig);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("model-decide");
    TCase *tests = test_case(suite, "decide");
    tcase_add_test(tests, calibration_decides_the_first_launch);
    tcase_add_test(tests, waiting_and_transfers_count);
    tcase_add_test(tests, only_candidates_are_chosen);
    tcase_add_test(tests, skokkos_neither_learns_nor_retries);
    tcase_add_loop_test(tests, a_spike_never_locks_a_device_out, 0, COUNT_OF(contests));
    tcase_add_loop_test(tests, frequent_spikes_cost_little, 0, COUNT_OF(contests));
    tcase_add_loop_test(tests, a_device_that_slows_is_left_and_taken_back, 0, COUNT_OF(contests));
    tcase_add_test(tests, a_burst_of_noise_costs_a_short_kernel_its_place_only_briefly);
    tcase_add_test(tests, a_gpu_that_takes_over_late_is_timed_at_once);
    tcase_add_loop_test(tests, retries_cost_under_two_percent, 0, COUNT_OF(contests));
    tcase_add_loop_test(tests, a_short_program_makes_no_try, 0, COUNT_OF(contests));
    tcase_add_test(tests, a_large_launch_is_not_tried_where_a_small_one_was_far_slower);
    tcase_add_loop_test(tests, a_device_that_slows_a_hundredfold_is_left_and_taken_back, 0,
                        COUNT_OF(contests));
    tcase_add_loop_test(tests, a_tie_does_not_flap, 0, 3);
    return suite;
}
