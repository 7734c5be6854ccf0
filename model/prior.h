/* Times predicted from calibration alone. */
#ifndef MODEL_PRIOR_H
#define MODEL_PRIOR_H

#include "base/util.h"
#include "model/machine.h"

/* Threads that a multiprocessor needs before it comes near its calibrated rates. */
#define THREADS_PER_MULTIPROCESSOR 256
/* An empty launch can be over before the other cores have joined in; a real one cannot. */
#define FORK_AND_JOIN_S 2e-6

/* What waiting for a launch adds to its time on the device. */
static inline double prior_await_s(const struct candidate *candidate)
{
    double seconds = candidate->rates.latency_s - candidate->rates.queued_s;
    return candidate->device != MACHINE_CPU && seconds > 0 ? seconds : 0;
}

/* What a launch occupies the device for, however little it does. */
static inline double prior_latency_s(const struct candidate *candidate, bool reduces)
{
    const struct rates *rates = &candidate->rates;
    double seconds =
        (reduces ? rates->reduce_latency_s : rates->latency_s) - prior_await_s(candidate);
    if (candidate->device != MACHINE_CPU)
        return MAX(seconds, rates->queued_s);
    return rates->width > 1 ? MAX(seconds, FORK_AND_JOIN_S) : seconds;
}

/* The indices that the candidate can work on at once. */
static inline double prior_lanes(const struct candidate *candidate)
{
    int width = candidate->rates.width;
    return width > 0 ? width : candidate->units * THREADS_PER_MULTIPROCESSOR;
}

static inline double prior_busy_lanes(const struct candidate *candidate, const struct work *work)
{
    double lanes = prior_lanes(candidate);
    return work->indices > 0 ? MIN(work->indices, lanes) : lanes;
}

/* The rest: arithmetic or memory traffic, whichever takes longer, and longer still if there are too
 * few indices to fill the candidate. */
double prior_work_s(const struct candidate *candidate, const struct work *work);

/* One transfer between the host and a device. `pinned` says whether pinning has been paid for. */
double prior_upload_s(const struct rates *rates, double bytes, bool pinned);
double prior_download_s(const struct rates *rates, double bytes, bool pinned);

#endif
