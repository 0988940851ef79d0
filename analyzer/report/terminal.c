/* Width, colour and line breaks. */
#include "analyzer/report/terminal.h"

#include "formats/text.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

size_t terminal_width(void)
{
    guint64 columns = 0;
    const char *setting = g_getenv("COLUMNS");
    if (setting && g_ascii_string_to_unsigned(setting, 10, 1, G_MAXUINT16, &columns, NULL))
        return columns;
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : SIZE_MAX;
}

static bool has_colour(void)
{
    static int answer = -1;
    if (answer < 0) {
        const char *refusal = g_getenv("NO_COLOR");
        answer = isatty(STDOUT_FILENO) && !(refusal && *refusal) &&
                 g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    }
    return answer;
}

void terminal_put(enum style style, const char *text)
{
    static const char *const codes[] = {
        [STYLE_BOLD] = "1", [STYLE_DIM] = "2", [STYLE_ALARM] = "1;31"};
    if (style != STYLE_PLAIN && has_colour())
        printf("\033[%sm%s\033[0m", codes[style], text);
    else
        fputs(text, stdout);
}

static G_GNUC_PRINTF(1, 0) char *format_printable(const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    return text_inert(text);
}

void terminal_say(enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = format_printable(format, arguments);
    va_end(arguments);

    size_t indent = strspn(text, " "), used = indent, width = terminal_width();
    g_auto(GStrv) words = g_strsplit(text + indent, " ", -1);
    g_autoptr(GString) lines = g_string_new_len(text, (gssize)indent);
    for (char **word = words; *word; word++) {
        if (word != words && used + 1 + text_width(*word) > width) {
            g_string_append_printf(lines, "\n%*s", (int)indent, "");
            used = indent;
        } else if (word != words) {
            g_string_append_c(lines, ' ');
            used++;
        }
        g_string_append(lines, *word);
        used += text_width(*word);
    }
    terminal_put(style, lines->str);
    putchar('\n');
}

void terminal_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = format_printable(format, arguments);
    va_end(arguments);
    fflush(stdout);
    fprintf(stderr, "tranalyze: %s\n", text);
}
