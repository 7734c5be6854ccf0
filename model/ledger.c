#include "model/ledger.h"

#include "base/util.h"

/* A program that has made many launches is likely to make many more, so the rent that it must pay
 * before its first move falls from all of the cost to this share. */
#define LEAST_SHARE 0.25
#define FULL_SHARE_LAUNCHES 2.0
/* A buffer that was moved in vain counts for this much more the next time. */
#define WEIGHT_STEP 4.0

void account_add_rent(struct account *account, double saving_s, uint64_t serial)
{
    if (account->rent_s <= 0 && saving_s > 0) {
        account->stretch = serial;
        account->move_s = 0;
    }
    account->rent_s = MAX(account->rent_s + saving_s, 0);
}

void account_add_buffer(struct account *account, struct stake *stake, double transfer_s,
                        bool uproots)
{
    if (account->rent_s <= 0 || stake->stretch == account->stretch ||
        account_covers(account, stake))
        return;
    /* Only the first move from the host is made early. */
    if (stake->weight == 0 || account->gain_s >= stake->gain_s)
        stake->weight = stake->weight == 0 && !uproots ? 1 : 1 / LEAST_SHARE;
    stake->stretch = account->stretch;
    account->move_s += stake->weight * transfer_s;
}

bool account_settle(struct account *account, uint64_t launches)
{
    double share = MAX(MIN(FULL_SHARE_LAUNCHES / (double)launches, 1), LEAST_SHARE);
    if (account->rent_s <= 0 || account->rent_s < share * account->move_s)
        return false;
    account->paid = account->stretch;
    account->rent_s = 0;
    return true;
}

void account_note_move(const struct account *account, struct stake *stake, double transfer_s)
{
    stake->stretch = 0;
    stake->weight = MAX(stake->weight, 1) * WEIGHT_STEP;
    stake->gain_s = account->gain_s + transfer_s;
}

void account_merge(struct account *into, const struct account *other)
{
    into->gain_s += other->gain_s;
    bill_merge(&into->bill, &other->bill);
}
