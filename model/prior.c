#include "model/prior.h"

#include "base/util.h"

/* A GPU's thread that has the memory nearly to itself gets this many times its share of the peak:
 * it has several loads under way, and many of them hit the caches. */
#define LONE_THREAD_SHARES 3

double prior_work_s(const struct candidate *candidate, const struct work *work)
{
    const struct rates *rates = &candidate->rates;
    double underuse = prior_lanes(candidate) / prior_busy_lanes(candidate, work);
    double of_memory =
        candidate->device == MACHINE_CPU ? underuse : 1 + (underuse - 1) / LONE_THREAD_SHARES;
    return MAX(underuse * work->tuning / rates->flops_f64,
               of_memory * work->bytes / rates->memory_bytes_per_s);
}

static double transfer_s(const struct rates *rates, double bytes, double bytes_per_s, bool pinned)
{
    return rates->link_latency_s + bytes / bytes_per_s +
           (pinned ? 0 : bytes / rates->pin_bytes_per_s);
}

double prior_upload_s(const struct rates *rates, double bytes, bool pinned)
{
    return transfer_s(rates, bytes, rates->upload_bytes_per_s, pinned);
}

double prior_download_s(const struct rates *rates, double bytes, bool pinned)
{
    return transfer_s(rates, bytes, rates->download_bytes_per_s, pinned);
}
