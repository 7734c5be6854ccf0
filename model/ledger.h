/* Decides when a working set, the buffers that launches use together, should move to a device.
 *
 * No single memory-bound launch repays a transfer, so choosing launch by launch would keep a solver
 * on the CPU for ever. This is the ski-rental problem: what each launch would have saved on a
 * device adds up as rent, and the set moves once the rent reaches the cost of moving. */
#ifndef MODEL_LEDGER_H
#define MODEL_LEDGER_H

#include <stdbool.h>
#include <stdint.h>

#include "model/bill.h"

/* One buffer's standing with one device. It starts as zeros. */
struct stake {
    uint64_t stretch; /* the last in which its transfer was counted */
    double weight;    /* of its transfer; it grows each time that a move is not repaid */
    double gain_s;    /* the account's gain at which its last move will have been repaid */
};

/* A working set's account with one device. It starts as zeros. */
struct account {
    /* A stretch is a run of launches over which the device would have been the better place. */
    uint64_t stretch;
    double rent_s;
    double move_s; /* of the buffers that the stretch has used */
    uint64_t paid; /* the stretch whose buffers now move as launches need them */

    double gain_s;        /* saved by all the launches that ran here */
    struct stake rousing; /* the device from idleness, which is paid for like a buffer */
    struct bill bill; /* what all the launches would have taken here, with the first transfers */
};

/* Counts a launch that saves `saving_s` (or loses, if negative) on the device against where it
 * would run otherwise. `serial` is a number that no stretch has had. */
void account_add_rent(struct account *account, double saving_s, uint64_t serial);

/* Counts the transfer of a buffer that the launch needs and the device lacks, once a stretch.
 * `uproots` says that it would be taken from a GPU. */
void account_add_buffer(struct account *account, struct stake *stake, double transfer_s,
                        bool uproots);

/* Pays for the stretch's buffers if the rent is enough. `launches` counts the working set's. */
bool account_settle(struct account *account, uint64_t launches);

/* Whether the buffer's transfer has been paid for. */
static inline bool account_covers(const struct account *account, const struct stake *stake)
{
    return account->paid != 0 && stake->stretch == account->paid;
}

/* Notes that the buffer has moved to the device, which uses up any cover. */
void account_note_move(const struct account *account, struct stake *stake, double transfer_s);

/* For two working sets that become one. */
void account_merge(struct account *into, const struct account *other);

#endif
