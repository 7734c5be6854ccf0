/* Each vendor's device files, driver, run-time compiler and libraries. */
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/paths.h"
#include "base/util.h"
#include "client/ppctl/doctor/doctor.h"
#include "devices/gpu/blas.h"
#include "devices/gpu/opencl/extension.h"
#include "devices/gpu/plugin.h"
#include "devices/list.h"

#define MEND_TOOLKIT_LIBRARIES "for pp_builtin on the GPU, install its toolkit's BLAS and solver"

struct vendor {
    const char *backend, *maker;
    const char *pci_vendor;
    const char *files[4]; /* patterns; the first is there whenever the driver is */
    const char *mend_driver, *mend_compiler, *mend_libraries;
    bool has_solver;
};

static const struct vendor cuda = {
    "cuda",
    "NVIDIA",
    "0x10de",
    {"/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia[0-9]*"},
    "install a driver with which `nvidia-smi` works, and check $CUDA_VISIBLE_DEVICES",
    "install the CUDA toolkit that ppd was built with, or put its NVRTC on $LD_LIBRARY_PATH",
    MEND_TOOLKIT_LIBRARIES,
    .has_solver = true};
static const struct vendor hip = {
    "hip",
    "AMD",
    "0x1002",
    {"/dev/kfd", "/dev/dri/renderD*"},
    "install amdgpu and ROCm so that `rocminfo` works, and check $ROCR_VISIBLE_DEVICES",
    "install hipRTC and libamd_comgr of the ROCm that ppd was built with",
    MEND_TOOLKIT_LIBRARIES,
    .has_solver = true};
/* Only Intel's cards are looked for. */
static const struct vendor opencl = {
    "opencl",
    "OpenCL",
    "0x8086",
    {"/dev/dri/renderD*"},
    "install an ICD loader and the GPU's driver, such as intel-opencl-icd, until `clinfo` lists it",
    "install the whole of the GPU's OpenCL driver, or set opencl_devices = none",
    "for pp_builtin on the GPU, install CLBlast",
    .has_solver = false};

/* The caller frees the result, even if it is empty. */
static glob_t find_files(const char *pattern)
{
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    return found;
}

static bool attribute_starts(const char *folder, const char *name, const char *start)
{
    char path[PATH_MAX];
    struct text text = {0};
    bool matches = path_format(path, "%s/%s", folder, name) == PP_OK &&
                   file_read(path, 64, &text) == PP_OK &&
                   strncmp(text.data, start, strlen(start)) == 0;
    text_free(&text);
    return matches;
}

/* PCI's classes 0x03 and 0x12 are display controllers and accelerators. */
static bool has_card(const struct vendor *vendor)
{
    glob_t cards = find_files("/sys/bus/pci/devices/*");
    bool found = false;
    for (size_t i = 0; !found && i < cards.gl_pathc; i++)
        found = attribute_starts(cards.gl_pathv[i], "vendor", vendor->pci_vendor) &&
                (attribute_starts(cards.gl_pathv[i], "class", "0x03") ||
                 attribute_starts(cards.gl_pathv[i], "class", "0x12"));
    globfree(&cards);
    return found;
}

static bool has_driver_file(const struct vendor *vendor)
{
    glob_t files = find_files(vendor->files[0]);
    bool found = files.gl_pathc > 0;
    globfree(&files);
    return found;
}

/* A batch system may close all but a job's own GPUs, so one open file of each kind is enough. */
static bool check_access(struct doctor *doctor, const struct vendor *vendor, enum grade verdict)
{
    bool usable = true;
    for (const char *const *pattern = vendor->files; usable && *pattern; pattern++) {
        glob_t files = find_files(*pattern);
        usable = files.gl_pathc == 0;
        for (size_t i = 0; i < files.gl_pathc; i++)
            usable |= access(files.gl_pathv[i], R_OK | W_OK) == 0;
        if (!usable)
            doctor_find_denied(doctor, vendor->backend, verdict, files.gl_pathv[0]);
        globfree(&files);
    }
    return usable;
}

static int count_daemons_gpus(const struct doctor *doctor, const struct vendor *vendor)
{
    const json_t *devices = json_object_get(doctor->devices, "devices");
    int count = 0;
    for (size_t i = 0; i < json_array_size(devices); i++)
        count += strncmp(text_at(json_array_get(devices, i), "name"), vendor->backend,
                         strlen(vendor->backend)) == 0;
    return count;
}

static void find_unused(struct doctor *doctor, const struct vendor *vendor)
{
    const json_t *absent = json_object_get(doctor->devices, "absent");
    for (size_t i = 0; i < json_array_size(absent); i++)
        if (strncmp(text_at(json_array_get(absent, i), "name"), vendor->backend,
                    strlen(vendor->backend)) == 0)
            doctor_find(doctor, vendor->backend, VERDICT_WARNING,
                        "unless that is meant, correct ppd's groups or environment, and restart it",
                        "ppd does not use it: %s", text_at(json_array_get(absent, i), "reason"));
}

static void check_libraries(struct doctor *doctor, const struct vendor *vendor,
                            const struct gpu_blas *blas)
{
    char reason[GPU_REASON_BYTES];
    if (blas && !(blas->load(ROUTINE_DGEMM, reason) &&
                  (!vendor->has_solver || blas->load(ROUTINE_DPOTRF, reason))))
        doctor_find(doctor, "blas", VERDICT_WARNING, vendor->mend_libraries, "%s", reason);
    else if (blas)
        doctor_find(doctor, "blas", VERDICT_OK, "", "%s's libraries are there for pp_builtin",
                    vendor->maker);
}

/* A GPU may be there only for the screen, so a missing driver is no fault. It tries the GPUs from
 * index `first` up to `end`. If there is none, `reason` says why. */
static bool check_driver(struct doctor *doctor, const struct vendor *vendor,
                         const struct gpu_driver *driver, int first, int end,
                         char reason[GPU_REASON_BYTES])
{
    struct gpu_properties properties = {0};
    struct gpu_context *context = NULL;
    for (int i = first; !context && i < end; i++)
        context = driver->open(i, &properties, reason);
    if (!context) {
        doctor_find(doctor, vendor->backend, VERDICT_WARNING, vendor->mend_driver,
                    "the node has an %s GPU that cannot be used: %s", vendor->maker, reason);
        return false;
    }
    driver->close(context);
    if (doctor_compile(doctor, properties.target) != PP_OK) {
        doctor_find(doctor, vendor->backend, VERDICT_FAULT, vendor->mend_compiler,
                    "cannot compile for %s: %s", properties.model, error_message());
        return false;
    }
    doctor_find(doctor, vendor->backend, VERDICT_OK, "",
                "%s opens (%s), and a kernel compiled for %s", properties.model, properties.driver,
                properties.target);
    find_unused(doctor, vendor);
    check_libraries(doctor, vendor, driver->blas);
    return true;
}

/* Whether its back end has a GPU, or would have. */
static bool check_vendor(struct doctor *doctor, const struct vendor *vendor)
{
    int used = count_daemons_gpus(doctor, vendor);
    bool has_driver = has_driver_file(vendor);
    if (used == 0 && !has_driver && !has_card(vendor)) {
        doctor_find(doctor, vendor->backend, VERDICT_OK, "", "the node has no %s GPU",
                    vendor->maker);
        return false;
    }
    struct gpu_plugin plugin;
    char library[PATH_MAX], reason[GPU_REASON_BYTES];
    bool built = gpu_plugin_load(vendor->backend, &plugin) == PP_OK;
    if (!built)
        string_copy(reason, sizeof reason, error_message());
    bool meant = used > 0 || (built && plugin.driver->compiler_find(library, reason));
    if (has_driver && !check_access(doctor, vendor, meant ? VERDICT_FAULT : VERDICT_WARNING))
        return used > 0;
    if (used > 0)
        doctor_find(doctor, vendor->backend, VERDICT_OK, "",
                    "ppd has %d %s GPU%s, with driver and compiler", used, vendor->maker,
                    used == 1 ? "" : "s");
    if (used > 0 && built)
        check_libraries(doctor, vendor, plugin.driver->blas);
    else if (built)
        return check_driver(doctor, vendor, plugin.driver, 0, plugin.driver->init(reason), reason);
    else if (used == 0)
        doctor_find(doctor, vendor->backend, VERDICT_WARNING,
                    "to use it, install its toolkit, and build ppd again",
                    "the node has an %s GPU, but %s", vendor->maker, reason);
    return used > 0;
}

static void check_opencl(struct doctor *doctor, const struct opencl_wish *wish)
{
    struct gpu_plugin plugin;
    char reason[GPU_REASON_BYTES];
    int indices[DEVICES_MAX];
    const bool built = gpu_plugin_load("opencl", &plugin) == PP_OK;
    string_copy(reason, sizeof reason, error_message());
    const int found = built ? plugin.driver->opencl->list(wish, indices, DEVICES_MAX, reason) : 0;
    const int used = count_daemons_gpus(doctor, &opencl);
    if (found > 0 && reason[0])
        doctor_find(doctor, "opencl", VERDICT_WARNING, "a later driver may have that",
                    "a GPU is left out: %s", reason);
    if (used > 0) {
        doctor_find(doctor, "opencl", VERDICT_OK, "", "ppd has %d OpenCL device%s", used,
                    used == 1 ? "" : "s");
        find_unused(doctor, &opencl);
        check_libraries(doctor, &opencl, built ? plugin.driver->blas : NULL);
    } else if (found > 0) {
        check_driver(doctor, &opencl, plugin.driver, indices[0], indices[0] + 1, reason);
    } else if (!has_card(&opencl)) {
        doctor_find(doctor, "opencl", VERDICT_OK, "", "%s", reason);
    } else if (check_access(doctor, &opencl, VERDICT_WARNING)) {
        doctor_find(doctor, "opencl", VERDICT_WARNING,
                    built ? opencl.mend_driver : "to use it, install those, and build ppd again",
                    "the node has an Intel GPU that cannot be used: %s", reason);
    }
}

void doctor_check_gpus(struct doctor *doctor)
{
    struct opencl_wish wish = {.leaves_nvidia = check_vendor(doctor, &cuda)};
    wish.leaves_amd = check_vendor(doctor, &hip);
    check_opencl(doctor, &wish);
}
