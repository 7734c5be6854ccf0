#include "model/contest.h"

#include "base/util.h"

/* The share of the run time that tries may lose, and of a launch that must be in hand for one. */
#define TRIAL_SHARE 0.02
#define STAKE 0.1
#define SPIKE 5.0
/* What timing adds to a launch on a GPU. It is charged, as times may never come out valid. */
#define TIMING_S 4e-6
/* A try whose outcome has not come after so many launches has failed, or its session has ended. */
#define PATIENCE 1024

/* A challenger is beaten if its best time is this many times the champion's after one or two tries,
 * and wins if its median of three is below the last. Its first try finds the caches cold. */
static const double margins[CONTEST_SAMPLES] = {1.5, 1.05, 0.98};

static double median(const double seconds[CONTEST_SAMPLES])
{
    return MAX(MIN(seconds[0], seconds[1]), MIN(MAX(seconds[0], seconds[1]), seconds[2]));
}

static bool same(struct entrant a, struct entrant b)
{
    return a.shape == b.shape && a.special == b.special;
}

/* Special code goes first, as it has the most to gain. It is tried in every shape, since a compiler
 * can do badly by one entry point and well by another. False if there is nobody left. */
static bool find_challenger(struct contest *contest)
{
    if (contest->challenger_samples > 0 || contest->awaiting > 0)
        return true;
    for (int special = contest->has_special; special >= contest->champion.special; special--)
        for (int i = 0; i < contest->shapes; i++) {
            struct entrant entrant = {(contest->champion.shape + i) % contest->shapes, special};
            if (same(entrant, contest->champion) || contest->beaten[special] >> entrant.shape & 1)
                continue;
            contest->challenger = entrant;
            return true;
        }
    return false;
}

struct turn_plan contest_plan(struct contest *contest, double expected_s)
{
    struct turn_plan plan = {.entrant = contest->champion};
    contest->allowance_s += TRIAL_SHARE * expected_s;
    if (!find_challenger(contest))
        return plan;
    if (contest->awaiting > 0) {
        contest->awaiting--;
        return plan;
    }
    plan.timed = contest->allowance_s >= STAKE * expected_s + TIMING_S;
    contest->allowance_s -= plan.timed ? TIMING_S : 0;
    if (!plan.timed || contest->champion_samples < CONTEST_SAMPLES || !contest->champion_is_fresh)
        return plan;
    contest->awaiting = PATIENCE;
    return (struct turn_plan){contest->challenger, true, true};
}

struct turn_plan contest_enter(struct contest *contest, double expected_s, bool steady)
{
    if (!steady)
        return (struct turn_plan){.entrant = contest->champion};
    contest->heat_s += expected_s;
    return contest_plan(contest, expected_s);
}

static void conclude(struct contest *contest, bool won)
{
    const struct entrant loser = won ? contest->champion : contest->challenger;
    contest->beaten[loser.special] |= UINT32_C(1) << loser.shape;
    contest->challenger_samples = 0;
    if (!won)
        return;
    contest->champion = contest->challenger;
    for (int i = 0; i < CONTEST_SAMPLES; i++)
        contest->champion_s[i] = contest->challenger_s[i];
}

static void judge(struct contest *contest, double seconds)
{
    double *times = contest->challenger_s;
    unsigned number = contest->challenger_samples++;
    times[number] = seconds;
    double bar_s = margins[number] * median(contest->champion_s);
    /* Code that runs for the first time may also have to be loaded. */
    bool debut = number == 0 && contest->challenger.special != contest->champion.special;
    if (contest->challenger_samples == CONTEST_SAMPLES)
        conclude(contest, median(times) < bar_s);
    else if (MIN(times[0], seconds) > bar_s && !debut)
        conclude(contest, false);
}

void contest_learn(struct contest *contest, const struct turn_plan *plan, double seconds,
                   bool valid)
{
    if (!plan->trial) {
        if (!valid || !same(plan->entrant, contest->champion))
            return;
        contest->champion_s[contest->champion_samples++ % CONTEST_SAMPLES] = seconds;
        contest->champion_is_fresh = true;
        return;
    }
    if (contest->awaiting == 0 || !same(plan->entrant, contest->challenger))
        return;
    double champion_s = median(contest->champion_s);
    contest->allowance_s -= MAX(MIN(seconds, SPIKE * champion_s) - champion_s, 0);
    contest->awaiting = 0;
    contest->champion_is_fresh = false;
    if (valid)
        judge(contest, seconds);
}
