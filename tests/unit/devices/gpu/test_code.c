#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/paths.h"
#include "base/util.h"
#include "devices/gpu/gpu.h"
#include "devices/gpu/unit.h"
#include "tests/support/compilers.h"

#define FILE_LIMIT_BYTES (64 << 20)

static const char axpy[] = "PP_FOR void axpy(pp_index i, double a, const double *x, double *y)\n"
                           "{ y[i] += a * x[i]; }\n";

/* Loop tests take one of these. */
static const struct vendor {
    const char *target;
    const char *unknown_target;
    const char *plugin;
    const char *compiler;
    unsigned machine;
} vendors[] = {
    {"sm_90", "sm_17", "cuda.so", "libnvrtc", EM_CUDA},
    {"gfx90a", "gfx999", "hip.so", "libamd", EM_AMDGPU},
};

static struct compiler *compiler;
static struct program *program;
static char path[PATH_MAX];

static void set_up(void)
{
    struct compiler_config config = {.cache_directory = test_path("cache")};
    assert_ok(compiler_create(&config, &compiler));
}

static void tear_down(void)
{
    program_destroy(program);
    program = NULL;
    compiler_destroy(compiler);
}

static void create(const char *text, const char *options)
{
    struct program_source source = {
        .text = text, .size = strlen(text), .options = options, .directory = test_path("")};
    program_destroy(program);
    assert_ok(program_create(compiler, &source, &program));
}

static pp_status build(const char *target)
{
    return gpu_code_build(compiler, program, target, path);
}

static bool holds(const struct text *code, const char *bytes, size_t size)
{
    return memmem(code->data, code->size, bytes, size) != NULL;
}

static Elf64_Ehdr header_of(const struct text *code)
{
    Elf64_Ehdr header;
    ck_assert_uint_ge(code->size, sizeof header);
    memcpy(&header, code->data, sizeof header);
    ck_assert_mem_eq(header.e_ident, ELFMAG, SELFMAG);
    return header;
}

/* Gives the code, which has an entry for each kernel. */
static struct text must_build_for(const char *target, const char *text, const char *options)
{
    struct text code = {0};
    create(text, options);
    ck_assert_msg(build(target) == PP_OK, "%.3000s", error_message());
    assert_ok(file_read(path, FILE_LIMIT_BYTES, &code));
    for (int k = 0; k < program->kernel_count; k++) {
        char name[GPU_ENTRY_NAME_BYTES];
        gpu_entry_name(k, GPU_ENTRY_PLAIN, name);
        ck_assert(holds(&code, name, strlen(name) + 1));
    }
    return code;
}

static struct text must_build(int vendor, const char *text, const char *options)
{
    struct text code = must_build_for(vendors[vendor].target, text, options);
    ck_assert_uint_eq(header_of(&code).e_machine, vendors[vendor].machine);
    return code;
}

/* The numbers are those of LLVM's AMDGPUUsage, and the metadata is in MessagePack. */
static const struct {
    const char *target;
    unsigned mach;
    const char *wavefront;
} amd_targets[] = {{"gfx90a", 0x3f, ".wavefront_size\x40"},
                   {"gfx1030", 0x36, ".wavefront_size\x20"}};

START_TEST(amd_code_is_for_its_architecture_and_whole)
{
    struct text code = must_build_for(
        amd_targets[_i].target,
        "static const double near[] = {1, 2, INFINITY};\n"
        "const int far[] = {2, 0, 1};\n"
        "PP_SUM double f(pp_index i, const int *x) { return sin(near[far[x[i]]]); }\n",
        NULL);
    Elf64_Ehdr header = header_of(&code);
    ck_assert_uint_eq(header.e_machine, EM_AMDGPU);
    ck_assert_uint_eq(header.e_type, ET_DYN);
    ck_assert_uint_eq(header.e_flags & 0xff, amd_targets[_i].mach);
    ck_assert(holds(&code, amd_targets[_i].wavefront, strlen(amd_targets[_i].wavefront)));
    /* The linker would let a table that was left on the host pass as an undefined symbol. */
    ck_assert(holds(&code, (const char *)(const double[]){1, 2}, 2 * sizeof(double)));
    ck_assert(holds(&code, (const char *)(const int[]){2, 0, 1}, 3 * sizeof(int)));
    text_free(&code);
}
END_TEST

/* Of gfx90a's instructions, by the bits of their first word that name them. */
static int count_instructions(const struct text *code, uint32_t operation)
{
    int count = 0;
    for (size_t at = 0; at + sizeof(uint32_t) <= code->size; at += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, code->data + at, sizeof word);
        count += (word & 0xfffc0000) == operation;
    }
    return count;
}

/* An entry counts its blocks once. It signals in two places: if it is skipped, and at its end. */
START_TEST(amd_code_writes_its_cache_back_before_it_signals)
{
    const uint32_t global_atomic_inc = 0xdd2c0000, buffer_wbl2 = 0xe0a00000;
    struct text code = must_build_for("gfx90a", "PP_FOR void f(pp_index i) {}", NULL);
    int entries = count_instructions(&code, global_atomic_inc);
    ck_assert_int_gt(entries, 0);
    ck_assert_int_gt(count_instructions(&code, buffer_wbl2), entries);
    text_free(&code);
}
END_TEST

START_TEST(options_reach_only_the_users_text)
{
    test_write_file("scale.h", "#include <math.h>\nstatic T scale(T x) { return x * N; }\n");
    struct text code = must_build(
        _i,
        "#include \"scale.h\"\n"
        "#if defined GONE || FLAG != 1 || TWICE(2) != 4\n#error\n#endif\n"
        "PP_MAX T most(pp_index i, const T *x) { return scale(x[i]); }\n",
        "-DT=float -DN=2 -DN=3 -DFLAG -DGONE -UGONE '-DTWICE(x)=(2 * (x))' -ffast-math -g");
    text_free(&code);
}
END_TEST

START_TEST(contraction_can_be_switched_off)
{
    struct text fused = must_build(_i, axpy, NULL);
    struct text apart = must_build(_i, axpy, "-ffp-contract=off");
    ck_assert(fused.size != apart.size || memcmp(fused.data, apart.data, fused.size) != 0);
    text_free(&fused);
    text_free(&apart);
}
END_TEST

START_TEST(the_compiler_stays_out_of_this_process)
{
    struct text code = must_build(_i, axpy, NULL);
    struct text maps = {0};
    assert_ok(file_read("/proc/self/maps", FILE_LIMIT_BYTES, &maps));
    assert_contains(maps.data, vendors[_i].plugin);
    ck_assert_ptr_null(strstr(maps.data, vendors[_i].compiler));
    text_free(&maps);
    text_free(&code);
}
END_TEST

START_TEST(the_most_arguments_fit)
{
    struct text source = {0};
    text_printf(&source, "struct s { _Alignas(16) char c[%d]; };\nPP_SUM int many(pp_index i",
                PP_MAX_ARG_BYTES / PP_MAX_ARGS);
    for (int p = 0; p < PP_MAX_ARGS; p++)
        text_printf(&source, ", struct s s%d", p);
    text_add(&source, ") { return s0.c[i] + s63.c[0]; }\n");
    struct text code = must_build(_i, source.data, NULL);
    text_free(&code);
    text_free(&source);
}
END_TEST

START_TEST(c_that_is_not_cxx_compiles)
{
    struct text code = must_build(_i,
                                  "struct s { char c[sizeof(1 < 2)]; };\n"
                                  "PP_FOR void f(pp_index i, struct s *out)\n"
                                  "{ int class = 1; void *to = out[i].c; *(char *)to = class; }\n",
                                  NULL);
    text_free(&code);
}
END_TEST

START_TEST(an_architecture_that_the_compiler_lacks_is_unknown)
{
    create(axpy, NULL);
    assert_fails(build(vendors[_i].unknown_target), PP_ERR_ARGUMENT, "unknown target");
    assert_contains(error_message(), vendors[_i].unknown_target);
    assert_contains(error_message(), vendors[_i].target);
}
END_TEST

START_TEST(other_targets_are_unknown)
{
    static const char *const targets[] = {"",           "gpu", "sm_",          "sm_90 -G",
                                          "compute_90", "gfx", "gfx90a:xnack+"};
    create(axpy, NULL);
    for (size_t t = 0; t < COUNT_OF(targets); t++)
        assert_fails(build(targets[t]), PP_ERR_ARGUMENT, "unknown target");
}
END_TEST

static const char *reason_for_absence(const char *backend)
{
    static struct devices devices;
    gpu_open(backend, &devices);
    ck_assert(devices.count == 0 && devices.absent_count == 1 && !devices.absent[0].may_appear);
    return devices.absent[0].reason;
}

START_TEST(absence_has_a_reason)
{
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    const char *given = reason_for_absence("cuda");
    const char *reason = WITH_CUDA ? "NVIDIA driver" : "built without the CUDA toolkit";
    assert_contains(given, reason);
}
END_TEST

START_TEST(absence_of_hip_has_a_reason)
{
    setenv("HIP_VISIBLE_DEVICES", "-1", 1);
    const char *given = reason_for_absence("hip");
    if (access(TEST_BUILD_DIR "/lib/ppd/hip.so", F_OK) != 0)
        assert_contains(given, "built without HIP's headers");
    else if (access("/dev/kfd", F_OK) != 0)
        assert_contains(given, "no AMD driver");
}
END_TEST

START_TEST(code_with_constant_arguments_has_every_entry_point)
{
    create("PP_FOR void f(pp_index i, pp_index j, int n, PP_SHARED const float *w, float *y)\n"
           "{ y[i * n + j] *= w[j]; }\n",
           NULL);
    const struct variant variant = {.checks = CHECKS_NONE, .constants = 1, .values = {64}};
    const struct program varied = program_vary(program, &variant);
    ck_assert_msg(gpu_code_build(compiler, &varied, vendors[_i].target, path) == PP_OK, "%.3000s",
                  error_message());
    struct text code = {0};
    assert_ok(file_read(path, FILE_LIMIT_BYTES, &code));
    for (enum gpu_entry entry = GPU_ENTRY_PLAIN; entry <= GPU_ENTRY_STAGED; entry++) {
        char name[GPU_ENTRY_NAME_BYTES];
        gpu_entry_name(0, entry, name);
        ck_assert(holds(&code, name, strlen(name) + 1));
    }
    text_free(&code);
}
END_TEST

static void add_vendor(Suite *suite, int v)
{
    TCase *tests = test_case(suite, vendors[v].target);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, options_reach_only_the_users_text, v, v + 1);
    tcase_add_loop_test(tests, contraction_can_be_switched_off, v, v + 1);
    tcase_add_loop_test(tests, the_compiler_stays_out_of_this_process, v, v + 1);
    tcase_add_loop_test(tests, the_most_arguments_fit, v, v + 1);
    tcase_add_loop_test(tests, c_that_is_not_cxx_compiles, v, v + 1);
    tcase_add_loop_test(tests, code_with_constant_arguments_has_every_entry_point, v, v + 1);
    tcase_add_loop_test(tests, an_architecture_that_the_compiler_lacks_is_unknown, v, v + 1);
    if (vendors[v].machine != EM_AMDGPU)
        return;
    tcase_add_test(tests, amd_code_writes_its_cache_back_before_it_signals);
    tcase_add_loop_test(tests, amd_code_is_for_its_architecture_and_whole, 0,
                        COUNT_OF(amd_targets));
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("GPU code");
    TCase *tests = test_case(suite, "no compiler");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, other_targets_are_unknown);
    tcase_add_test(tests, absence_has_a_reason);
    tcase_add_test(tests, absence_of_hip_has_a_reason);
    for (int v = 0; v < (int)COUNT_OF(vendors); v++)
        if (compiler_is_present(vendors[v].target))
            add_vendor(suite, v);
    return suite;
}
