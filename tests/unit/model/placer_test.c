#include <math.h>

#include "model/placer.h"
#include "tests/unit/model/rig.h"

#define LAUNCHES 200

/* How many of a stream of AXPYs go to the GPU, which has to borrow and return so many bytes. */
static int count_on_gpu(double indices, double bytes, bool with_buffer)
{
    struct placer *placer;
    struct placer_launch launch = {
        .work = work_of(indices), .candidates = EVERY_CANDIDATE, .replies = true};
    assert_ok(placer_create(&rig_machine, EVERY_CANDIDATE, POLICY_LEARNED, &placer));
    assert_ok(profile_create(&rig_machine, &launch.profile));
    const struct placer_operand buffer = {.id = 1, .size = 8, .current = 3, .touched = true};
    const struct placer_facts facts = {&buffer, with_buffer, bytes, bytes, .cores = 16};
    int count = 0;
    for (int i = 0; i < LAUNCHES; i++)
        count += placer_decide(placer, &launch, &facts)->candidate == GPU;
    placer_destroy(placer);
    profile_destroy(launch.profile);
    return count;
}

START_TEST(every_launch_pays_for_the_copies_of_its_loans)
{
    ck_assert_int_eq(count_on_gpu(1e8, 8e8, _i), 0);
    ck_assert_int_ge(count_on_gpu(1e8, 8e4, _i), LAUNCHES / 2);
}
END_TEST

/* Its first runs on the CPU fault in the pages of new arrays, and so lose to the GPU's copies. */
START_TEST(cold_runs_do_not_leave_loans_on_the_gpu)
{
    struct placer *placer;
    struct placer_launch launch = {
        .work = work_of(1e7), .candidates = EVERY_CANDIDATE, .replies = true};
    assert_ok(placer_create(&rig_machine, EVERY_CANDIDATE, POLICY_LEARNED, &placer));
    assert_ok(profile_create(&rig_machine, &launch.profile));
    const struct placer_facts facts = {.borrowed_bytes = 8e7, .returned_bytes = 8e7, .cores = 16};
    int on_cpu = 0, on_all_cores = 0;
    for (int i = 0; i < 40; i++) {
        const struct decision decision = *placer_decide(placer, &launch, &facts);
        const int width = rig_machine.candidates[decision.candidate].rates.width;
        struct placer_outcome outcome = {1e-4, 3e-3, .given_width = width, .width = width};
        if (decision.candidate != GPU) {
            outcome.cold = on_cpu++ < _i;
            outcome.seconds =
                (outcome.cold ? 20e-3 - 1e-4 * on_cpu : 0) + 1e-3 * sqrt(16.0 / width);
            outcome.moved_s = 0;
        }
        placer_learn(launch.profile, &launch.work, &decision, &outcome);
        on_all_cores += width == 16;
    }
    ck_assert_int_ge(on_all_cores, 30);
    placer_destroy(placer);
    profile_destroy(launch.profile);
}
END_TEST

static const struct work few_indices = {.tuning = 3e4, .indices = 8};

/* Of a run of launches that the GPU is guessed to do slower, but may not, the first that tries it.
 * Chained launches are never retries. */
static int first_on_gpu(struct profile *profile, double cpu_s)
{
    struct placer *placer;
    const struct placer_launch launch = {profile, few_indices,
                                         .candidates = CANDIDATE_BIT(CPU1) | CANDIDATE_BIT(GPU),
                                         .chained = true};
    assert_ok(placer_create(&rig_machine, EVERY_CANDIDATE, POLICY_LEARNED, &placer));
    const struct placer_operand buffer = {
        .id = 1, .size = 1 << 20, .current = 1, .used = 1, .writes = true, .touched = true};
    const struct placer_facts facts = {&buffer, 1, .cores = 16};
    int count = 0;
    for (; count < 5000; count++) {
        const struct decision decision = *placer_decide(placer, &launch, &facts);
        if (decision.candidate == GPU)
            break;
        placer_learn(profile, &launch.work, &decision,
                     &(struct placer_outcome){cpu_s, .given_width = 1, .width = 1});
    }
    placer_destroy(placer);
    return count;
}

START_TEST(a_second_run_of_the_same_length_makes_no_try_that_the_first_did_not)
{
    struct profile *first, *second;
    assert_ok(profile_create(&rig_machine, &first));
    assert_ok(profile_create(&rig_machine, &second));
    const int in_first = first_on_gpu(first, 20e-6);
    struct timing timing;
    for (int cursor = 0, candidate; profile_export(first, &cursor, &candidate, &timing);)
        profile_import(second, candidate, &timing);
    const int in_second = first_on_gpu(second, 20e-6);
    ck_assert_int_gt(in_second, in_first * 3 / 2);
    ck_assert_int_lt(in_second, in_first * 3);
    profile_destroy(first);
    profile_destroy(second);
}
END_TEST

/* Here the move is a small part of what a try may lose. */
START_TEST(a_try_waits_until_the_run_can_afford_its_launches)
{
    const double cpu_s = 400e-6;
    struct profile *profile;
    assert_ok(profile_create(&rig_machine, &profile));
    const int count = first_on_gpu(profile, cpu_s);
    const double guess_s = profile_forecast(profile, GPU, &few_indices).seconds;
    ck_assert_double_gt(guess_s, 3 * cpu_s);
    ck_assert_double_le(2 * (guess_s - cpu_s), count * cpu_s / 8);
    ck_assert_int_lt(count, 500);
    profile_destroy(profile);
}
END_TEST

/* The CPU would take 5% less, by a guess or, in the second case, by measurement. */
START_TEST(a_close_guess_does_not_outweigh_a_measurement)
{
    struct placer *placer;
    struct placer_launch launch = {.work = {.tuning = 1e7, .indices = 64},
                                   .candidates = CANDIDATE_BIT(CPU1) | CANDIDATE_BIT(GPU)};
    assert_ok(placer_create(&rig_machine, EVERY_CANDIDATE, POLICY_LEARNED, &placer));
    assert_ok(profile_create(&rig_machine, &launch.profile));
    const struct work smaller = {.tuning = 1e6, .indices = 64};
    teach(launch.profile, CPU1, _i ? launch.work : smaller, _i ? 1e-3 : 1e-4, 3);
    teach(launch.profile, GPU, launch.work, 1.05e-3, 3);
    const struct placer_operand buffer = {.id = 1, .size = 8, .current = 3, .touched = true};
    for (int i = 0; i < LAUNCHES; i++)
        placer_decide(placer, &launch, &(struct placer_facts){&buffer, 1, .cores = 16});
    placer_conclude(placer);
    const double outlook_s = profile_outlook_s(profile_point(launch.profile, &launch.work), GPU);
    ck_assert_int_eq(outlook_s > 0, !_i);
    placer_destroy(placer);
    profile_destroy(launch.profile);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("placer");
    TCase *tests = test_case(suite, "loans");
    tcase_add_loop_test(tests, every_launch_pays_for_the_copies_of_its_loans, 0, 2);
    tcase_add_loop_test(tests, cold_runs_do_not_leave_loans_on_the_gpu, 1, 4);
    tests = test_case(suite, "tries");
    tcase_add_test(tests, a_try_waits_until_the_run_can_afford_its_launches);
    tcase_add_test(tests, a_second_run_of_the_same_length_makes_no_try_that_the_first_did_not);
    tcase_add_loop_test(test_case(suite, "outlook"), a_close_guess_does_not_outweigh_a_measurement,
                        0, 2);
    return suite;
}
