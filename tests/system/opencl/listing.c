/* Which of OpenCL's devices are opened. PoCL stands in for the GPUs of each vendor. */
#include <dlfcn.h>
#include <stdlib.h>

#include "base/util.h"
#include "devices/gpu/gpu.h"
#include "tests/support/command.h"
#include "tests/support/daemon.h"
#include "tests/support/opencl.h"
#include "tests/support/session.h"

#define POCL "libpocl.so.2"
#define INTEL "0x8086"
#define NVIDIA "0x10de"
#define AMD "0x1002"

static const struct {
    enum opencl_devices choice;
    const char *driver;   /* the name under which PoCL is installed */
    const char *vendor;   /* of the GPU that it seems to have, or NULL for its CPU */
    const char *native;   /* a device of another back end's, or NULL */
    const char *variable; /* that is set, or NULL */
    bool loads;
    const char *reason; /* for having no device, or NULL */
} nodes[] = {
    {OPENCL_AUTO, POCL, NULL, NULL, NULL, false, "no GPU"},
    {OPENCL_AUTO, "libother.so", NULL, NULL, NULL, true, "no GPU"},
    {OPENCL_AUTO, "libigdrcl.so", INTEL, NULL, NULL, true, NULL},
    {OPENCL_AUTO, "libigdrcl.so", INTEL, "cuda:0", NULL, true, NULL},
    {OPENCL_AUTO, "libnvidia-opencl.so.1", NVIDIA, NULL, NULL, true, NULL},
    {OPENCL_AUTO, "libnvidia-opencl.so.1", NVIDIA, "cuda:0", NULL, false, "another back end's"},
    {OPENCL_AUTO, "libother.so", NVIDIA, "cuda:0", NULL, true, "another back end's"},
    {OPENCL_AUTO, "libother.so", NVIDIA, NULL, "CUDA_VISIBLE_DEVICES", true, "no GPU"},
    {OPENCL_AUTO, "libamdocl64.so", AMD, "cuda:0", NULL, true, NULL},
    {OPENCL_AUTO, "libamdocl64.so", AMD, "hip:0", NULL, false, "another back end's"},
    {OPENCL_AUTO, "libRusticlOpenCL.so.1", AMD, "hip:0", NULL, true, "another back end's"},
    {OPENCL_AUTO, "libRusticlOpenCL.so.1", AMD, NULL, "ROCR_VISIBLE_DEVICES", true, "no GPU"},
    {OPENCL_ALL, POCL, NULL, NULL, NULL, true, NULL},
    {OPENCL_ALL, "libnvidia-opencl.so.1", NVIDIA, "cuda:0", NULL, true, NULL},
    {OPENCL_NONE, "libigdrcl.so", INTEL, NULL, NULL, false, "opencl_devices is none"},
};

/* It looks for its parts beside itself. */
static void install_pocl_as(const char *name)
{
    static const char script[] = "library=$(/sbin/ldconfig -p | grep -om1 '/.*/" POCL "$') && "
                                 "ln -sf $library $0/$1 && ln -sfn ${library%/*}/pocl $0/pocl";
    ck_assert_int_eq(RUN("sh", "-c", script, test_path(""), name).status, 0);
    test_write_file("only.icd", test_path(name));
    setenv("OCL_ICD_VENDORS", test_path(""), 1);
}

START_TEST(a_gpu_is_listed_once_and_a_cpu_only_if_asked)
{
    install_pocl_as(nodes[_i].driver);
    unsetenv("CUDA_VISIBLE_DEVICES");
    unsetenv("HIP_VISIBLE_DEVICES");
    unsetenv("ROCR_VISIBLE_DEVICES");
    if (nodes[_i].vendor)
        setenv(LAYER_VENDOR, nodes[_i].vendor, 1);
    if (nodes[_i].variable)
        setenv(nodes[_i].variable, "", 1);
    struct device native = {0};
    static struct devices devices;
    if (nodes[_i].native) {
        string_copy(native.info.name, sizeof native.info.name, nodes[_i].native);
        devices.device[devices.count++] = &native;
    }
    const int others = devices.count;
    gpu_open_opencl(nodes[_i].choice, &devices);

    ck_assert_int_eq(dlopen(POCL, RTLD_LAZY | RTLD_NOLOAD) != NULL, nodes[_i].loads);
    ck_assert_int_eq(devices.count - others, nodes[_i].reason == NULL);
    if (nodes[_i].reason) {
        ck_assert_str_eq(devices.absent[0].name, "opencl");
        assert_contains(devices.absent[0].reason, nodes[_i].reason);
    } else {
        ck_assert_str_eq(devices.device[others]->info.name, "opencl:0");
        devices.device[others]->ops->destroy(devices.device[others]);
    }
}
END_TEST

START_TEST(an_executor_does_not_load_pocl)
{
    struct daemon daemon;
    daemon_start(&daemon, NULL);
    pp_session *session = session_on(NULL);
    ck_assert_int_ne(pp_use_device(session, "opencl"), PP_OK);
    char maps[64];
    snprintf(maps, sizeof maps, "/proc/%d/maps", (int)daemon_executor(false));
    const char *loaded = RUN("cat", maps).out;
    assert_contains(loaded, "/opencl.so");
    ck_assert(!strstr(loaded, "libpocl"));
    assert_contains(RUN("ppctl", "devices").out, "no GPU: OpenCL found none");
    must(pp_close(session));
    daemon_stop(&daemon);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("OpenCL's devices");
    if (!opencl_use_pocl("listing OpenCL's devices"))
        return suite;
    TCase *tests = test_case(suite, "listing");
    tcase_add_loop_test(tests, a_gpu_is_listed_once_and_a_cpu_only_if_asked, 0, COUNT_OF(nodes));
    tcase_add_test(tests, an_executor_does_not_load_pocl);
    return suite;
}
