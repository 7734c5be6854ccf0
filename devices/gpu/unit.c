#include "devices/gpu/unit.h"

#include <stdio.h>

#include "base/util.h"
#include "devices/kernel/flat.h"
#include "devices/kernel/stops.h"

/* A longer body has enough loads in flight with one index at a time. */
#define MAX_BATCHED_MEMBERS 4

extern const char gpu_piece_text[];
extern const char gpu_block_text[];
extern const char gpu_stop_text[];
extern const char gpu_print_text[];
extern const char gpu_operations_text[];
extern const char gpu_atomic_text[];
extern const char gpu_math_text[];
extern const char gpu_for_text[];
extern const char gpu_reduce_text[];
extern const char gpu_scan_text[];
extern const char gpu_each_text[];
extern const char gpu_tally_text[];
extern const char gpu_entry_text[];

static bool is_scan(const struct program *program)
{
    return program_results(program) == RESULTS_PREFIXES;
}

void gpu_entry_name(int kernel, enum gpu_entry entry, char name[GPU_ENTRY_NAME_BYTES])
{
    static const char *const suffixes[GPU_ENTRIES] = {"", "_marching", "_staged", "_tallying"};
    snprintf(name, GPU_ENTRY_NAME_BYTES, GPU_ENTRY_FORMAT "%s", kernel, suffixes[entry]);
}

bool gpu_unit_has_entry(const struct program *program, int kernel, enum gpu_entry entry)
{
    const struct signature *signature = &program->kernels[kernel];
    if (!program_has_code(program, kernel, true))
        return false;
    if (entry == GPU_ENTRY_TALLYING)
        return program_tallies(program, kernel) != 0;
    if (entry != GPU_ENTRY_STAGED)
        return entry == GPU_ENTRY_PLAIN || !kernel_reduces(signature);
    for (int p = 0; p < signature->param_count; p++)
        if (signature->params[p].shared)
            return program_results(program) == RESULTS_ONE;
    return false;
}

bool gpu_unit_is_aliased(const struct variant *variant, int param)
{
    for (int p = 0; variant && p < PP_MAX_ARGS; p++)
        if (variant->aliases >> p & 1 && (p == param || variant->values[p] == (uint64_t)param))
            return true;
    return false;
}

/* Whether the entry point gives the kernel a copy in shared memory. */
static bool is_staged(const struct program *program, int kernel, int param, enum gpu_entry entry)
{
    if (entry == GPU_ENTRY_TALLYING)
        return program->kernels[kernel].tallies >> param & 1;
    return entry == GPU_ENTRY_STAGED && program->kernels[kernel].params[param].shared &&
           !gpu_unit_is_aliased(program->variant, param);
}

uint64_t gpu_unit_reaches(const struct program *program, int kernel, enum gpu_entry entry)
{
    const struct signature *signature = &program->kernels[kernel];
    uint64_t reaches = 0;
    for (int p = 0; p < signature->param_count; p++)
        if (param_is_buffer(&signature->params[p]) &&
            (is_staged(program, kernel, p, entry) || flat_uses_reach(program, kernel, p)))
            reaches |= UINT64_C(1) << p;
    return reaches;
}

static bool has_polling_loop(const struct ir *ir, int32_t function, enum checks checks)
{
    for (int32_t b = 0; function != IR_NONE && b < ir->functions[function].block_count; b++) {
        const struct ir_block *block = &ir->functions[function].blocks[b];
        if (stops_polls(block, checks))
            return true;
    }
    return false;
}

bool gpu_unit_polls(const struct program *program, int kernel)
{
    const struct signature *signature = &program->kernels[kernel];
    const enum checks checks = program_checks(program);
    const struct ir *ir = signature->ir;
    /* Any function that an opaque kernel calls may have one. */
    return ir && signature->can_stop[checks] &&
           (signature->opaque || has_polling_loop(ir, signature->function, checks) ||
            has_polling_loop(ir, signature->join, checks) ||
            has_polling_loop(ir, signature->identity, checks));
}

static bool reports(const struct program *program, int kernel)
{
    const struct signature *signature = &program->kernels[kernel];
    return signature->prints || signature->opaque || signature->can_stop[program_checks(program)];
}

static bool join_reports(const struct program *program, int kernel)
{
    const struct signature *signature = &program->kernels[kernel];
    const struct ir_function *join = &signature->ir->functions[signature->join];
    bool may_report = signature->prints;
    for (int32_t b = 0; b < join->block_count; b++)
        may_report |=
            stops_in_block(signature->ir, join, &join->blocks[b], program_checks(program));
    return may_report;
}

static void add_parameters(struct text *unit, const struct program *program, int index,
                           uint64_t reaches)
{
    const struct signature *kernel = &program->kernels[index];
    text_add(unit, "(const pp_piece pp_work");
    for (int p = 0; p < kernel->param_count; p++) {
        if (!param_is_buffer(&kernel->params[p]))
            text_printf(unit, ", const pp_value_%d_%d pp_arg_%d", index, p, p);
        else
            text_printf(unit, ", char *%s pp_arg_%d",
                        gpu_unit_is_aliased(program->variant, p) ? "" : "__restrict__", p);
        if (reaches >> p & 1)
            text_printf(unit, ", const pp_reach pp_reach_%d", p);
    }
    text_add(unit, ")\n");
}

static void add_staging(struct text *unit, const struct program *program, int index,
                        enum gpu_entry entry)
{
    static const char *const types[] = {[PP_U32] = "unsigned",
                                        [PP_U64] = "unsigned long long",
                                        [PP_F32] = "float",
                                        [PP_F64] = "double"};
    text_add(unit, "    unsigned pp_used = 0;\n");
    for (int p = 0; p < program->kernels[index].param_count; p++) {
        if (!is_staged(program, index, p, entry))
            continue;
        if (entry == GPU_ENTRY_STAGED)
            text_printf(unit, "    char *pp_copy_%d = pp_stage", p);
        else
            text_printf(unit, "    const pp_tally<%s> pp_tally_%d",
                        types[program->kernels[index].params[p].tally], p);
        text_printf(unit, "(pp_arg_%d, pp_reach_%d.pp_before, pp_reach_%d.pp_after, pp_used);\n", p,
                    p, p);
        if (entry == GPU_ENTRY_TALLYING)
            text_printf(unit, "    char *pp_copy_%d = pp_tally_%d.argument;\n", p, p);
    }
    text_add(unit, "    __syncthreads();\n");
}

/* More if each loads little, and fewer if their values would crowd the registers. */
int gpu_unit_batch(const struct signature *kernel)
{
    if (kernel->result_size > 16)
        return kernel->result_size > 64 ? 1 : 2;
    uint64_t loaded = 0;
    for (int p = 0; p < kernel->param_count; p++)
        loaded += param_is_buffer(&kernel->params[p]) ? kernel->params[p].size : 0;
    return loaded > 0 && loaded <= 8 && kernel->result_size <= 8 && kernel->dims == 1 ? 8 : 4;
}

int gpu_unit_fused_batch(const struct signature *last, int member_count)
{
    return member_count <= MAX_BATCHED_MEMBERS ? MIN(gpu_unit_batch(last), 4) : 1;
}

void gpu_unit_add_operation(struct text *unit, const struct program *program, int index)
{
    static const char *const operations[] = {
        [KERNEL_SUM] = "pp_sum", [KERNEL_MIN] = "pp_min", [KERNEL_MAX] = "pp_max"};
    const enum kernel_kind kind = program->kernels[index].kind;
    if (kernel_has_join(&program->kernels[index]))
        text_printf(unit, "pp_custom<pp_result_%d, pp_join_%d, pp_identity_%d, %d>", index, index,
                    index, join_reports(program, index));
    else
        text_printf(unit, "%s<pp_result_%d>",
                    kind == KERNEL_SUM && is_scan(program) ? "pp_prefix_sum" : operations[kind],
                    index);
}

void gpu_unit_add_runner(struct text *unit, const struct program *program, int index,
                         enum gpu_entry entry, int batch)
{
    const struct signature *kernel = &program->kernels[index];
    const char *runner = entry == GPU_ENTRY_TALLYING                   ? "tally_reduce"
                         : program_results(program) == RESULTS_OF_ROWS ? "run_each"
                                                                       : "run_reduce";
    if (!kernel_reduces(kernel) && entry == GPU_ENTRY_TALLYING) {
        text_printf(unit, "    pp_tally_for<%d, %d>", kernel->dims, batch);
    } else if (!kernel_reduces(kernel)) {
        text_printf(unit, "    pp_run_%s<%d>", entry == GPU_ENTRY_PLAIN ? "for" : "march",
                    kernel->dims);
    } else if (is_scan(program)) {
        text_add(unit, "    pp_run_scan<");
        gpu_unit_add_operation(unit, program, index);
        text_add(unit, ">");
    } else {
        text_printf(unit, "    pp_%s<%d, ", runner, kernel->dims);
        gpu_unit_add_operation(unit, program, index);
        text_printf(unit, ", %d>", batch);
    }
}

static void add_entry(struct text *unit, const struct program *program, int index,
                      enum gpu_entry entry)
{
    const struct signature *kernel = &program->kernels[index];
    const uint64_t reaches = gpu_unit_reaches(program, index, entry);
    char name[GPU_ENTRY_NAME_BYTES];
    gpu_entry_name(index, entry, name);
    const bool marches =
        !kernel_reduces(kernel) && (entry == GPU_ENTRY_MARCHING || entry == GPU_ENTRY_STAGED);
    text_printf(unit, "%s %s", marches ? "PP_MARCHING_ENTRY" : "PP_ENTRY", name);
    add_parameters(unit, program, index, reaches);
    text_printf(unit, "{\n    if (!pp_begin<%d>(pp_work))\n        return;\n",
                reports(program, index));
    if (entry == GPU_ENTRY_STAGED || entry == GPU_ENTRY_TALLYING)
        add_staging(unit, program, index, entry);
    gpu_unit_add_runner(unit, program, index, entry, gpu_unit_batch(kernel));
    text_printf(unit, "(pp_work, PP_BODY(%d, %d, (pp_i, pp_j, pp_k", index,
                gpu_unit_polls(program, index));
    for (int p = 0; p < kernel->param_count; p++)
        text_printf(unit, ", pp_%s_%d", is_staged(program, index, p, entry) ? "copy" : "arg", p);
    for (int p = 0; p < kernel->param_count; p++)
        if (reaches >> p & 1)
            text_printf(unit, ", pp_reach_%d", p);
        else if (param_is_buffer(&kernel->params[p]))
            text_add(unit, ", pp_reach()");
    text_add(unit, "))");
    for (int p = 0; p < kernel->param_count && entry == GPU_ENTRY_TALLYING; p++)
        if (is_staged(program, index, p, entry))
            text_printf(unit, ", pp_tally_%d", p);
    text_add(unit, ");\n}\n");
}

pp_status gpu_unit_write(const struct program *program, const char *primitives, struct text *unit)
{
    text_printf(unit, "#define PP_VARIANT %d\n#define PP_CONSTANTS %d\n#define PP_FAST_MATH %d\n",
                program->variant != NULL, program->variant && program->variant->constants,
                program->options.fast_math);
    gpu_unit_add_file(unit, "primitives", primitives);
    gpu_unit_add_file(unit, "piece.h", gpu_piece_text);
    gpu_unit_add_file(unit, "block.cuh", gpu_block_text);
    gpu_unit_add_file(unit, "stop.cuh", gpu_stop_text);
    gpu_unit_add_file(unit, "print.cuh", gpu_print_text);
    gpu_unit_add_file(unit, "operations.cuh", gpu_operations_text);
    gpu_unit_add_file(unit, "atomic.cuh", gpu_atomic_text);
    gpu_unit_add_file(unit, "math.cuh", gpu_math_text);
    gpu_unit_add_file(unit, "for.cuh", gpu_for_text);
    if (is_scan(program)) {
        gpu_unit_add_file(unit, "scan.cuh", gpu_scan_text);
    } else if (program_results(program) == RESULTS_OF_ROWS) {
        gpu_unit_add_file(unit, "each.cuh", gpu_each_text);
    } else {
        gpu_unit_add_file(unit, "reduce.cuh", gpu_reduce_text);
        gpu_unit_add_file(unit, "tally.cuh", gpu_tally_text);
    }
    gpu_unit_add_file(unit, "entry.cuh", gpu_entry_text);
    gpu_unit_add_file(unit, "flat.c", "");
    flat_write(program, true, unit);
    for (int k = 0; k < program->kernel_count; k++)
        for (enum gpu_entry entry = 0; entry < GPU_ENTRIES; entry++)
            if (gpu_unit_has_entry(program, k, entry))
                add_entry(unit, program, k, entry);
    return text_status(unit);
}
