/* Demangles the symbols of C++, Rust and gfortran. */
#include "analyzer/symbols/names.h"

#include "analyzer/symbols/signature.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

enum {
    /* The demangler's stack grows with the symbol, by up to some 200 bytes for each of its own. */
    MANGLED_MAX_BYTES = 16 * 1024,
    /* Back-references let a short symbol stand for terabytes. */
    DEMANGLED_MAX_BYTES = 1024 * 1024,
};

const char *names_text(struct catalog *catalog, const char *text)
{
    if (g_utf8_validate(text, -1, NULL))
        return catalog_text(catalog, text);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return catalog_text(catalog, valid);
}

static bool is_copy_suffix(const char *word, size_t bytes)
{
    static const char *const suffixes[] = {"constprop",  "isra", "part",   "cold",   "lto_priv",
                                           "localalias", "llvm", "__uniq", "inline", "specialized"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        if (strlen(suffixes[i]) == bytes && memcmp(word, suffixes[i], bytes) == 0)
            return true;
    return false;
}

size_t names_stem_bytes(const char *symbol)
{
    size_t stem = *symbol ? 1 + strcspn(symbol + 1, "@") : 0;
    /* A number goes with the word before it, so that "main._omp_fn.1" stays whole. */
    for (size_t end = stem;;) {
        const char *dot = memrchr(symbol, '.', end);
        if (!dot || dot == symbol)
            return end;
        size_t word_bytes = (size_t)(symbol + end - dot - 1);
        end = (size_t)(dot - symbol);
        if (is_copy_suffix(dot + 1, word_bytes))
            stem = end;
        else if (word_bytes == 0 || strspn(dot + 1, "0123456789") < word_bytes)
            return stem;
    }
}

struct demangling {
    GString *text;
    jmp_buf too_long;
    void *components; /* to be freed, or NULL */
};

/* The demanglers' callback forms are left by a jump because they cannot be told to stop. */
static void collect(const char *piece, size_t bytes, void *data)
{
    struct demangling *demangling = data;
    if (demangling->text->len + bytes > DEMANGLED_MAX_BYTES)
        longjmp(demangling->too_long, 1);
    g_string_append_len(demangling->text, piece, (gssize)bytes);
}

static void start_over(struct demangling *demangling)
{
    g_string_truncate(demangling->text, 0);
    g_clear_pointer(&demangling->components, free);
}

/* The conversion operator that a symbol names, or that it is local to; or NULL. */
static struct demangle_component *find_conversion(struct demangle_component *part)
{
    while (part && part->type != DEMANGLE_COMPONENT_CONVERSION) {
        switch (part->type) {
        case DEMANGLE_COMPONENT_QUAL_NAME:
            part = part->u.s_binary.right;
            break;
        case DEMANGLE_COMPONENT_TYPED_NAME:
        case DEMANGLE_COMPONENT_LOCAL_NAME:
        case DEMANGLE_COMPONENT_TAGGED_NAME:
        case DEMANGLE_COMPONENT_TEMPLATE:
        case DEMANGLE_COMPONENT_CONST_THIS:
        case DEMANGLE_COMPONENT_VOLATILE_THIS:
        case DEMANGLE_COMPONENT_REFERENCE_THIS:
        case DEMANGLE_COMPONENT_RVALUE_REFERENCE_THIS:
            part = part->u.s_binary.left;
            break;
        default:
            return NULL;
        }
    }
    return part;
}

/* libiberty fails on "template <class T> operator Box<T>()": where the type is itself a template,
 * it prints the arguments with T out of scope. As a list of one type, it is printed as any other.
 */
static bool print_conversion(const char *symbol, int options, struct demangling *demangling)
{
    struct demangle_component *whole =
        cplus_demangle_v3_components(symbol, options, &demangling->components);
    struct demangle_component *conversion = find_conversion(whole), list;
    if (!conversion || !cplus_demangle_fill_component(&list, DEMANGLE_COMPONENT_ARGLIST,
                                                      conversion->u.s_binary.left, NULL))
        return false;
    conversion->u.s_binary.left = &list;
    return cplus_demangle_print_callback(options, whole, collect, demangling);
}

static struct demangle_component *last_name(struct demangle_component *part)
{
    return part->type == DEMANGLE_COMPONENT_QUAL_NAME ? part->u.s_binary.right : part;
}

/* The "Class::member" that a symbol names; or NULL. */
static struct demangle_component *find_member(struct demangle_component *part)
{
    while (part && part->type != DEMANGLE_COMPONENT_QUAL_NAME) {
        if (part->type == DEMANGLE_COMPONENT_TYPED_NAME)
            part = part->u.s_binary.left;
        else if (part->type == DEMANGLE_COMPONENT_LOCAL_NAME)
            part = part->u.s_binary.right;
        else if (part->type == DEMANGLE_COMPONENT_DEFAULT_ARG)
            part = part->u.s_unary_num.sub;
        else
            return NULL;
    }
    return part;
}

/* libiberty calls a constructor or destructor by the last name that it read, which is another's
 * if the class has none, as a lambda's. False unless it is a member of such a class. */
static bool print_unnamed_structor(const char *symbol, int options, struct demangling *demangling)
{
    if (!strstr(symbol, "_C") && !strstr(symbol, "_D"))
        return false;
    struct demangle_component *whole =
        cplus_demangle_v3_components(symbol, options, &demangling->components);
    struct demangle_component *member = find_member(whole);
    if (!member)
        return false;
    struct demangle_component *owner = last_name(member->u.s_binary.left);
    struct demangle_component *own = last_name(member);
    if (owner->type != DEMANGLE_COMPONENT_LAMBDA && owner->type != DEMANGLE_COMPONENT_UNNAMED_TYPE)
        return false;
    if (own->type == DEMANGLE_COMPONENT_CTOR)
        own->u.s_ctor.name = owner;
    else if (own->type == DEMANGLE_COMPONENT_DTOR)
        own->u.s_dtor.name = owner;
    return cplus_demangle_print_callback(options, whole, collect, demangling);
}

static bool run_demanglers(const char *symbol, int options, struct demangling *demangling)
{
    if (setjmp(demangling->too_long))
        return false;
    /* Rust first, since its older symbols are also valid C++. */
    if (rust_demangle_callback(symbol, options, collect, demangling))
        return true;
    /* The limit would refuse every symbol past 1,024 bytes, which real templates reach. */
    int unlimited = options | DMGL_NO_RECURSE_LIMIT;
    start_over(demangling);
    if (print_unnamed_structor(symbol, unlimited, demangling))
        return true;
    start_over(demangling);
    if (cplus_demangle_v3_callback(symbol, unlimited, collect, demangling))
        return true;
    start_over(demangling);
    return print_conversion(symbol, unlimited, demangling);
}

/* NULL unless it is a C++ or Rust symbol. */
static char *demangle(const char *symbol, int options)
{
    if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R') ||
        strlen(symbol) > MANGLED_MAX_BYTES)
        return NULL;
    struct demangling demangling = {.text = g_string_new(NULL)};
    bool is_demangled = run_demanglers(symbol, options, &demangling) && demangling.text->len > 0;
    free(demangling.components);
    return g_string_free(demangling.text, !is_demangled);
}

char *names_qualified(const char *stem)
{
    /* Without DMGL_PARAMS there is no return type, whose expressions are the hardest to pass. */
    return demangle(stem, DMGL_ANSI);
}

/* gfortran writes a module's procedure as __module_MOD_procedure, with both in lower case. */
static char *demangle_fortran(const char *symbol)
{
    if (strncmp(symbol, "__", 2) != 0 || !g_ascii_islower(symbol[2]))
        return NULL;
    const char *mark = strstr(symbol, "_MOD_");
    if (!mark)
        return NULL;
    return g_strdup_printf("%.*s::%s", (int)(mark - symbol - 2), symbol + 2,
                           mark + strlen("_MOD_"));
}

/* False, with nothing set, unless the stem is mangled. */
static bool name_mangled(struct catalog *catalog, struct function *function, const char *stem)
{
    g_autofree char *qualified = names_qualified(stem);
    g_autofree char *signature =
        qualified ? demangle(stem, DMGL_ANSI | DMGL_PARAMS) : demangle_fortran(stem);
    if (!qualified && !signature)
        return false;
    g_autofree char *name = signature_name(qualified ? qualified : signature);
    function->name = names_text(catalog, name);
    function->signature = names_text(catalog, signature ? signature : stem);
    return true;
}

void names_from_symbol(struct catalog *catalog, struct function *function, const char *symbol)
{
    g_autofree char *stem = g_strndup(symbol, names_stem_bytes(symbol));
    function->symbol = names_text(catalog, symbol);
    if (!name_mangled(catalog, function, stem))
        function->name = function->signature =
            strcmp(stem, symbol) == 0 ? function->symbol : names_text(catalog, stem);
}

void names_from_label(struct catalog *catalog, struct function *function, const char *label)
{
    /* The demangler would take "_Z1fv and more" for f. */
    g_autofree char *stem = g_strndup(label, names_stem_bytes(label));
    if (!strchr(label, ' ') && name_mangled(catalog, function, stem)) {
        function->symbol = names_text(catalog, label);
        return;
    }
    g_autofree char *name = signature_name(label);
    function->name = names_text(catalog, name);
    function->signature = names_text(catalog, label);
}
