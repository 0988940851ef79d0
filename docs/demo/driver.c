/* Runs one JavaScript file in Duktape and prints the value of its last expression. */
#include <stdio.h>
#include <stdlib.h>

#include <duktape.h>

static int push_file(duk_context *context, const char *path)
{
    FILE *file = fopen(path, "r");
    if (!file)
        return 0;
    char *text = NULL;
    size_t capacity = 0;
    ssize_t length = getdelim(&text, &capacity, '\0', file);
    if (length >= 0)
        duk_push_lstring(context, text, (size_t)length);
    free(text);
    fclose(file);
    return length >= 0;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "Usage: %s SCRIPT\n", argv[0]);
        return 2;
    }
    duk_context *context = duk_create_heap_default();
    if (!context || !push_file(context, argv[1])) {
        perror(argv[1]);
        return 1;
    }
    int failed = duk_peval(context) != 0;
    fprintf(failed ? stderr : stdout, "%s\n", duk_safe_to_string(context, -1));
    duk_destroy_heap(context);
    return failed;
}
