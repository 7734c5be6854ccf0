/* What a profile forecasts after outcomes whose truth is known. */
#include <math.h>

#include "base/util.h"
#include "tests/unit/model/rig.h"
#include "workloads/replay/random.h"

static struct profile *new_profile(void)
{
    struct profile *profile;
    assert_ok(profile_create(&rig_machine, &profile));
    return profile;
}

static struct forecast forecast_of(const struct profile *profile, int candidate, double n)
{
    struct work work = work_of(n);
    return profile_forecast(profile, candidate, &work);
}

START_TEST(a_forecast_says_what_it_rests_on)
{
    struct profile *profile = new_profile();
    ck_assert_int_eq(forecast_of(profile, CPU16, 1e6).basis, BASIS_CALIBRATION);
    assert_near(forecast_of(profile, CPU16, 1e6).seconds, 205e-6, 1e-9);
    teach(profile, CPU16, work_of(1e6), 2e-3, 3);
    teach(profile, CPU16, work_of(16e6), 32e-3, 3);

    struct forecast measured = forecast_of(profile, CPU16, 1e6);
    struct forecast between = forecast_of(profile, CPU16, 4e6);
    struct forecast beyond = forecast_of(profile, CPU16, 64e6);
    struct forecast sibling = forecast_of(profile, CPU4, 1e6);
    ck_assert_int_eq(measured.basis, BASIS_MEASURED);
    ck_assert_int_eq(between.basis, BASIS_INTERPOLATED);
    ck_assert_int_eq(beyond.basis, BASIS_EXTRAPOLATED);
    ck_assert_int_eq(sibling.basis, BASIS_OTHER_CANDIDATE);
    ck_assert_double_eq(measured.samples, 3);
    assert_near(measured.seconds, 2e-3, 1e-9);
    assert_near(between.seconds, 8e-3, 0.05);
    assert_near(beyond.seconds, 128e-3, 0.05);
    assert_near(sibling.seconds, 4e-3, 0.1);
    ck_assert_double_gt(measured.low_s / measured.seconds, beyond.low_s / beyond.seconds);
    profile_destroy(profile);
}
END_TEST

START_TEST(a_cache_step_stays_a_step)
{
    struct profile *profile = new_profile();
    teach(profile, CPU16, work_of(0x1p20), 26e-6, 5);
    teach(profile, CPU16, work_of(0x1p22), 383e-6, 5);
    assert_near(forecast_of(profile, CPU16, 0x1p20).seconds, 26e-6, 0.01);
    assert_near(forecast_of(profile, CPU16, 0x1p22).seconds, 383e-6, 0.01);
    double between_s = forecast_of(profile, CPU16, 0x1p21).seconds;
    ck_assert(between_s > 40e-6 && between_s < 200e-6);
    profile_destroy(profile);
}
END_TEST

START_TEST(noise_and_lone_spikes_leave_the_estimate_near_the_truth)
{
    struct profile *profile = new_profile();
    uint64_t random = (uint64_t)_i;
    for (int i = 1; i <= 2000; i++) {
        double seconds = 200e-6 * (0.9 + 0.2 * random_fraction(&random));
        teach(profile, CPU16, work_of(1e6), i % 10 == 0 ? 300 * seconds : seconds, 1);
        double estimate_s = forecast_of(profile, CPU16, 1e6).seconds;
        if (fabs(estimate_s / 200e-6 - 1) > 0.1)
            ck_abort_msg("the estimate is %g s after %d outcomes", estimate_s, i);
    }
    profile_destroy(profile);
}
END_TEST

START_TEST(the_estimate_follows_drift)
{
    struct profile *profile = new_profile();
    for (int i = 0; i <= 200; i++)
        teach(profile, CPU16, work_of(1e6), 200e-6 * (1 + i / 200.0), 1);
    assert_near(forecast_of(profile, CPU16, 1e6).seconds, 400e-6, 0.05);
    teach(profile, CPU16, work_of(1e6), 100e-6, 10);
    assert_near(forecast_of(profile, CPU16, 1e6).seconds, 100e-6, 0.05);
    profile_destroy(profile);
}
END_TEST

START_TEST(a_cold_outcome_is_only_an_upper_bound)
{
    struct profile *profile = new_profile();
    struct outcome cold = {.candidate = GPU, .work = work_of(1e6), .seconds = 5e-3, .cold = true};
    profile_learn(profile, &cold);
    teach(profile, GPU, work_of(1e6), 25e-6, 1);
    profile_learn(profile, &cold);
    assert_near(forecast_of(profile, GPU, 1e6).seconds, 25e-6, 0.05);
    profile_destroy(profile);
}
END_TEST

START_TEST(waking_cores_is_not_taken_for_the_time_of_a_short_launch)
{
    struct profile *profile = new_profile();
    double guess_s = forecast_of(profile, CPU16, 1e4).seconds;
    struct outcome cold = {CPU16, work_of(1e4), guess_s + 80e-6, true, false};
    profile_learn(profile, &cold);
    assert_near(forecast_of(profile, CPU16, 1e4).seconds, guess_s, 0.01);
    for (int i = 0; i < 2; i++)
        profile_learn(profile, &cold);
    assert_near(forecast_of(profile, CPU16, 1e4).seconds, cold.seconds, 0.01);
    profile_destroy(profile);
}
END_TEST

START_TEST(page_faults_are_not_taken_for_the_time_of_a_launch)
{
    struct profile *profile = new_profile();
    double guess_s = forecast_of(profile, CPU16, 1e5).seconds;
    profile_learn(profile, &(struct outcome){CPU16, work_of(1e5), guess_s + 500e-6, true, false});
    assert_near(forecast_of(profile, CPU16, 1e5).seconds, guess_s, 0.01);
    profile_destroy(profile);
}
END_TEST

START_TEST(launches_while_cores_wake_are_set_aside_but_not_for_ever)
{
    struct profile *profile = new_profile();
    struct outcome settling = {CPU16, work_of(1e4), 60e-6, false, true};
    for (int i = 0; i < 8; i++)
        profile_learn(profile, &settling);
    ck_assert(forecast_of(profile, CPU16, 1e4).basis == BASIS_CALIBRATION);
    for (int i = 0; i < 20; i++)
        profile_learn(profile, &settling);
    assert_near(forecast_of(profile, CPU16, 1e4).seconds, settling.seconds, 0.01);
    profile_destroy(profile);
}
END_TEST

START_TEST(a_launch_that_had_to_widen_is_not_forecast_to_be_faster_narrow)
{
    struct profile *profile = new_profile();
    teach(profile, CPU1, work_of(1e6), 0.2e-3, 3);
    struct outcome wide = {CPU16, work_of(1e7), 9e-3, true, false};
    profile_learn_widened(profile, CPU1, &wide);

    profile_learn_widened(profile, CPU1, &wide);
    ck_assert_double_gt(forecast_of(profile, CPU1, 1e7).seconds, wide.seconds);
    profile_destroy(profile);
}
END_TEST

START_TEST(sizes_are_told_apart_when_the_tuning_factor_is_constant)
{
    struct profile *profile = new_profile();
    struct work small = {1, 1e4, 24e4, false}, large = {1, 1e7, 24e7, false};
    teach(profile, CPU16, small, 7e-6, 3);
    teach(profile, CPU16, large, 2e-3, 3);
    assert_near(profile_forecast(profile, CPU16, &small).seconds, 7e-6, 0.01);
    assert_near(profile_forecast(profile, CPU16, &large).seconds, 2e-3, 0.01);
    profile_destroy(profile);
}
END_TEST

START_TEST(an_impossible_tuning_factor_is_cut_down)
{
    struct profile *profile = new_profile();
    struct work work = {2e9, 1e6, 24e6, false};
    ck_assert_double_gt(profile_forecast(profile, CPU16, &work).seconds, 10e-3);
    teach(profile, GPU, work, 24e-6, 1);
    ck_assert_double_lt(profile_forecast(profile, CPU16, &work).seconds, 2e-3);
    profile_destroy(profile);
}
END_TEST

START_TEST(time_for_the_indices_is_not_multiplied_by_a_huge_tuning_factor)
{
    struct profile *profile = new_profile();
    teach(profile, CPU1, (struct work){1, 1000, 0, false}, 2e-6, 3);
    assert_near(profile_forecast(profile, CPU1, &(struct work){1e8, 1000, 0, false}).seconds, 10e-3,
                0.01);
    profile_destroy(profile);
}
END_TEST

START_TEST(forecasts_stay_finite_at_the_extremes)
{
    const double tunings[] = {WORK_MIN_TUNING, 1, 1e9, WORK_MAX_TUNING}, counts[] = {1, 1e6, 9e18};
    const double times_s[] = {0, 1e-9, 1e-3, 1e5};
    struct profile *profile = new_profile();
    uint64_t random = (uint64_t)_i;
    for (int i = 0; i < 200; i++) {
        struct work work = {.tuning = tunings[random_below(&random, COUNT_OF(tunings))]};
        work.indices = counts[random_below(&random, COUNT_OF(counts))];
        work.bytes = (double)random_below(&random, 2) * work.indices;
        int c = (int)random_below(&random, CANDIDATES);
        struct forecast f = profile_forecast(profile, c, &work);
        if (!(isfinite(f.seconds) && f.low_s >= 0 && f.low_s <= f.seconds * (1 + 1e-9)))
            ck_abort_msg("%g s, at least %g s, for %g on %g indices", f.seconds, f.low_s,
                         work.tuning, work.indices);
        teach(profile, c, work, times_s[random_below(&random, COUNT_OF(times_s))], 1);
    }
    profile_destroy(profile);
}
END_TEST

/* Returns how many timings there were. */
static int hand_over(struct profile *from, struct profile *to)
{
    int cursor = 0, candidate, count = 0;
    for (struct timing timing; profile_export(from, &cursor, &candidate, &timing); count++)
        profile_import(to, candidate, &timing);
    return count;
}

START_TEST(an_imported_profile_forecasts_like_its_source)
{
    struct profile *source = new_profile(), *copy = new_profile();
    for (int octave = 10; octave <= 24; octave += 2)
        teach(source, octave / 2 % CANDIDATES, work_of(exp2(octave)), 5e-6 + 1e-9 * exp2(octave),
              octave / 4);
    ck_assert_int_ge(hand_over(source, copy), 8);
    ck_assert_int_eq(hand_over(source, copy), 0);
    teach(source, GPU, work_of(0x1p12), 9e-6, 2);
    ck_assert_int_le(hand_over(source, copy), CANDIDATES);

    for (int octave = 4; octave <= 28; octave++) {
        for (int c = 0; c < CANDIDATES; c++) {
            struct forecast before = forecast_of(source, c, exp2(octave));
            struct forecast after = forecast_of(copy, c, exp2(octave));
            assert_near(after.seconds, before.seconds, 1e-9);
            assert_near(after.low_s, before.low_s, 1e-9);
            ck_assert(after.basis == before.basis && after.samples == before.samples);
        }
    }
    profile_destroy(source);
    profile_destroy(copy);
}
END_TEST

START_TEST(a_cold_outcome_is_passed_on_only_if_there_is_no_other)
{
    const bool alone = _i;
    struct profile *source = new_profile(), *copy = new_profile();
    double guess_s = forecast_of(source, CPU1, 1e4).seconds;
    profile_learn(source, &(struct outcome){CPU1, work_of(1e4), guess_s + 150e-6, true, false});
    ck_assert(forecast_of(source, CPU1, 1e4).basis == BASIS_CALIBRATION);
    teach(source, CPU4, work_of(1e4), 5e-6, !alone);
    hand_over(source, copy);
    ck_assert_int_eq(forecast_of(copy, CPU1, 1e4).seconds > 100e-6, alone);
    profile_destroy(source);
    profile_destroy(copy);
}
END_TEST

START_TEST(a_senseless_timing_is_not_imported)
{
    struct profile *source = new_profile(), *copy = new_profile();
    teach(source, CPU1, work_of(1e6), 1e-3, 3);
    int cursor = 0, candidate;
    struct timing good;
    ck_assert(profile_export(source, &cursor, &candidate, &good) && good.samples == 3);
    struct timing bad[] = {good, good, good, good, good, good};
    bad[0].bucket = TIMING_BUCKETS;
    bad[1].tuning = NAN;
    bad[2].seconds = NAN;
    bad[3].seconds = 0;
    bad[4].indices = 0;
    bad[5].low_s = -1;
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        profile_import(copy, candidate, &bad[i]);
        ck_assert_msg(forecast_of(copy, CPU1, 1e6).basis == BASIS_CALIBRATION, "took timing %zu",
                      i);
    }
    profile_destroy(source);
    profile_destroy(copy);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("model-profile");
    TCase *tests = test_case(suite, "profile");
    tcase_add_test(tests, a_forecast_says_what_it_rests_on);
    tcase_add_test(tests, a_cache_step_stays_a_step);
    tcase_add_loop_test(tests, noise_and_lone_spikes_leave_the_estimate_near_the_truth, 0, 3);
    tcase_add_test(tests, the_estimate_follows_drift);
    tcase_add_test(tests, a_cold_outcome_is_only_an_upper_bound);
    tcase_add_test(tests, a_launch_that_had_to_widen_is_not_forecast_to_be_faster_narrow);
    tcase_add_test(tests, page_faults_are_not_taken_for_the_time_of_a_launch);
    tcase_add_test(tests, launches_while_cores_wake_are_set_aside_but_not_for_ever);
    tcase_add_test(tests, waking_cores_is_not_taken_for_the_time_of_a_short_launch);
    tcase_add_test(tests, sizes_are_told_apart_when_the_tuning_factor_is_constant);
    tcase_add_test(tests, an_impossible_tuning_factor_is_cut_down);
    tcase_add_test(tests, time_for_the_indices_is_not_multiplied_by_a_huge_tuning_factor);
    tcase_add_loop_test(tests, forecasts_stay_finite_at_the_extremes, 0, 5);
    tcase_add_test(tests, an_imported_profile_forecasts_like_its_source);
    tcase_add_loop_test(tests, a_cold_outcome_is_passed_on_only_if_there_is_no_other, 0, 2);
    tcase_add_test(tests, a_senseless_timing_is_not_imported);
    return suite;
}
