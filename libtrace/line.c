/* Builds, compares and prints lines of text. */
#include "libtrace/line.h"

#include "formats/binary/format.h"
#include "libtrace/kernel.h"

#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

static const char digits[] = "0123456789abcdef";

void line_add_byte(struct line *line, char byte)
{
    if (line->length + 1 < sizeof line->text)
        line->text[line->length++] = byte;
    line->text[line->length] = '\0';
}

static void add_number(struct line *line, uint64_t value, unsigned base)
{
    uint64_t weight = 1;
    while (value / weight >= base)
        weight *= base;
    for (; weight; weight /= base)
        line_add_byte(line, digits[value / weight % base]);
}

static void add_formatted(struct line *line, const char *format, va_list arguments)
{
    line->text[line->length] = '\0';
    while (*format) {
        if (*format != '%') {
            line_add_byte(line, *format++);
        } else if (format[1] == 's') {
            for (const char *text = va_arg(arguments, const char *); *text; text++)
                line_add_byte(line, *text);
            format += 2;
        } else {
            add_number(line, va_arg(arguments, unsigned long), format[2] == 'x' ? 16 : 10);
            format += 3;
        }
    }
}

const char *line_set(struct line *line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    line->length = 0;
    add_formatted(line, format, arguments);
    va_end(arguments);
    return line->text;
}

const char *line_add(struct line *line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(line, format, arguments);
    va_end(arguments);
    return line->text;
}

bool line_read_link(struct line *line, const char *path)
{
    long length = KERNEL(readlinkat, AT_FDCWD, path, line->text, PATH_MAX);
    line->length = length > 0 ? (size_t)length : 0;
    line->text[line->length] = '\0';
    return length > 0;
}

void line_say(const char *const *texts)
{
    struct iovec parts[LINE_MOST_PARTS + 2];
    int count = 0;
    parts[count++] = (struct iovec){"libtrace: ", sizeof "libtrace: " - 1};
    for (; *texts && count <= LINE_MOST_PARTS; texts++)
        parts[count++] = (struct iovec){(void *)*texts, line_length(*texts)};
    parts[count++] = (struct iovec){"\n", 1};
    kernel_write_parts(STDERR_FILENO, parts, count, NULL);
}

const char *line_error_text(long error)
{
    if (trace_loss_text((uint64_t)-error))
        return trace_loss_text((uint64_t)-error);
#ifdef __GLIBC__
    /* Unlike strerror, this neither translates nor allocates. */
    const char *text = strerrordesc_np((int)(error < 0 ? -error : error));
#else
    const char *text = strerror((int)(error < 0 ? -error : error)); /* musl's only reads tables */
#endif
    return text ? text : "unknown error";
}

size_t line_length(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

bool line_equal(const char *one, const char *other)
{
    const char *rest = line_after(one, other);
    return rest && !*rest;
}

bool line_bytes_equal(const void *one, const void *other, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        if (((const char *)one)[i] != ((const char *)other)[i])
            return false;
    return true;
}

const char *line_after(const char *text, const char *prefix)
{
    size_t length = line_length(prefix);
    return line_bytes_equal(text, prefix, length) ? text + length : NULL;
}

const char *line_number(const char *text, unsigned base, uint64_t *value)
{
    for (*value = 0;; text++) {
        unsigned digit = 0;
        while (digit < base && digits[digit] != *text)
            digit++;
        if (digit == base)
            return text;
        *value = *value * base + digit;
    }
}

void line_set_numbered(struct line *path, const struct line *wanted, unsigned long number)
{
    size_t stem = wanted->length;
    for (size_t i = wanted->length; i > 1 && wanted->text[i - 1] != '/'; i--) {
        if (wanted->text[i - 1] == '.' && wanted->text[i - 2] != '/') {
            stem = i - 1;
            break;
        }
    }
    line_set(path, "%s", wanted->text);
    path->length = stem;
    line_add(path, ".%lu%s", number, wanted->text + stem);
}
