/* Learned timings: from an executor to the database, back again, and out through ppctl. */
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include <sqlite3.h>

#include "base/file.h"
#include "base/util.h"
#include "model/points.h"
#include "proto/executor.pb-c.h"
#include "tests/unit/daemon/supervisor/stage.h"

#define PPCTL "ppctl", "--socket=sock"

static struct text script;

static void add_report(const Pp__Report *report)
{
    struct frame frame = {0};
    assert_ok(frame_encode(&frame, &report->base));
    text_append(&script, frame.bytes, frame.size);
    frame_free(&frame);
}

/* Of a launch with tuning factor 2^20. */
static Pp__Timing timing_on(char *identity, uint32_t bucket, double seconds)
{
    Pp__Timing timing = PP__TIMING__INIT;
    timing.identity = identity;
    timing.width = strcmp(identity, "cpu") == 0;
    timing.bucket = bucket;
    timing.tuning = timing.indices = 0x1p20;
    timing.bytes = 0x1p23;
    timing.samples = 5;
    timing.seconds = timing.low_s = seconds;
    return timing;
}

static void learn(char *kernel, char *source, Pp__Timing timing)
{
    Pp__Timings learned = PP__TIMINGS__INIT;
    learned.kernel = kernel;
    learned.source = source;
    learned.n_timings = 1;
    learned.timings = (Pp__Timing *[]){&timing};
    Pp__Report report = PP__REPORT__INIT;
    report.body_case = PP__REPORT__BODY_LEARNED;
    report.learned = &learned;
    add_report(&report);
}

static void recall(uint64_t serial, char *kernel, char *source)
{
    Pp__Recall asked = PP__RECALL__INIT;
    asked.serial = serial;
    asked.kernel = kernel;
    asked.source = source;
    Pp__Report report = PP__REPORT__INIT;
    report.body_case = PP__REPORT__BODY_RECALL;
    report.recall = &asked;
    add_report(&report);
}

/* Has the executor send the reports so far. */
static void play(void)
{
    assert_ok(file_write("script", script.data, script.size));
    text_free(&script);
    assert_ok(wire_run_session("script", 0));
}

static void assert_recalled(char *kernel, const char *expected)
{
    unlink("events");
    recall(99, kernel, "s");
    play();
    stage_await("events", "\n");
    char line[256];
    snprintf(line, sizeof line, "recalled 99 %s/s:%s\n", kernel, expected);
    ck_assert_str_eq(stage_read("events"), line);
}

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

START_TEST(settings_reach_the_executor)
{
    pid_t daemon = stage_start("policy = skokkos\ngpu_memory = 2M\n");
    Pp__Hello hello = PP__HELLO__INIT;
    hello.version = PROTOCOL_VERSION;
    hello.policy = "learned";
    Pp__Request request = PP__REQUEST__INIT;
    request.body_case = PP__REQUEST__BODY_HELLO;
    request.hello = &hello;
    int fd = wire_connect();
    assert_ok(frame_send(fd, &request.base, NULL));
    assert_ok(reply_status(wire_receive(fd)));
    close(fd);
    assert_contains(stage_read("events"), "policy learned\n");
    ck_assert_str_eq(stage_read("settings"), "skokkos 2097152");
    stage_stop(daemon);
}
END_TEST

START_TEST(a_recall_sees_the_reports_before_it)
{
    pid_t daemon = stage_start("");
    recall(1, "k", "s");
    learn("k", "s", timing_on("cpu", 7, 1));
    recall(2, "k", "s");
    learn("k", "s", timing_on("cpu", 7, 2));
    recall(3, "k", "s");
    recall(4, "k", "t");
    play();
    stage_await("events", "recalled 4");
    assert_contains(stage_read("events"), "recalled 1 k/s:\nrecalled 2 k/s: cpu/1/7=1\n"
                                          "recalled 3 k/s: cpu/1/7=2\nrecalled 4 k/t:\n");
    stage_stop(daemon);

    daemon = stage_start("");
    wire_ask(PP__REQUEST__BODY_LIST_DEVICES, "", 0);
    assert_recalled("k", " cpu/1/7=2");
    stage_stop(daemon);
}
END_TEST

START_TEST(every_recall_of_a_flood_is_answered)
{
    pid_t daemon = stage_start("");
    for (uint64_t serial = 0; serial < 3000; serial++)
        recall(serial, "k", "s");
    play();
    while (stage_count("events", "recalled") < 3000)
        usleep(1000);
    stage_stop(daemon);
    ck_assert_int_eq(stage_count("events", "recalled"), 3000);
}
END_TEST

START_TEST(impossible_and_old_timings_are_dropped)
{
    pid_t daemon = stage_start("timing_rows = 1\n");
    learn("k", "s", timing_on("cpu", 6, 1));
    learn("k", "s", timing_on("one", 7, 1));
    Pp__Timing wrong[] = {timing_on("cpu", 128, 1), timing_on("cpu", 1, NAN),
                          timing_on("cpu", 2, -1), timing_on("", 3, 1), timing_on("cpu", 4, 1)};
    wrong[4].idle_s = INFINITY;
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        learn("k", "s", wrong[i]);
    play();
    assert_recalled("k", " one/0/7=1");
    ck_assert_int_eq(stage_count("log", "impossible timings"), 1);
    stage_stop(daemon);
}
END_TEST

START_TEST(a_recall_is_answered_when_the_database_fails)
{
    pid_t daemon = stage_start("");
    learn("k", "s", timing_on("cpu", 7, 1));
    play();
    assert_recalled("k", " cpu/1/7=1");
    sqlite3 *raw;
    ck_assert_int_eq(sqlite3_open("state/ppd.db", &raw), SQLITE_OK);
    ck_assert_int_eq(sqlite3_exec(raw, "DROP TABLE timings", NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(raw);
    assert_recalled("k", "");
    stage_stop(daemon);
}
END_TEST

START_TEST(ppctl_forgets_one_kernel_or_all)
{
    pid_t daemon = stage_start("");
    learn("a", "s", timing_on("cpu", 7, 1));
    learn("b", "s", timing_on("cpu", 7, 1));
    learn("c", "s", timing_on("cpu", 7, 1));
    play();
    assert_contains(RUN(PPCTL, "forget", "a").out, "of 1 kernel.");
    assert_contains(RUN(PPCTL, "forget", "a").out, "no such timings");
    assert_recalled("a", "");
    assert_recalled("b", " cpu/1/7=1");
    ck_assert(number_of(RUN_JSON(PPCTL, "forget", "--json"), "forgotten") == 2);
    assert_recalled("b", "");
    stage_stop(daemon);
}
END_TEST

START_TEST(ppctl_shows_prediction_error_and_retries)
{
    pid_t daemon = stage_start("");
    for (int i = 0; i < 2; i++)
        assert_ok(wire_run_session("k", 1));
    json_t *total = entry_of(RUN_JSON(PPCTL, "stats", "--json"), "kernels", 0);
    ck_assert(number_of(total, "timed_seconds") == 1 && number_of(total, "retries") == 6);
    const char *table = RUN(PPCTL, "stats").out;
    assert_contains(table, "25.0%        6  500 ms");
    table = RUN(PPCTL, "log").out;
    assert_contains(table, "retry, failed: bell?");
    stage_stop(daemon);
}
END_TEST

/* By the scripted rates, the CPU takes 1 us + F / 1e10, and the GPU 10 us + F / 1e13. */
START_TEST(an_unknown_kernel_is_explained_by_calibration)
{
    pid_t daemon = stage_start("");
    json_t *root =
        RUN_JSON(PPCTL, "explain", "k", "--tuning=1e9", "--indices=1e9", "--bytes=1e8", "--json");
    json_t *gpu = entry_of(root, "candidates", 1);
    ck_assert_str_eq(text_of(root, "source"), "");
    ck_assert_double_eq_tol(number_of(gpu, "run_s"), 110e-6, 1e-9);
    ck_assert_double_eq_tol(number_of(gpu, "skokkos_s"), 110e-6, 1e-9);
    ck_assert_double_eq_tol(number_of(gpu, "transfer_s"), 0.02001, 1e-9);

    json_t *crossover = entry_of(json_object_get(root, "in_place"), "crossovers", 0);
    ck_assert_str_eq(text_of(crossover, "below"), "cpu/1");
    ck_assert_str_eq(text_of(crossover, "above"), "cuda:0");
    ck_assert_double_eq_tol(number_of(crossover, "tuning"), 9e-6 / (1e-10 - 1e-13), 1);
    crossover = entry_of(json_object_get(root, "on_host"), "crossovers", 0);
    ck_assert_double_eq_tol(number_of(crossover, "tuning"), 19e-6 / (8e-11 - 1e-13), 1);

    const char *table = RUN(PPCTL, "explain", "k", "--tuning=1e9").out;
    assert_contains(table, "calibration alone");
    stage_stop(daemon);
}
END_TEST

START_TEST(an_explanation_follows_the_chosen_source)
{
    pid_t daemon = stage_start("");
    uint32_t bucket = (uint32_t)bucket_of(&(struct work){.tuning = 0x1p20, .indices = 0x1p20});
    learn("k", "aa", timing_on("cpu", bucket, 2e-3));
    learn("k", "aa", timing_on("one", bucket, 1e-3));
    learn("k", "bb", timing_on("cpu", bucket, 1e-3));
    learn("k", "bb", timing_on("one", bucket, 4e-3));
    learn("k", "bb", timing_on("another", bucket, 1e-6));
    play();
    json_t *root = RUN_JSON(PPCTL, "explain", "k", "--tuning=1048576", "--json");
    json_t *gpu = entry_of(root, "candidates", 1);
    ck_assert_str_eq(text_of(root, "source"), "bb");
    ck_assert_str_eq(json_string_value(entry_of(root, "other_sources", 0)), "aa");
    ck_assert_double_eq_tol(number_of(gpu, "run_s"), 4e-3, 1e-9);
    ck_assert(number_of(gpu, "samples") == 5 && number_of(root, "bytes") == 0x1p23);

    const char *table = RUN(PPCTL, "explain", "k", "--tuning=1048576", "--source=a").out;
    assert_contains(table, "in place: cuda:0");
    assert_contains(table, "on the host: cpu/1");
    struct command refused = RUN(PPCTL, "explain", "k", "--tuning=1", "--source=%");
    ck_assert_int_eq(refused.status, 1);
    assert_contains(refused.err, "starts with '%'");
    stage_stop(daemon);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("timings");
    TCase *tests = stage_case(suite, "timings");
    tcase_add_test(tests, settings_reach_the_executor);
    tcase_add_test(tests, a_recall_sees_the_reports_before_it);
    tcase_add_test(tests, every_recall_of_a_flood_is_answered);
    tcase_add_test(tests, impossible_and_old_timings_are_dropped);
    tcase_add_test(tests, a_recall_is_answered_when_the_database_fails);
    tcase_add_test(tests, ppctl_forgets_one_kernel_or_all);
    tcase_add_test(tests, ppctl_shows_prediction_error_and_retries);
    tcase_add_test(tests, an_unknown_kernel_is_explained_by_calibration);
    tcase_add_test(tests, an_explanation_follows_the_chosen_source);
    return suite;
}
