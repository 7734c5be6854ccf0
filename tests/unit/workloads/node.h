/* One session on a simulated node, whose launches take recorded times and are placed by the real
 * placer. It has a clock, a GPU's queue, transfers, page faults, cold caches and sleeping cores. */
#ifndef TESTS_UNIT_WORKLOADS_NODE_H
#define TESTS_UNIT_WORKLOADS_NODE_H

#include "workloads/replay/trace.h"

/* What outlasts a session: the machine, and the timings that ppd would store. */
struct node;

/* The costs of starting are `scale` times the usual ones. The trace has one GPU, and must outlast
 * the node. */
struct node *node_create(const struct trace *trace, double scale, uint64_t seed);
void node_destroy(struct node *node);

void node_open(struct node *node, uint64_t candidates);

/* Returns the session's time. */
double node_close(struct node *node);

/* Returns its id, which is positive. */
int node_alloc(struct node *node, double bytes, bool has_contents);

/* `buffers` ends with 0, and those that the launch writes are negated. `following`
 * launches are queued behind it; with NODE_REPLIES the client waits for its result instead. */
#define NODE_REPLIES (-1)
void node_launch(struct node *node, const char *kernel, double n, const int buffers[],
                 int following);

/* The client reads a few bytes, or overwrites the whole. */
void node_read(struct node *node, int id);
void node_write(struct node *node, int id);

/* Of the last session. Transfers are those of whole buffers. */
int node_transfers(const struct node *node);
int node_launches_on_cpu(const struct node *node);

#endif
