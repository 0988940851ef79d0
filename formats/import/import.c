/* Tells the imported formats apart, and says what a foreign file seems to be. */
#include "formats/import/import.h"

#include "formats/import/mmprofiler.h"
#include "formats/import/text_reader.h"

#include <string.h>

#define MAGIC(bytes) bytes, sizeof(bytes) - 1
#define RECORD_IT "; 'tranalyze record -- PROGRAM' makes one"
#define UNPACK_IT(command) "; unpack it first with " command
#define WIDE_TEXT(encoding) \
    "it is " encoding " text; save it as UTF-8, or convert it with 'iconv -f " encoding " -t " \
    "UTF-8'"

static const struct {
    const char *magic;
    size_t magic_bytes;
    const char *message;
} foreign_formats[] = {
    {MAGIC("\177ELF"), "it is a program or library (ELF), not a trace" RECORD_IT},
    {MAGIC("SQLite format 3"), "it is an SQLite database, not a trace; give the trace it was "
                               "made from, or query it with 'tranalyze sql'"},
    {MAGIC("\x1f\x8b"), "it is compressed with gzip" UNPACK_IT("gunzip")},
    {MAGIC("\x28\xb5\x2f\xfd"), "it is compressed with zstd" UNPACK_IT("unzstd")},
    {MAGIC("\3757zXZ"), "it is compressed with xz" UNPACK_IT("unxz")},
    {MAGIC("BZh"), "it is compressed with bzip2" UNPACK_IT("bunzip2")},
    {MAGIC("\x04\x22\x4d\x18"), "it is compressed with lz4" UNPACK_IT("unlz4")},
    {MAGIC("PK\3\4"), "it is a zip archive" UNPACK_IT("unzip")},
    {MAGIC("Ftrace!"), "it is part of uftrace's data, not a trace of tranalyze" RECORD_IT},
    {MAGIC("PERFILE2"), "it is perf's data, not a trace of tranalyze" RECORD_IT},
    {MAGIC("gmon"), "it is gprof's data, not a trace of tranalyze" RECORD_IT},
    {MAGIC("{"), "it seems to be JSON, not a trace of tranalyze" RECORD_IT},
    {MAGIC("["), "it seems to be JSON, not a trace of tranalyze" RECORD_IT},
    {MAGIC("<"), "it seems to be HTML or XML, not a trace" RECORD_IT},
    {MAGIC("#!/"), "it is a script, not a trace" RECORD_IT},
    {MAGIC("\xff\xfe\0\0"), WIDE_TEXT("UTF-32")},
    {MAGIC("\0\0\xfe\xff"), WIDE_TEXT("UTF-32")},
    {MAGIC("\xff\xfe"), WIDE_TEXT("UTF-16")},
    {MAGIC("\xfe\xff"), WIDE_TEXT("UTF-16")},
};

enum {
    SAMPLE_BYTES = 16,
    TEXT_SAMPLE_BYTES = 4096
};

/* Whether every second byte is printable and those between are zero. */
static bool is_wide_text(const char *head, size_t size_bytes, size_t first_letter)
{
    size_t sample_bytes = MIN(size_bytes, SAMPLE_BYTES);
    for (size_t i = 0; i < sample_bytes; i++) {
        bool is_text = g_ascii_isprint(head[i]) || g_ascii_isspace(head[i]);
        if (i % 2 == first_letter ? !is_text : head[i] != '\0')
            return false;
    }
    return sample_bytes == SAMPLE_BYTES;
}

/* Two 64-bit words, the second with 5 in its bits 3 to 5. */
static bool is_uftrace_records(const char *head, size_t size_bytes)
{
    return size_bytes >= 16 && (head[8] >> 3 & 7) == 5 && head[7] == '\0';
}

/* A few odd bytes leave it to the text reader, which can say on which line they are. */
static bool begins_as_text(const char *head, size_t size_bytes)
{
    size_t sample_bytes = MIN(size_bytes, TEXT_SAMPLE_BYTES), controls = 0;
    for (size_t i = 0; i < sample_bytes; i++)
        controls += g_ascii_iscntrl(head[i]) && !g_ascii_isspace(head[i]);
    return controls <= sample_bytes / 16 + 1;
}

/* NULL if it may be a text trace. */
static const char *describe_foreign(const char *head, size_t size_bytes)
{
    for (size_t i = 0; i < G_N_ELEMENTS(foreign_formats); i++) {
        if (size_bytes >= foreign_formats[i].magic_bytes &&
            memcmp(head, foreign_formats[i].magic, foreign_formats[i].magic_bytes) == 0)
            return foreign_formats[i].message;
    }
    if (is_wide_text(head, size_bytes, 0))
        return WIDE_TEXT("UTF-16LE");
    if (is_wide_text(head, size_bytes, 1))
        return WIDE_TEXT("UTF-16BE");
    if (begins_as_text(head, size_bytes))
        return NULL;
    if (is_uftrace_records(head, size_bytes))
        return "it seems to be part of uftrace's data, not a trace of tranalyze" RECORD_IT;
    return "it is binary data of an unknown kind, not a trace, or its first bytes are damaged";
}

struct source *import_open(const char *path, int descriptor, struct catalog *catalog,
                           GError **error)
{
    struct importer importer;
    if (importer_init(&importer, path, descriptor, catalog, error)) {
        if (mmprofiler_recognize(&importer))
            return mmprofiler_open(&importer, error);
        const char *foreign = describe_foreign(importer.at, importer_available(&importer));
        if (!foreign)
            return text_reader_open(&importer, error);
        error_fail(error, "%s: %s", path, foreign);
    }
    importer_clear(&importer);
    return NULL;
}
