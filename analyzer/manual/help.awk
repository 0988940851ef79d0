# Turns the --help of every command into sections of the man page. An option that many
# commands describe in the same words is told once, after them.

BEGIN { SHARED_BY = 4 }

function roff(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    return "\\&" text
}

function print_option(key) {
    printf ".TP\n\\fB%s\\fR\n%s.\n", roff(form[key]), roff(meaning[key])
}

/^Usage:$/ { part = "usage"; count++; next }
/^Help Options:$/ { part = ""; next }
/^[A-Z].* Options:$/ { part = "options"; next }
/^Example:$/ { part = "example"; next }
/^$/ { next }
{ sub(/^ +/, "") }

part == "usage" {
    sub(/\[OPTION[^]]*\]/, "[OPTION...]")
    usage[count] = $0
    part = "summary"
    next
}
part == "summary" { summary[count] = summary[count] roff($0) ".\n" }
part == "example" { example[count] = example[count] roff($0) "\n" }
part == "options" && match($0, /  +/) {
    key = substr($0, 1, RSTART) substr($0, RSTART + RLENGTH)
    if (!users[key]++)
        keys[++key_count] = key
    form[key] = substr($0, 1, RSTART - 1)
    meaning[key] = substr($0, RSTART + RLENGTH)
    option[count, ++options[count]] = key
}

END {
    print ".SH COMMANDS"
    for (i = 1; i <= count; i++) {
        printf ".SS \"%s\"\n%s", roff(usage[i]), summary[i]
        shared = ""
        for (j = 1; j <= options[i]; j++) {
            key = option[i, j]
            if (users[key] >= SHARED_BY)
                shared = shared (shared ? ", " : "") "\\fB" roff(form[key]) "\\fR"
            else
                print_option(key)
        }
        if (shared)
            printf ".PP\nShared options: %s.\n", shared
        printf ".PP\nExample:\n.RS\n.EX\n%s.EE\n.RE\n", example[i]
    }
    print ".SH SHARED OPTIONS"
    for (i = 1; i <= key_count; i++) {
        if (users[keys[i]] >= SHARED_BY)
            print_option(keys[i])
    }
}
