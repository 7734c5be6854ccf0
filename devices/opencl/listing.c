/* Which devices there are, what they can do, and which of them are wanted. */
#include <assert.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "devices/gpu/kernels/piece.h"
#include "devices/kernel/lacks.h"
#include "devices/opencl/internal.h"

#define MAX_PLATFORMS 32
#define TEXT_BYTES 16384
#define VENDOR_NVIDIA 0x10de
#define VENDOR_AMD 0x1002
#define DEVICE_UUID 0x106a /* of cl_khr_device_uuid */

#define NO_GPU "no GPU: OpenCL found none, or only ones that are another back end's"

cl_ulong opencl_number(const struct opencl_api *api, cl_device_id device, cl_device_info name)
{
    cl_ulong number = 0;
    return api->clGetDeviceInfo(device, name, sizeof number, &number, NULL) == CL_SUCCESS ? number
                                                                                          : 0;
}

static const char *text_of(const struct opencl_api *api, cl_device_id device, cl_device_info name,
                           char text[TEXT_BYTES])
{
    return api->clGetDeviceInfo(device, name, TEXT_BYTES, text, NULL) == CL_SUCCESS ? text : "";
}

int opencl_all_devices(const struct opencl_api *api, cl_device_id devices[OPENCL_MAX_DEVICES])
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0, count = 0;
    if (api->clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return 0;
    for (cl_uint p = 0; p < platform_count && p < MAX_PLATFORMS; p++) {
        cl_uint room = OPENCL_MAX_DEVICES - count, found = 0;
        if (api->clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, room, devices + count, &found) ==
            CL_SUCCESS)
            count += found < room ? found : room;
    }
    return (int)count;
}

static unsigned lacks_of(const struct opencl_api *api, cl_device_id device)
{
    char text[TEXT_BYTES];
    const char *extensions = text_of(api, device, CL_DEVICE_EXTENSIONS, text);
    const bool divides = opencl_number(api, device, CL_DEVICE_SINGLE_FP_CONFIG) &
                         CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    return LACKS_FULL_C | (strstr(extensions, "cl_khr_fp64") ? 0 : LACKS_DOUBLES) |
           (strstr(extensions, "cl_khr_int64_base_atomics") ? 0 : LACKS_WIDE_ATOMICS) |
           (divides ? 0 : LACKS_EXACT_DIVISION);
}

/* FNV-1a. */
static uint32_t mix(uint32_t hash, const char *text)
{
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 16777619U;
    return hash;
}

void opencl_describe(const struct opencl_api *api, cl_device_id device,
                     struct gpu_properties *properties)
{
    char buffer[TEXT_BYTES];
    const char *text = text_of(api, device, CL_DEVICE_NAME, buffer);
    snprintf(properties->model, sizeof properties->model, "%.95s", text);
    uint32_t hash = mix(2166136261U, text);
    text = text_of(api, device, CL_DRIVER_VERSION, buffer);
    snprintf(properties->driver, sizeof properties->driver, "OpenCL %.24s", text);
    hash = mix(hash, text);
    hash = mix(hash, text_of(api, device, CL_DEVICE_VERSION, buffer));
    properties->lacks = lacks_of(api, device);
    snprintf(properties->target, sizeof properties->target, OPENCL_TARGET_FORMAT, properties->lacks,
             hash);
    if (strstr(text_of(api, device, CL_DEVICE_EXTENSIONS, buffer), "cl_khr_device_uuid"))
        api->clGetDeviceInfo(device, DEVICE_UUID, sizeof properties->uuid, properties->uuid, NULL);
    properties->units = (int)opencl_number(api, device, CL_DEVICE_MAX_COMPUTE_UNITS);
    properties->memory_bytes = opencl_number(api, device, CL_DEVICE_GLOBAL_MEM_SIZE);
}

int opencl_connect(struct gpu_context *context)
{
    const struct opencl_api *api = &context->api;
    const cl_context_properties platform[] = {
        CL_CONTEXT_PLATFORM,
        (cl_context_properties)opencl_number(api, context->device, CL_DEVICE_PLATFORM), 0};
    cl_int error = CL_SUCCESS;
    context->context = api->clCreateContext(platform, 1, &context->device, NULL, NULL, &error);
    return opencl_code(error);
}

/* What it is without, or NULL. */
static const char *want_of(const struct opencl_api *api, cl_device_id device)
{
    char text[TEXT_BYTES];
    if (strcmp(text_of(api, device, CL_DEVICE_OPENCL_C_VERSION, text), "OpenCL C 1.2") < 0 ||
        strcmp(text_of(api, device, CL_DEVICE_PROFILE, text), "FULL_PROFILE") != 0)
        return "the full profile of OpenCL 1.2";
    if (!opencl_number(api, device, CL_DEVICE_AVAILABLE) ||
        !opencl_number(api, device, CL_DEVICE_COMPILER_AVAILABLE))
        return "a working driver and compiler";
    if (!opencl_number(api, device, CL_DEVICE_ENDIAN_LITTLE) ||
        opencl_number(api, device, CL_DEVICE_ADDRESS_BITS) != 64)
        return "64-bit little-endian addresses";
    static_assert(PP_BLOCK_THREADS == 256, "the text says so");
    return opencl_number(api, device, CL_DEVICE_MAX_WORK_GROUP_SIZE) < PP_BLOCK_THREADS
               ? "work-groups of 256"
               : NULL;
}

/* Two platforms may drive the same GPUs, and need not say so. So a vendor's come from one. */
static bool is_wanted(const struct opencl_api *api, const struct opencl_wish *wish,
                      cl_device_id device, const cl_device_id *devices, const int *taken, int count)
{
    const cl_ulong vendor = opencl_number(api, device, CL_DEVICE_VENDOR_ID);
    for (int t = 0; t < count; t++)
        if (opencl_number(api, devices[taken[t]], CL_DEVICE_VENDOR_ID) == vendor &&
            opencl_number(api, devices[taken[t]], CL_DEVICE_PLATFORM) !=
                opencl_number(api, device, CL_DEVICE_PLATFORM))
            return false;
    return (opencl_number(api, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) &&
           !(wish->leaves_nvidia && vendor == VENDOR_NVIDIA) &&
           !(wish->leaves_amd && vendor == VENDOR_AMD);
}

/* An ICD file names a driver's library. */
static bool may_drive_a_wanted_gpu(const char *icd_file, const struct opencl_wish *wish)
{
    char library[PATH_MAX] = "";
    FILE *file = fopen(icd_file, "re");
    const bool is_read = file && fgets(library, sizeof library, file);
    if (file)
        fclose(file);
    const char *name = strrchr(library, '/') ? strrchr(library, '/') : library;
    return is_read && !strstr(name, "libpocl") && !strstr(name, "libintelocl") &&
           !(wish->leaves_nvidia && strstr(name, "libnvidia-opencl")) &&
           !(wish->leaves_amd && strstr(name, "libamdocl"));
}

/* The loader would start every driver, and one for CPUs brings threads and all of LLVM. */
static bool is_worth_loading(const struct opencl_wish *wish, char reason[GPU_REASON_BYTES])
{
    const char *folder = getenv("OCL_ICD_VENDORS");
    folder = folder ? folder : getenv("OPENCL_VENDOR_PATH");
    struct stat status;
    if (getenv("OCL_ICD_FILENAMES") ||
        (folder && (stat(folder, &status) != 0 || !S_ISDIR(status.st_mode))))
        return true;
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/*.icd", folder ? folder : "/etc/OpenCL/vendors");
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0) {
        snprintf(reason, GPU_REASON_BYTES, "no OpenCL driver: there is no %.400s", pattern);
        return wish->all;
    }
    bool is_worth = wish->all;
    for (size_t f = 0; f < found.gl_pathc; f++)
        is_worth |= may_drive_a_wanted_gpu(found.gl_pathv[f], wish);
    globfree(&found);
    return is_worth;
}

static int choose(const struct opencl_api *api, const struct opencl_wish *wish, int *indices,
                  int room, char reason[GPU_REASON_BYTES])
{
    cl_device_id devices[OPENCL_MAX_DEVICES];
    const int present = opencl_all_devices(api, devices);
    snprintf(reason, GPU_REASON_BYTES, "%s",
             present > 0 ? NO_GPU : "no device: OpenCL's drivers find none");
    int count = 0;
    bool has_left_out = false;
    for (int index = 0; index < present && count < room; index++) {
        char name[TEXT_BYTES];
        if (!wish->all && !is_wanted(api, wish, devices[index], devices, indices, count))
            continue;
        const char *want = want_of(api, devices[index]);
        has_left_out |= want != NULL;
        if (want)
            snprintf(reason, GPU_REASON_BYTES, "%.95s lacks %s",
                     text_of(api, devices[index], CL_DEVICE_NAME, name), want);
        else
            indices[count++] = index;
    }
    if (count > 0 && !has_left_out)
        reason[0] = '\0';
    return count;
}

int opencl_list(const struct opencl_wish *wish, int *indices, int room,
                char reason[GPU_REASON_BYTES])
{
    char loader[PATH_MAX];
    struct opencl_api api;
    snprintf(reason, GPU_REASON_BYTES, NO_GPU);
    return opencl_find_loader(loader, reason) && is_worth_loading(wish, reason) &&
                   opencl_api_load(&api, reason)
               ? choose(&api, wish, indices, room, reason)
               : 0;
}
