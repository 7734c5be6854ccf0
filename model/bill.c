#include "model/bill.h"

/* A forecast with fewer outcomes is replaced by the next; later ones are averaged. */
#define SETTLED_SAMPLES 3

void bill_add(struct bill *bill, const struct point *point, double launches, double each_s,
              double samples)
{
    int i = 0;
    while (i < bill->count && bill->items[i].point != point)
        i++;
    if (i == BILL_ITEMS) {
        bill->fixed_s += launches * each_s;
        return;
    }
    bill->count += i == bill->count;
    struct bill_item *item = &bill->items[i];
    item->point = point;
    item->launches += launches;
    item->guessed = samples == 0;
    item->averaged = samples < SETTLED_SAMPLES ? 0 : item->averaged + launches;
    item->each_s += (each_s - item->each_s) * (item->averaged > 0 ? launches / item->averaged : 1);
}

double bill_total_s(const struct bill *bill)
{
    double total_s = bill->fixed_s;
    for (int i = 0; i < bill->count; i++)
        total_s += bill->items[i].launches * bill->items[i].each_s;
    return total_s;
}

bool bill_has_guesses(const struct bill *bill)
{
    bool any = false;
    for (int i = 0; i < bill->count; i++)
        any |= bill->items[i].guessed;
    return any;
}
