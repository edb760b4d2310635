#include "symbols/find/debuginfod.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

typedef struct Client Client;
typedef int Find(Client *client, const unsigned char *build_id, int length, char **path);

static struct {
    Client *(*begin)(void);
    void (*end)(Client *client);
    Find *find_executable, *find_debuginfo;
    int (*find_source)(Client *client, const unsigned char *build_id, int length,
                       const char *source, char **path);
    bool is_loaded;
} library;

static bool bind_function(void *handle, const char *name, void *function_pointer)
{
    void *address = dlsym(handle, name);
    memcpy(function_pointer, &address, sizeof address);
    return address;
}

static void load_library(void)
{
    void *handle = dlopen("libdebuginfod.so.1", RTLD_NOW);
    library.is_loaded =
        handle && bind_function(handle, "debuginfod_begin", &library.begin) &&
        bind_function(handle, "debuginfod_end", &library.end) &&
        bind_function(handle, "debuginfod_find_executable", &library.find_executable) &&
        bind_function(handle, "debuginfod_find_debuginfo", &library.find_debuginfo) &&
        bind_function(handle, "debuginfod_find_source", &library.find_source);
}

bool debuginfod_is_configured(void)
{
    const char *urls = getenv("DEBUGINFOD_URLS");
    return urls && *urls;
}

bool debuginfod_is_usable(void)
{
    static pthread_once_t loaded = PTHREAD_ONCE_INIT;
    return debuginfod_is_configured() && pthread_once(&loaded, load_library) == 0 &&
           library.is_loaded;
}

static Client *begin_request(const BuildId *id)
{
    return id->hex[0] && debuginfod_is_usable() ? library.begin() : NULL;
}

static bool end_request(Client *client, int descriptor)
{
    library.end(client);
    if (descriptor >= 0)
        close(descriptor);
    return descriptor >= 0;
}

char *debuginfod_fetch(const BuildId *id, bool executable)
{
    Client *client = begin_request(id);
    if (!client)
        return NULL;
    char *path = NULL;
    Find *find = executable ? library.find_executable : library.find_debuginfo;
    int descriptor = find(client, (const unsigned char *)id->hex, 0, &path);
    return end_request(client, descriptor) ? path : NULL;
}

char *debuginfod_fetch_source(const BuildId *id, const char *source)
{
    Client *client = begin_request(id);
    if (!client)
        return NULL;
    char *path = NULL;
    int descriptor = library.find_source(client, (const unsigned char *)id->hex, 0, source, &path);
    return end_request(client, descriptor) ? path : NULL;
}
