#include "model/bill.h"
#include "tests/support/test.h"

/* A bill only compares the points' addresses. */
static const struct point *point(int number)
{
    static max_align_t places[2 * BILL_ITEMS];
    return (const struct point *)&places[number];
}

START_TEST(a_measurement_reprices_the_launches_that_were_guessed)
{
    struct bill bill = {.move_s = 7};
    bill_add(&bill, point(0), 10, 50, 0);
    bill_add(&bill, point(1), 1, 4, 9);
    ck_assert_double_eq(bill_guessed_s(&bill), 10 * 50);
    ck_assert_double_eq(bill_total_s(&bill), 7 + 10 * 50 + 4);
    bill_add(&bill, point(0), 2, 3, 1);
    ck_assert_double_eq(bill_guessed_s(&bill), 0);
    ck_assert_double_eq(bill_total_s(&bill), 7 + 12 * 3 + 4);
}
END_TEST

START_TEST(settled_forecasts_are_averaged)
{
    struct bill bill = {0};
    bill_add(&bill, point(0), 4, 100, 1);
    bill_add(&bill, point(0), 3, 2, 5);
    bill_add(&bill, point(0), 1, 6, 6);
    ck_assert_double_eq(bill_total_s(&bill), 8 * 3);
}
END_TEST

START_TEST(launches_past_the_last_item_still_count)
{
    struct bill bill = {0};
    for (int i = 0; i < 4 * BILL_ITEMS; i++)
        bill_add(&bill, point(i % (2 * BILL_ITEMS)), 1, 2, 0);
    ck_assert_double_eq(bill_total_s(&bill), 4 * BILL_ITEMS * 2);
    ck_assert_double_eq(bill_guessed_s(&bill), 4 * BILL_ITEMS * 2);
}
END_TEST

START_TEST(merged_launches_are_repriced_too)
{
    struct bill bill = {.move_s = 1}, other = {.move_s = 2};
    bill_add(&bill, point(0), 1, 50, 0);
    bill_add(&other, point(0), 2, 50, 0);
    bill_add(&other, point(1), 3, 40, 0);
    bill_merge(&bill, &other);
    ck_assert_double_eq(bill_guessed_s(&bill), 3 * 50 + 3 * 40);
    bill_add(&bill, point(0), 1, 5, 1);
    bill_add(&bill, point(1), 1, 6, 1);
    ck_assert_double_eq(bill_total_s(&bill), 3 + 4 * 5 + 4 * 6);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("model-bill");
    TCase *tests = test_case(suite, "bill");
    tcase_add_test(tests, a_measurement_reprices_the_launches_that_were_guessed);
    tcase_add_test(tests, settled_forecasts_are_averaged);
    tcase_add_test(tests, launches_past_the_last_item_still_count);
    tcase_add_test(tests, merged_launches_are_repriced_too);
    return suite;
}
