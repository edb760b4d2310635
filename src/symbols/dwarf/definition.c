#include "symbols/dwarf/definition.h"

#include "base/bounds.h"
#include "symbols/dwarf/die.h"
#include "symbols/elf/symbol_table.h"

#include <dwarf.h>

enum {
    MAX_REFERENCES = 16,
    MAX_SCOPES = 64
};

typedef struct {
    const char *name, *linkage_name;
    Dwarf_Attribute file; /* its code is 0 if there is none */
    Dwarf_Word line, column;
    Dwarf_Die origin;      /* the last DIE along abstract origins */
    Dwarf_Die declaration; /* the last of all, which is in the function's scope */
    bool is_external;
    Dwarf_Attribute reference;
} Facts;

static int gather_attribute(Dwarf_Attribute *attribute, void *context)
{
    Facts *facts = context;
    unsigned code = dwarf_whatattr(attribute);
    if (code == DW_AT_name && !facts->name)
        facts->name = dwarf_formstring(attribute);
    else if ((code == DW_AT_linkage_name || code == DW_AT_MIPS_linkage_name) &&
             !facts->linkage_name)
        facts->linkage_name = dwarf_formstring(attribute);
    else if (code == DW_AT_decl_file && !facts->file.code)
        facts->file = *attribute;
    else if (code == DW_AT_decl_line && !facts->line)
        dwarf_formudata(attribute, &facts->line);
    else if (code == DW_AT_decl_column && !facts->column)
        dwarf_formudata(attribute, &facts->column);
    else if (code == DW_AT_external)
        dwarf_formflag(attribute, &facts->is_external);
    else if (code == DW_AT_abstract_origin || code == DW_AT_specification ||
             code == DW_AT_signature)
        facts->reference = *attribute;
    return DWARF_CB_OK;
}

static Facts gather_facts(const Dwarf_Die *die)
{
    Facts facts = {.origin = *die, .declaration = *die};
    for (int step = 0; step < MAX_REFERENCES; step++) {
        facts.reference.code = 0;
        dwarf_getattrs(&facts.declaration, gather_attribute, &facts, 0);
        Dwarf_Die next;
        if (!facts.reference.code || !die_referred_to(&facts.reference, &next))
            break;
        facts.declaration = next;
        if (facts.reference.code == DW_AT_abstract_origin)
            facts.origin = next;
    }
    return facts;
}

static bool is_c(int language)
{
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11;
}

/* Not positive for a unit that dwz made. */
static int language_of(Dwarf_Die *die)
{
    Dwarf_Die unit;
    return dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
}

static bool is_class(Dwarf_Die *die)
{
    int tag = dwarf_tag(die);
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
}

/* How many unnamed classes of a function, or of a block in it, come before this one in the source.
 */
static unsigned classes_before(Dwarf_Die *scope, const Facts *class, unsigned depth)
{
    unsigned count = 0;
    Dwarf_Die die;
    for (int end = dwarf_child(scope, &die); !end; end = dwarf_siblingof(&die, &die)) {
        if (dwarf_tag(&die) == DW_TAG_lexical_block && depth < MAX_SCOPES)
            count += classes_before(&die, class, depth + 1);
        if (!is_class(&die) || dwarf_hasattr(&die, DW_AT_name))
            continue;
        Facts other = gather_facts(&die);
        if (other.line != class->line)
            count += other.line < class->line;
        else if (other.column != class->column)
            count += other.column < class->column;
        else
            count += other.declaration.addr < class->declaration.addr;
    }
    return count;
}

static void add_scope_name(Buffer *text, Facts *scope, Dwarf_Die *outer)
{
    if (scope->name)
        buffer_add(text, scope->name);
    else if (dwarf_tag(&scope->origin) == DW_TAG_namespace)
        buffer_add(text, "(anonymous namespace)");
    else if (outer && dwarf_tag(outer) == DW_TAG_subprogram)
        buffer_format(text, "{unnamed type#%u}", classes_before(outer, scope, 0) + 1);
    else
        buffer_add(text, "{unnamed type}");
    buffer_add(text, "::");
}

/* The qualified name. gcc gives a lambda's place to its class only, so that is taken too. */
static const char *qualify(DwarfReader *reader, Facts *facts)
{
    Dwarf_Die scopes[MAX_SCOPES], inner = facts->declaration;
    Facts outer[MAX_SCOPES];
    size_t count = 0;
    for (; count < MAX_SCOPES && dwarf_reader_scope(reader, &inner, &scopes[count]); count++) {
        outer[count] = gather_facts(&scopes[count]);
        inner = outer[count].declaration;
    }
    if (!facts->line && count && !outer[0].name && is_class(&scopes[0])) {
        facts->file = outer[0].file;
        facts->line = outer[0].line;
    }
    AUTO_BUFFER Buffer text = {0};
    for (size_t at = count; at && text.length < LIMIT_NAME_LENGTH; at--)
        add_scope_name(&text, &outer[at - 1], at < count ? &scopes[at] : NULL);
    buffer_add(&text, facts->name);
    return arena_string(&reader->storage, buffer_text(&text));
}

static bool needs_qualifying(const Facts *facts, int language)
{
    if (!facts->name || is_c(language) || language == DW_LANG_Go)
        return false;
    /* A Rust function that is exported under its plain name is known by that. */
    if (language == DW_LANG_Rust)
        return facts->linkage_name || !facts->is_external;
    return !facts->linkage_name || !facts->line;
}

static Definition read_definition(DwarfReader *reader, Dwarf_Die *function)
{
    Facts facts = gather_facts(function);
    int language = language_of(&facts.declaration);
    Definition definition = {
        .is_mangled = facts.linkage_name && symbol_name_is_mangled(facts.linkage_name),
        .identity = dwarf_reader_identity(reader, &facts.origin),
        .reader = reader,
        .unit = function->cu,
        .entry = function->addr,
    };
    bool is_needless = reader->wants_raw_names && facts.linkage_name && facts.line;
    if (!is_needless && needs_qualifying(&facts, language))
        definition.qualified = qualify(reader, &facts);

    /* In C a linkage name is an assembler label, such as glibc's __GI_memcpy. */
    if (facts.linkage_name && (definition.is_mangled || !facts.name || !is_c(language)))
        definition.raw = facts.linkage_name;
    else
        definition.raw = definition.qualified ? definition.qualified : facts.name;
    if (!definition.raw)
        definition.raw = "";
    definition.file = facts.file.code ? dwarf_reader_file(reader, &facts.file) : NULL;
    definition.line = definition.file ? (uint32_t)facts.line : 0;
    return definition;
}

const Definition *dwarf_reader_definition(DwarfReader *reader, Dwarf_Die *function)
{
    Dwarf_Die die = *function, origin;
    Dwarf_Attribute attribute;
    if (dwarf_tag(&die) == DW_TAG_inlined_subroutine &&
        die_referred_to(dwarf_attr(&die, DW_AT_abstract_origin, &attribute), &origin))
        die = origin;
    uint32_t fresh = (uint32_t)reader->definitions.count + 1;
    uint64_t key = (uint64_t)(uintptr_t)die.addr << 1;
    uint32_t number = map_get(&reader->definition_numbers, key);
    if (!number)
        number = map_get_or_put(&reader->definition_numbers, key | reader->wants_raw_names, fresh);
    if (number == fresh) {
        Definition definition = read_definition(reader, &die);
        vec_push(&reader->definitions,
                 arena_copy(&reader->storage, &definition, sizeof definition));
    }
    return reader->definitions.items[number - 1];
}

const char *definition_qualified(const Definition *definition)
{
    Dwarf_Die die;
    if (definition->qualified ||
        !dwarf_die_addr_die(dwarf_cu_getdwarf(definition->unit), definition->entry, &die))
        return definition->qualified;
    Facts facts = gather_facts(&die);
    return facts.name ? qualify(definition->reader, &facts) : NULL;
}
