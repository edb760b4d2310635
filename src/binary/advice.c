/* What to tell the user about a binary's names. */
#include "base/text.h"
#include "binary/debug_info.h"
#include "binary/internal.h"

static bool is_from_a_package(const char *path)
{
    static const char *const directories[] = {"/usr/lib", "/usr/bin/", "/usr/sbin/",
                                              "/lib",     "/bin/",     "/sbin/"};
    for (size_t at = 0; at < COUNT_OF(directories); at++)
        if (text_starts_with(path, directories[at]))
            return true;
    return false;
}

static void advise_on_missing_debug_info(const Binary *binary, Buffer *advice)
{
    bool has_names = binary->level >= SYMBOLS_NAMES;
    buffer_add(advice, has_names ? "no debug info, so no lines or inlined frames: "
                                 : "stripped, so most functions have no names: ");
    if (!is_from_a_package(binary->request.path))
        buffer_format(advice, "build with -g (Rust: debug = true in [profile.release])%s",
                      has_names ? "" : " and do not strip");
    else
        buffer_add(advice, "install its debug package (-dbgsym, -dbg or -debuginfo)");
    if (debuginfod_is_configured() && !debuginfod_is_usable())
        buffer_add(advice, ", install libdebuginfod for DEBUGINFOD_URLS to work");
    else if (!debuginfod_is_configured() && is_from_a_package(binary->request.path))
        buffer_add(advice, ", set DEBUGINFOD_URLS");
    buffer_add(advice, ", or pass its debug file through --debug-dir");
}

SymbolLevel binary_symbol_level(Binary *binary)
{
    binary_functions(binary);
    return debug_info_of(binary)->units.count ? SYMBOLS_LINES : binary->level;
}

SymbolLevel binary_describe_symbols(Binary *binary, bool has_lines, Buffer *source, Buffer *advice)
{
    binary_functions(binary);
    DebugInfo *info = debug_info_of(binary);
    pthread_mutex_lock(&info->lock);
    const char *missing_split_file = info->missing_split_file;
    pthread_mutex_unlock(&info->lock);

    if (has_lines && info->image)
        buffer_format(source, "debug info of %s", info->file->path);
    else
        buffer_add(source, buffer_text(&binary->symbol_source));

    bool is_user = binary->request.kind == MODULE_USER;
    if (binary->symbol_problem)
        buffer_add(advice, binary->symbol_problem);
    else if (info->problem.length)
        buffer_add(advice, buffer_text(&info->problem));
    else if (missing_split_file)
        buffer_format(advice,
                      "split debug info such as %s is missing, so there are no inlined frames: "
                      "put the .dwo files where they were built, or beside the binary (a .dwp "
                      "there needs elfutils 0.191)",
                      missing_split_file);
    else if (is_user && !has_lines)
        advise_on_missing_debug_info(binary, advice);
    else if (is_user && !binary->has_code)
        buffer_add(advice, "only its debug file was found, which has names but no code or unwind "
                           "rules: pass the binary itself through --binary");
    return has_lines && !missing_split_file ? SYMBOLS_LINES : binary->level;
}
