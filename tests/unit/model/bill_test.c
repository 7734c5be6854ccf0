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
    struct bill bill = {.fixed_s = 7};
    bill_add(&bill, point(0), 10, 50, 0);
    bill_add(&bill, point(1), 1, 4, 9);
    ck_assert(bill_has_guesses(&bill));
    ck_assert_double_eq(bill_total_s(&bill), 7 + 10 * 50 + 4);
    bill_add(&bill, point(0), 2, 3, 1);
    ck_assert(!bill_has_guesses(&bill));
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
        bill_add(&bill, point(i % (2 * BILL_ITEMS)), 1, 2, 5);
    ck_assert_double_eq(bill_total_s(&bill), 4 * BILL_ITEMS * 2);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("model-bill");
    TCase *tests = test_case(suite, "bill");
    tcase_add_test(tests, a_measurement_reprices_the_launches_that_were_guessed);
    tcase_add_test(tests, settled_forecasts_are_averaged);
    tcase_add_test(tests, launches_past_the_last_item_still_count);
    return suite;
}
