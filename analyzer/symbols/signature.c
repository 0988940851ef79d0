/* Reads a demangled signature once from left to right, keeping what belongs to the name.
 * It works on text because a text trace has nothing else. */
#include "analyzer/symbols/signature.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

struct reader {
    const char *start, *at;
    GString *name;
    size_t prefix_bytes; /* of the name: "virtual thunk to " and the like */
    bool has_return_type;
    bool has_parameters;
    bool in_declarator; /* inside the parentheses of "void (*f<int>())(int)" */
};

static bool is_word_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || byte == '$' || (unsigned char)byte >= 0x80;
}

static bool starts_with(const char *text, const char *prefix)
{
    return *text == *prefix && strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The length of the first of the NULL-ended `choices` that the text starts with, or 0. */
static size_t match(const char *text, const char *const *choices)
{
    for (; *choices; choices++)
        if (starts_with(text, *choices))
            return strlen(*choices);
    return 0;
}

static void keep(struct reader *reader, size_t bytes)
{
    g_string_append_len(reader->name, reader->at, (gssize)bytes);
    reader->at += bytes;
}

static bool at_operator(const struct reader *reader)
{
    return starts_with(reader->at, "operator") && !is_word_byte(reader->at[strlen("operator")]) &&
           (reader->at == reader->start || !is_word_byte(reader->at[-1]));
}

/* The length of "operator<<" or the like at the reader; 0 for a conversion. */
static size_t operator_bytes(const struct reader *reader)
{
    static const char *const signs[] = {
        " new[]", " delete[]", " new", " delete", " co_await", "\"\" ", "\"\"", "<=>", "<<=", ">>=",
        "->*",    "()",        "[]",   "<<",      ">>",        "<=",    ">=",   "==",  "!=",  "&&",
        "||",     "++",        "--",   "->",      "+=",        "-=",    "*=",   "/=",  "%=",  "&=",
        "|=",     "^=",        "+",    "-",       "*",         "/",     "%",    "&",   "|",   "^",
        "~",      "!",         "=",    "<",       ">",         ",",     NULL};
    const char *sign = reader->at + strlen("operator");
    size_t bytes = match(sign, signs);
    if (bytes == 0 || (*sign == ' ' && is_word_byte(sign[bytes])))
        return 0;
    return strlen("operator") + bytes;
}

/* Passes the bracket at the reader and all up to its partner. */
static bool skip_group(struct reader *reader, char open, char close)
{
    for (size_t depth = 0; *reader->at;) {
        char byte = *reader->at++;
        if (byte == open)
            depth++;
        else if (byte == close && --depth == 0)
            return true;
    }
    return false;
}

/* Passes template arguments, within which < and > may also be operators. */
static bool skip_arguments(struct reader *reader)
{
    reader->at++;
    for (size_t depth = 1; depth > 0;) {
        const char *at = reader->at;
        if (*at == '\0')
            return false;
        if (*at == '(') {
            skip_group(reader, '(', ')');
        } else if (at_operator(reader) && operator_bytes(reader)) {
            reader->at += operator_bytes(reader);
            if (*reader->at == '<') {
                reader->at++;
                depth++;
            }
        } else if (starts_with(at, "->") || starts_with(at, "<=") || starts_with(at, ">=") ||
                   starts_with(at - 1, ")>>(") || starts_with(at, "<<(")) {
            reader->at += 2;
        } else {
            depth += *at == '<' && at[-1] != ')' && at[-1] != '}';
            depth -= *at == '>';
            reader->at++;
        }
    }
    return true;
}

/* Keeps a type, less its template arguments, up to `end` or the end of the text. */
static bool read_type(struct reader *reader, char end)
{
    while (*reader->at && *reader->at != end) {
        /* A conversion's own arguments follow its type, whatever that ends in. */
        if (*reader->at == '<' && (end == '(' || is_word_byte(reader->at[-1]))) {
            if (!skip_arguments(reader))
                return false;
        } else if (starts_with(reader->at, "[abi:")) {
            skip_group(reader, '[', ']');
        } else if (starts_with(reader->at, " (")) {
            /* "(anonymous namespace)", or the "(*)(int)" of a pointer to a function. */
            const char *from = reader->at++;
            if (skip_group(reader, '(', ')') && *reader->at == '(')
                skip_group(reader, '(', ')');
            g_string_append_len(reader->name, from, reader->at - from);
        } else {
            keep(reader, starts_with(reader->at, "->") ? 2 : 1);
        }
    }
    return true;
}

static bool read_operator(struct reader *reader)
{
    size_t bytes = operator_bytes(reader);
    if (bytes == 0)
        return read_type(reader, '(');
    keep(reader, bytes);
    reader->at += starts_with(reader->at, " <");
    return *reader->at != '<' || skip_arguments(reader);
}

static bool read_angle_bracket(struct reader *reader)
{
    bool is_first = reader->at == reader->start;
    if (is_first || starts_with(reader->at, "<impl ")) { /* Rust's <T as Trait>::f */
        keep(reader, 1);
        if (!read_type(reader, '>') || !starts_with(reader->at, ">::"))
            return false;
        keep(reader, 1);
        return true;
    }
    char before = reader->at[-1];
    if (before == ':' && reader->name->len > 2) /* Rust's f::<T> */
        g_string_truncate(reader->name, reader->name->len - 2);
    else if (!is_word_byte(before) && before != ']')
        return false;
    return skip_arguments(reader);
}

/* "{lambda(int)#1}" is kept as "{lambda#1}". */
static bool read_braces(struct reader *reader)
{
    size_t depth = 0;
    do {
        char byte = *reader->at;
        if (byte == '\0')
            return false;
        if (byte == '(') {
            skip_group(reader, '(', ')');
        } else if (byte == '<') {
            skip_arguments(reader);
        } else {
            depth += (size_t)(byte == '{') - (size_t)(byte == '}');
            keep(reader, 1);
        }
    } while (depth > 0);
    return true;
}

static void drop_return_type(struct reader *reader)
{
    g_string_truncate(reader->name, reader->prefix_bytes);
    reader->has_return_type = true;
    reader->has_parameters = false;
}

static bool read_parenthesis(struct reader *reader)
{
    static const char *const anonymous[] = {"(anonymous namespace)", NULL};
    static const char *const qualifiers[] = {" const", " volatile", " restrict", " noexcept",
                                             " &&",    " &",        NULL};
    size_t bytes = match(reader->at, anonymous);
    if (bytes) {
        keep(reader, bytes);
        return true;
    }
    if (reader->name->len == reader->prefix_bytes) {
        /* A declarator starts with *, & or, for a pointer to a member, Class::*. */
        const char *word = ++reader->at;
        while (is_word_byte(*word))
            word++;
        reader->in_declarator = true;
        return reader->has_return_type &&
               (word == reader->at ? *word && strchr("*&(", *word) : *word == ':' || *word == '<');
    }
    if (!skip_group(reader, '(', ')'))
        return false;
    while ((bytes = match(reader->at, qualifiers)) && !is_word_byte(reader->at[bytes]))
        reader->at += bytes;
    reader->has_parameters = true;
    /* What is left is the rest of the return type, or a remark such as "[clone .cold]". */
    if ((reader->in_declarator && *reader->at == ')') || starts_with(reader->at, " ["))
        reader->at += strlen(reader->at);
    return *reader->at == '\0' || strchr(": *&", *reader->at);
}

static bool read_part(struct reader *reader)
{
    if (at_operator(reader))
        return read_operator(reader);
    if (starts_with(reader->at, "decltype (")) {
        reader->at += strlen("decltype ");
        return skip_group(reader, '(', ')');
    }
    switch (*reader->at) {
    case '<':
        return read_angle_bracket(reader);
    case '{':
        return read_braces(reader);
    case '(':
        return read_parenthesis(reader);
    case '[':
        return starts_with(reader->at, "[abi:") && skip_group(reader, '[', ']');
    case ' ':
    case '*':
    case '&':
        drop_return_type(reader);
        reader->at++;
        return true;
    case ':':
        if (reader->at[1] != ':')
            return false;
        keep(reader, 2);
        return true;
    default:
        if (!is_word_byte(*reader->at) && *reader->at != '~' && *reader->at != '.')
            return false;
        keep(reader, 1);
        return true;
    }
}

char *signature_name(const char *signature)
{
    static const char *const prefixes[] = {"non-virtual thunk to ",
                                           "virtual thunk to ",
                                           "covariant return thunk to ",
                                           "TLS init function for ",
                                           "TLS wrapper function for ",
                                           "transaction clone for ",
                                           NULL};
    g_autoptr(GString) name = g_string_new(NULL);
    struct reader reader = {.start = signature, .at = signature, .name = name};
    reader.prefix_bytes = match(signature, prefixes);
    keep(&reader, reader.prefix_bytes);
    while (*reader.at)
        if (!read_part(&reader))
            return g_strdup(signature);
    bool is_prose = reader.has_return_type && !reader.has_parameters;
    return g_strdup(is_prose || name->len == reader.prefix_bytes ? signature : name->str);
}
