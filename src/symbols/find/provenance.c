#include "symbols/find/provenance.h"

#include "base/memory.h"
#include "base/os/clock.h"

#include <inttypes.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

Host provenance_host(const BinaryRequest *request)
{
    struct utsname system;
    if (uname(&system) != 0)
        return HOST_UNKNOWN;
    if (request->architecture && request->architecture != architecture_of_host())
        return HOST_OTHER;
    if (!*request->host)
        return HOST_UNKNOWN;
    return strcmp(request->host, system.nodename) == 0 ? HOST_THIS : HOST_OTHER;
}

bool provenance_is_this_kernel(const BinaryRequest *request)
{
    struct utsname system;
    return provenance_host(request) == HOST_THIS && uname(&system) == 0 &&
           strcmp(request->kernel_release, system.release) == 0;
}

bool provenance_process_is_alive(const BinaryRequest *request)
{
    enum {
        FIELDS_FROM_NAME_TO_START_TIME = 20
    };
    AUTO_BUFFER Buffer status = {0};
    if (!read_pseudo_file(&status, "/proc/%" PRIu32 "/stat", request->pid))
        return false;
    const char *field = strrchr(buffer_text(&status), ')');
    for (int count = 0; field && count < FIELDS_FROM_NAME_TO_START_TIME; count++)
        field = strchr(field + 1, ' ');
    if (!field)
        return false;
    uint64_t started = clock_now(CLOCK_REALTIME) - clock_now(CLOCK_BOOTTIME) +
                       strtoull(field, NULL, 10) * (NANOSECONDS_A_SECOND / sysconf(_SC_CLK_TCK));
    return !request->recorded_at || started <= request->recorded_at;
}

/* File systems reuse inode numbers at once, and tell the uses apart by a generation. */
static bool generation_differs(const char *path, uint64_t recorded)
{
    int descriptor = recorded ? file_open_regular(path, NULL) : -1;
    if (descriptor < 0)
        return false;
    long generation = 0;
    bool is_known = ioctl(descriptor, (unsigned)FS_IOC_GETVERSION, &generation) == 0 && generation;
    close(descriptor);
    return is_known && (uint32_t)generation != (uint32_t)recorded;
}

const char *provenance_doubt(const Dso *dso, const char *path)
{
    const BinaryRequest *request = &dso->request;
    struct stat status;
    if (stat(path, &status) != 0)
        return "cannot be read";
    if (request->recorded_at && nanoseconds_of(status.st_mtim) > request->recorded_at)
        return "has changed since the recording";

    Host host = provenance_host(request);
    /* overlayfs may put the number of a layer in an inode's high bits. */
    if (request->inode && (uint32_t)request->inode == (uint32_t)status.st_ino &&
        !generation_differs(path, request->inode_generation))
        return NULL;
    if (host == HOST_OTHER)
        return "is this machine's, and the recording is from another";
    if (request->inode || dso->was_deleted)
        return "is not the file that ran";
    return host == HOST_THIS ? NULL : "cannot be shown to be the file that ran";
}
