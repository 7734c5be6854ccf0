/* Finds the fastest of a few ways to run one launch that is repeated, by timing one challenger at a
 * time against the champion, within a small share of the run time. */
#ifndef MODEL_CONTEST_H
#define MODEL_CONTEST_H

#include <stdbool.h>
#include <stdint.h>

#define CONTEST_SAMPLES 3

struct entrant {
    int shape;    /* below 32 */
    bool special; /* it runs the code that was compiled for constant arguments */
};

/* Starts as {.shapes = N}. */
struct contest {
    int shapes;
    bool has_special; /* set by the caller once that code exists */
    struct entrant champion;
    double heat_s; /* the run time of its steady launches */

    uint32_t beaten[2]; /* shapes, with the plain code and with the special */
    struct entrant challenger;
    double champion_s[CONTEST_SAMPLES], challenger_s[CONTEST_SAMPLES];
    unsigned champion_samples, challenger_samples;
    bool champion_is_fresh; /* it has been timed since the last try */
    unsigned awaiting;      /* launches for which a try's outcome is still expected */
    double allowance_s;
};

struct turn_plan {
    struct entrant entrant;
    bool timed; /* contest_learn() wants its time */
    bool trial; /* it is not the champion */
};

/* Plans a launch that the champion should take `expected_s` for. */
struct turn_plan contest_plan(struct contest *contest, double expected_s);

/* Every launch enters. One that is not `steady` goes to the champion, untimed, and adds no heat. */
struct turn_plan contest_enter(struct contest *contest, double expected_s, bool steady);

/* A time that is not `valid` is charged for, and proves nothing. */
void contest_learn(struct contest *contest, const struct turn_plan *plan, double seconds,
                   bool valid);

#endif
