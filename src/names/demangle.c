#include "names/demangle.h"

#include "base/memory.h"
#include "base/text.h"
#include "names/describe.h"
#include "names/iberty.h"

#include <stdlib.h>

/* Just past the "17h<hash>E" that ends a legacy Rust symbol, or NULL. */
static const char *legacy_end(const char *symbol)
{
    if (!text_starts_with(symbol, "_ZN"))
        return NULL;
    for (const char *at = strstr(symbol, "17h"); at; at = strstr(at + 1, "17h"))
        if (strspn(at + 3, "0123456789abcdef") == 16 && at[19] == 'E' && strchr(".@", at[20]))
            return at + 20;
    return NULL;
}

bool looks_mangled(const char *symbol)
{
    return symbol[0] == '_' && (symbol[1] == 'Z' || (symbol[1] == 'R' && is_upper(symbol[2])) ||
                                (symbol[1] == 'D' && is_digit(symbol[2])));
}

static size_t without_clone_suffix(const char *symbol, size_t length)
{
    const char *dot = memrchr(symbol, '.', length);
    if (!dot || dot == symbol)
        return length;
    Span last = {dot + 1, symbol + length};
    if (span_among(last, "cold localalias"))
        return (size_t)(dot - symbol);
    const char *before = memrchr(symbol, '.', (size_t)(dot - symbol));
    bool is_number =
        span_length(last) && strspn(last.start, "0123456789ABCDEF") >= span_length(last);
    if (is_number && before && before > symbol &&
        span_among(
            (Span){before + 1, dot},
            "cold isra constprop part __part llvm lto_priv localalias clone specialized __uniq"))
        return (size_t)(before - symbol);
    return length;
}

size_t names_length_without_suffixes(const char *symbol)
{
    size_t length = strlen(symbol);
    if (text_ends_with(symbol, "@plt"))
        return length;
    if (looks_mangled(symbol)) {
        const char *end = legacy_end(symbol);
        return end ? (size_t)(end - symbol) : strcspn(symbol, ".@");
    }
    const char *word_end = span_word_end((Span){symbol, symbol + length});
    if (word_end > symbol && *word_end == '@' && (word_end[1] == '@' || is_upper(word_end[1])))
        return (size_t)(word_end - symbol);
    for (size_t shorter; (shorter = without_clone_suffix(symbol, length)) < length;)
        length = shorter;
    return length;
}

/* Clones are spelled as c++filt does. What LLVM adds to make a symbol unique is only a hash. */
static void append_suffixes(Buffer *out, const char *suffixes)
{
    while (*suffixes == '.') {
        const char *end = suffixes + 1 + strcspn(suffixes + 1, ".@");
        while (*end == '.' && is_digit(end[1]))
            end += 1 + strcspn(end + 1, ".@");
        Span suffix = {suffixes, end};
        if (!span_among(suffix, ".llvm.* .__uniq.* .Frame"))
            buffer_format(out, " [clone %.*s]", (int)span_length(suffix), suffix.start);
        suffixes = end;
    }
    if (text_ends_with(suffixes, "@plt"))
        buffer_add(out, "@plt");
}

static bool is_hex_digit(char byte)
{
    return is_digit(byte) || (byte >= 'a' && byte <= 'f');
}

/* "camlStdlib__List__map_123". OCaml 5 puts "." or "$" before the function's own name; with the
 * latter, an operator's "$2b" becomes "$$2b". */
static bool demangle_ocaml(Buffer *out, const char *symbol)
{
    Span rest = span_of(symbol);
    if (!span_take(&rest, "caml") || !is_upper(*rest.start) ||
        (!strstr(symbol, "__") && !strpbrk(symbol, ".$")))
        return false;
    for (bool is_qualified = false, is_dollar = false; rest.start < rest.end;) {
        const char *escape = is_dollar ? "$$" : "$";
        const char *code = span_starts(rest, escape) ? rest.start + strlen(escape) : NULL;
        if (is_qualified && code && is_hex_digit(code[0]) && is_hex_digit(code[1])) {
            char byte = (char)strtoul((char[]){code[0], code[1], 0}, NULL, 16);
            buffer_add_char(out, byte > ' ' ? byte : '?');
            rest.start = code + 2;
        } else if (!is_dollar && *rest.start == '$') {
            is_qualified = is_dollar = span_take(&rest, "$");
            buffer_add_char(out, '.');
        } else if (span_take(&rest, "__") || span_take(&rest, ".")) {
            /* The modules of a library are joined by "__" in every version. */
            is_qualified = rest.start[-1] == '.' || !is_upper(*rest.start);
            buffer_add_char(out, '.');
        } else {
            buffer_add_char(out, *rest.start++);
        }
    }
    return true;
}

/* g++ gives a coroutine's body one parameter, of a type that is called after the coroutine's own
 * symbol and ".Frame". Returns that symbol, at the end of one that was cut at its dot, or NULL. */
static const char *coroutine_within(const char *bare)
{
    const char *end = bare + strlen(bare);
    for (const char *at = strstr(bare, "PZ"); at && at < end; at++) {
        char *name;
        if (is_digit(*at) && !is_digit(at[-1]) &&
            strtoul(at, &name, 10) - strlen(".Frame") == (size_t)(end - name) && *name)
            return name;
    }
    return NULL;
}

static CppResult demangle_cpp(Buffer *out, char *bare, bool with_return_type)
{
    /* C++23 marks a method whose object is its first parameter. */
    if (text_starts_with(bare, "_ZNH"))
        memmove(bare + 3, bare + 4, strlen(bare + 3));
    size_t before = out->length;
    CppResult result = iberty_demangle_cpp(out, bare, with_return_type);
    const char *coroutine = result == CPP_WHOLE ? NULL : coroutine_within(bare);
    if (!coroutine)
        return result;
    buffer_truncate(out, before);
    if (text_starts_with(coroutine, "_Z"))
        return iberty_demangle_cpp(out, coroutine, with_return_type);
    buffer_add(out, coroutine);
    return CPP_WHOLE;
}

Mangling demangle(Buffer *out, const char *symbol, bool with_return_type)
{
    if (!looks_mangled(symbol))
        return demangle_ocaml(out, symbol) ? MANGLING_OCAML : MANGLING_NONE;
    if (strnlen(symbol, NAMES_MAX_SYMBOL + 1) > NAMES_MAX_SYMBOL)
        return MANGLING_NONE;
    const char *legacy = legacy_end(symbol);
    size_t length = legacy ? (size_t)(legacy - symbol) : strcspn(symbol, ".@");
    AUTO_FREE char *bare = string_copy_n(symbol, length);
    Mangling mangling = MANGLING_NONE;
    if ((legacy || symbol[1] == 'R') && iberty_demangle_rust(out, bare)) {
        mangling = legacy ? MANGLING_RUST_LEGACY : MANGLING_RUST_V0;
    } else if (symbol[1] == 'Z') {
        CppResult result = demangle_cpp(out, bare, with_return_type);
        if (result != CPP_FAILED)
            mangling = result == CPP_WHOLE ? MANGLING_CPP : MANGLING_CPP_OUTLINE;
    } else if (symbol[1] == 'D' && iberty_demangle_d(out, bare)) {
        mangling = MANGLING_D;
    }
    if (mangling != MANGLING_NONE)
        append_suffixes(out, symbol + length);
    return mangling;
}

bool names_demangle(Buffer *out, const char *symbol)
{
    return demangle(out, symbol, true) != MANGLING_NONE;
}
