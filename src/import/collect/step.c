#include "import/collect/step.h"

#include "import/unwind/call_index.h"
#include "import/unwind/expression.h"
#include "import/unwind/signal.h"
#include "symbols/jit.h"

#include <string.h>

/* Go's rules, where it has any, say nothing of what these do to the stack. */
static const struct {
    const char *name;
    StepMethod method;
} go_runtime[] = {
    {"goexit", STEP_NONE},
    {"mstart", STEP_NONE},
    {"rt0_go", STEP_NONE},
    {"clone", STEP_NONE},
    {"mcall", STEP_NONE}, /* the scheduler, which works for no goroutine */
    {"systemstack", STEP_TO_OTHER_STACK},
    {"morestack", STEP_TO_OTHER_STACK},
    {"asmcgocall", STEP_TO_OTHER_STACK},
    {"cgocallback", STEP_TO_OTHER_STACK},
    {"nanotime1", STEP_TO_OTHER_STACK},
    {"walltime", STEP_TO_OTHER_STACK},
    {"asyncPreempt", STEP_OUT_OF_INJECTED_CALL},
};

static StepMethod go_runtime_method(const Symbol *function)
{
    static const char package[] = "runtime.";
    if (!function || !text_starts_with(function->name, package))
        return STEP_UNDECIDED;
    const char *name = function->name + strlen(package);
    for (size_t at = 0; at < COUNT_OF(go_runtime); at++) {
        size_t length = strlen(go_runtime[at].name);
        if (strncmp(name, go_runtime[at].name, length) == 0 &&
            (!name[length] || strcmp(name + length, ".abi0") == 0))
            return go_runtime[at].method;
    }
    return STEP_UNDECIDED;
}

Arrival step_arrival(const MappedModule *module, Binary *binary, uint64_t address)
{
    if (!architecture_info(binary_architecture(binary)) || !binary_has_code(binary))
        return ARRIVAL_UNKNOWN;
    Scanned call;
    if (call_ends_at(binary, address, &call))
        return ARRIVAL_BY_CALL;
    const Symbol *function = binary_function_at(binary, address);
    if (go_runtime_method(function) == STEP_NONE)
        return ARRIVAL_UNKNOWN;
    uint64_t start = function ? function->start : 0, end;
    bool has_rules = cfi_function_range(binary, address, &start, &end);
    bool is_fibers = function ? strstr(function->name, "context") != NULL
                              : text_starts_with(path_base_name(module->request.path), "libc.so");
    if (is_fibers && (start == address || (function && !frame_reader_returns(binary, address))))
        return ARRIVAL_OF_FIBER;
    return start == address || (!has_rules && !frame_reader_returns(binary, address))
               ? ARRIVAL_PLANTED
               : ARRIVAL_IMPOSSIBLE;
}

static bool is_entry_code(Binary *binary, const Symbol *function, uint64_t address)
{
    /* That of musl and of the dynamic loader has no CFI, and not always a symbol. */
    enum {
        ENTRY_CODE_SIZE = 96
    };
    uint64_t entry = binary_entry(binary);
    return entry && address - entry < ENTRY_CODE_SIZE && (!function || function->start <= entry);
}

/* Both threads run the instructions after this system call, so no rule can cover them. Where the
 * function has no name, the new thread's branch gives it away. */
static bool is_in_clone(Binary *binary, const Symbol *function, uint64_t address)
{
    enum {
        UP_TO_THE_BRANCH = 4
    };
    if (function) {
        const char *name = function->name + strspn(function->name, "_");
        return strcmp(name, "clone") == 0 || strcmp(name, "clone3") == 0;
    }
    const ArchitectureInfo *info = architecture_info(binary_architecture(binary));
    for (int count = 0; info && count < UP_TO_THE_BRANCH; count++) {
        Blob code = binary_bytes(binary, address);
        Scanned found = code.size ? info->scan(code.bytes, code.size, address) : (Scanned){0};
        const CfiRow *row = found.flow == FLOW_BRANCH ? cfi_row(binary, found.target) : NULL;
        if (row && row->return_address.kind == CFI_UNDEFINED)
            return true;
        address += found.length;
    }
    return false;
}

static const CfiRow *read_row(Sites *sites, Binary *binary, Site *site)
{
    pthread_mutex_lock(&sites->reader_lock);
    bool is_return = site->kind == LOCATION_RETURN;
    if (!site->was_read)
        site->read_row = site->module->request.kind == MODULE_JIT
                             ? jit_row(binary, site->address - is_return, site->version)
                             : frame_reader_row(&sites->reader, binary, site->address, is_return);
    site->was_read = true;
    pthread_mutex_unlock(&sites->reader_lock);
    return site->read_row;
}

static StepMethod method_without_eh_frame(Sites *sites, Binary *binary, KnownAddress *known)
{
    Site *site = known->site;
    bool is_return = site->kind == LOCATION_RETURN;
    const Symbol *function = binary_function_at(binary, site->address - is_return);
    StepMethod of_go = go_runtime_method(function);
    if (of_go == STEP_NONE ||
        (!known->row && is_entry_code(binary, function, site->address - is_return)))
        return STEP_NONE;
    /* Go keeps frame pointers that its rules never mention, and that they therefore lose. */
    known->keeps_frame =
        function && strchr(function->name, '.') && binary_function_named(binary, "runtime.main");
    if (of_go == STEP_TO_OTHER_STACK)
        return of_go;
    if (known->keeps_frame && is_return && !of_go && cfi_architecture(binary)->call_pushes)
        return STEP_BY_FRAME_POINTER;
    if (known->row && !known->keeps_frame)
        return STEP_BY_ROW;
    if (!is_return && function && (function->is_stub || function->start == site->address) && !of_go)
        return STEP_FRAMELESS;
    const CfiRow *row = read_row(sites, binary, site);
    known->row = row ? row : known->row;
    if (!known->row)
        return STEP_BY_FRAME_POINTER;
    if (!is_return && is_in_clone(binary, function, site->address))
        return STEP_OUT_OF_CLONE;
    return of_go ? of_go : STEP_BY_READ_ROW;
}

void step_decide(Sites *sites, KnownAddress *known)
{
    const Site *site = known->site;
    Binary *binary = modules_binary(sites->modules, site->module);
    StepMethod method = STEP_BY_FRAME_POINTER;
    if (site->is_trampoline) {
        method = STEP_OUT_OF_SIGNAL;
    } else if (binary && site->module->request.kind == MODULE_JIT) {
        known->row = read_row(sites, binary, known->site);
        method = known->row ? STEP_BY_READ_ROW : method;
    } else if (binary) {
        known->row = cfi_row(binary, site->address - (site->kind == LOCATION_RETURN));
        if (known->row && known->row->is_in_eh_frame)
            method = STEP_BY_ROW;
        else if (cfi_architecture(binary))
            method = method_without_eh_frame(sites, binary, known);
    }
    if (known->row && known->row->return_address.kind == CFI_UNDEFINED)
        method = STEP_NONE;
    known->method = (uint8_t)method;
    const ArchitectureInfo *info = binary && known->row ? cfi_architecture(binary) : NULL;
    known->keeps_frame =
        method != STEP_NONE && (known->keeps_frame || method == STEP_BY_FRAME_POINTER ||
                                (info && unwind_row_keeps_frame(info, known->row)));
}

void step_recover_frame_pointer(Sites *sites, Unwinder *unwinder, const KnownAddress *known)
{
    const ArchitectureInfo *info = unwinder->architecture;
    Site *site = known->site;
    Binary *binary = modules_binary(sites->modules, site->module);
    uint64_t top, size;
    if (!known->keeps_frame || !binary || !unwind_register(unwinder, info->stack_pointer, &top))
        return;
    pthread_mutex_lock(&sites->reader_lock);
    if (!site->frame_size)
        site->frame_size = frame_reader_frame_size(&sites->reader, binary, site->address, &size) &&
                                   size < INT32_MAX
                               ? (int32_t)size + 1
                               : -1;
    int32_t found = site->frame_size;
    pthread_mutex_unlock(&sites->reader_lock);
    if (found > 0) {
        unwinder->registers.values[info->frame_pointer] = top + (uint64_t)found - 1;
        unwinder->registers.known |= 1ULL << info->frame_pointer;
    }
}

UnwindStep step_take(Unwinder *unwinder, const KnownAddress *known)
{
    UnwindStep step;
    uint64_t result;
    switch (known->method) {
    case STEP_BY_ROW:
    case STEP_BY_READ_ROW:
        return unwind_by_row(unwinder, known->row);
    case STEP_BY_FRAME_POINTER:
        return unwind_by_frame_pointer(unwinder);
    case STEP_FRAMELESS:
        return unwind_frameless(unwinder);
    case STEP_OUT_OF_SIGNAL:
        return unwind_signal_frame(unwinder);
    case STEP_OUT_OF_INJECTED_CALL:
        step = unwind_by_row(unwinder, known->row);
        unwinder->interrupted |= step == UNWIND_STEPPED;
        return step;
    case STEP_OUT_OF_CLONE:
        return unwind_register(unwinder, unwinder->architecture->result_register, &result) &&
                       !result
                   ? UNWIND_OUTERMOST
                   : unwind_by_row(unwinder, known->row);
    case STEP_TO_OTHER_STACK:
        return UNWIND_BROKEN;
    default:
        return UNWIND_OUTERMOST;
    }
}
