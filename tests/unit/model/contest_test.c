#include "base/util.h"
#include "model/contest.h"
#include "tests/support/test.h"

#define SHAPES 6

/* The true times, by code and shape. */
struct course {
    double seconds[2][SHAPES];
    int spike_every;
    int launches;
    double total_s;
};

static const struct course hilly = {
    {{1, 1.2, 4, 0.8, 0.9, 1}, {0.5, 0.3, 2, 0.4, 0.5, 0.5}}, 0, 0, 0};

static void race(struct contest *contest, struct course *course, int launches)
{
    for (int i = 0; i < launches; i++) {
        struct entrant champion = contest->champion;
        struct turn_plan plan =
            contest_plan(contest, course->seconds[champion.special][champion.shape]);
        double seconds = course->seconds[plan.entrant.special][plan.entrant.shape];
        course->total_s += seconds;
        if (course->spike_every && ++course->launches % course->spike_every == 0)
            seconds *= 300;
        if (plan.timed)
            contest_learn(contest, &plan, seconds, true);
    }
}

START_TEST(the_fastest_shape_wins_and_then_timing_ends)
{
    struct contest contest = {.shapes = SHAPES};
    struct course course = hilly;
    race(&contest, &course, 1000);
    ck_assert_int_eq(contest.champion.shape, 3);
    ck_assert(!contest.champion.special);
    ck_assert(!contest_plan(&contest, 1).timed);
}
END_TEST

START_TEST(shapes_are_tried_again_with_code_that_wins)
{
    struct contest contest = {.shapes = SHAPES};
    struct course course = hilly;
    race(&contest, &course, 1000);
    contest.has_special = true;
    race(&contest, &course, 1000);
    ck_assert_int_eq(contest.champion.shape, 1);
    ck_assert(contest.champion.special);
}
END_TEST

START_TEST(code_that_loses_in_one_shape_is_tried_in_the_others)
{
    struct contest contest = {.shapes = SHAPES, .has_special = true};
    struct course course = {
        {{1, 1.1, 1.1, 1.1, 1.1, 1.1}, {1.2, 1.2, 0.6, 0.7, 1.2, 1.2}}, 0, 0, 0};
    race(&contest, &course, 1000);
    ck_assert_int_eq(contest.champion.shape, 2);
    ck_assert(contest.champion.special);
    ck_assert(!contest_plan(&contest, 1).timed);
}
END_TEST

START_TEST(slower_code_is_not_kept)
{
    struct contest contest = {.shapes = 1, .has_special = true};
    struct course course = {{{1}, {1.1}}, 0, 0, 0};
    race(&contest, &course, 1000);
    ck_assert(!contest.champion.special);
    ck_assert(!contest_plan(&contest, 1).timed);
}
END_TEST

START_TEST(tries_lose_a_small_share)
{
    struct contest contest = {.shapes = SHAPES};
    struct course course = {{{1, 2, 2, 2, 2, 2}}, 0, 0, 0};
    for (int launches = 10; launches <= 1000; launches += 10) {
        race(&contest, &course, 10);
        ck_assert_double_le(course.total_s, 1.02 * launches + 1);
    }
    ck_assert_int_eq(contest.champion.shape, 0);
}
END_TEST

START_TEST(a_spike_crowns_no_loser)
{
    struct contest contest = {.shapes = SHAPES};
    struct course course = {{{1, 1.04, 1.04, 1.2, 1.04, 1.04}}, 5 + _i, 0, 0};
    race(&contest, &course, 5000);
    ck_assert_int_eq(contest.champion.shape, 0);
}
END_TEST

START_TEST(timing_stays_rare_when_no_time_is_valid)
{
    struct contest contest = {.shapes = SHAPES};
    int timed = 0;
    for (int i = 0; i < 1000; i++) {
        struct turn_plan plan = contest_plan(&contest, 15e-6);
        timed += plan.timed;
        if (plan.timed)
            contest_learn(&contest, &plan, 15e-6, false);
    }
    ck_assert_int_gt(timed, 0);
    ck_assert_int_lt(timed, 100);
}
END_TEST

START_TEST(a_try_that_never_reports_is_made_again)
{
    struct contest contest = {.shapes = SHAPES};
    struct course course = hilly;
    struct turn_plan plan;
    while (!(plan = contest_plan(&contest, 1)).trial)
        contest_learn(&contest, &plan, 1, true);
    race(&contest, &course, 3000);
    ck_assert_int_eq(contest.champion.shape, 3);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("contest");
    TCase *tests = test_case(suite, "contest");
    tcase_add_test(tests, the_fastest_shape_wins_and_then_timing_ends);
    tcase_add_test(tests, shapes_are_tried_again_with_code_that_wins);
    tcase_add_test(tests, code_that_loses_in_one_shape_is_tried_in_the_others);
    tcase_add_test(tests, slower_code_is_not_kept);
    tcase_add_test(tests, tries_lose_a_small_share);
    tcase_add_test(tests, timing_stays_rare_when_no_time_is_valid);
    tcase_add_loop_test(tests, a_spike_crowns_no_loser, 0, 8);
    tcase_add_test(tests, a_try_that_never_reports_is_made_again);
    return suite;
}
