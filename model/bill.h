/* What all of a working set's launches take on one device. They are priced by what is known at the
 * end, since the forecasts for the first of them may have been guesses. */
#ifndef MODEL_BILL_H
#define MODEL_BILL_H

#include <stdbool.h>

#define BILL_ITEMS 12

struct point;

/* The launches of one kernel at one size. */
struct bill_item {
    const struct point *point;
    double launches;
    double each_s;
    double averaged; /* the launches whose forecasts `each_s` is the mean of */
    bool guessed;
};

/* It starts as zeros. */
struct bill {
    double move_s;          /* of getting each buffer there for the first time */
    double other_s;         /* other costs, and launches that there was no item for, */
    double other_guessed_s; /* of which this much was guessed */
    int count;
    struct bill_item items[BILL_ITEMS];
};

/* Counts launches that take `each_s`, by a forecast that rests on `samples` outcomes. */
void bill_add(struct bill *bill, const struct point *point, double launches, double each_s,
              double samples);

void bill_merge(struct bill *into, const struct bill *other);

double bill_total_s(const struct bill *bill);

/* The part of the total for launches that have no outcome on the device. */
double bill_guessed_s(const struct bill *bill);

#endif
