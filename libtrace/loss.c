/* Every message about a loss. Each is said once in a run, or once in a process if the header that
 * would remember it is gone. */
#include "libtrace/loss.h"

#include "libtrace/control.h"
#include "libtrace/header.h"
#include "libtrace/notes.h"

/* The first thing that the trace has yet to hear of. A forked child leaves it to its parent. */
static struct {
    bool is_taken;
    long pid;
    const char *parts[4];
} pending;

static void leave_for_trace(const char *subject, const char *link, const char *rest)
{
    if (__atomic_exchange_n(&pending.is_taken, true, __ATOMIC_ACQUIRE))
        return;
    pending.parts[0] = subject;
    pending.parts[1] = link;
    pending.parts[2] = rest;
    __atomic_store_n(&pending.pid, KERNEL(getpid), __ATOMIC_RELEASE);
}

void loss_record(struct recorder *recorder)
{
    if (!__atomic_load_n(&pending.pid, __ATOMIC_RELAXED) || recorder->state != RECORDER_OPEN ||
        recorder->quiet)
        return;
    long pid = __atomic_exchange_n(&pending.pid, 0, __ATOMIC_ACQUIRE);
    if (pid == KERNEL(getpid))
        notes_put_remark(recorder, pending.parts);
    if (pid)
        __atomic_store_n(&pending.is_taken, false, __ATOMIC_RELEASE);
}

static bool is_ruined(void)
{
    return __atomic_load_n(&process.output.is_ruined, __ATOMIC_RELAXED) ||
           !header_is_intact(&process.output);
}

static bool is_news(uint32_t flag)
{
    return control_set_flag(process.output.header, flag);
}

void loss_of_calls(long error)
{
    if (is_ruined()) {
        loss_give_up_file();
        return;
    }
    process.output.header->lost_errno = (uint32_t)-error;
    if (is_news(TRACE_CONTROL_TOLD_OF_LOSS))
        LINE_SAY(process.output.path.text, ": ", line_error_text(error),
                 "; calls that cannot be recorded are counted as lost");
}

void loss_of(const char *what, int64_t result)
{
    static const char link[] = " could not be recorded: ";
    if (result >= 0)
        return;
    if (is_ruined()) {
        loss_give_up_file();
        return;
    }
    leave_for_trace(what, link, line_error_text(result));
    if (!(process.output.header->control.flags & TRACE_CONTROL_TOLD_OF_LOSS) &&
        is_news(CONTROL_TOLD_OF_OMISSION))
        LINE_SAY(process.output.path.text, ": ", what, link, line_error_text(result));
}

void loss_remark(const char *subject, const char *remark)
{
    leave_for_trace(subject, ": ", remark);
}

void loss_check_file(void)
{
    if (is_ruined())
        loss_give_up_file();
    else if (process.output.is_deleted && is_news(CONTROL_TOLD_OF_DELETION))
        LINE_SAY(process.output.path.text, ": " OUTPUT_IS_DELETED);
}

bool loss_give_up_file(void)
{
    static bool is_told;
    __atomic_store_n(&process.status, PROCESS_OFF, __ATOMIC_SEQ_CST);
    __atomic_store_n(&process_page.control, NULL, __ATOMIC_RELAXED);
    __atomic_store_n(&process_page.filtered_control, NULL, __ATOMIC_RELAXED);
    if (!__atomic_exchange_n(&is_told, true, __ATOMIC_RELAXED))
        LINE_SAY(process.output.path.text, ": " OUTPUT_IS_RUINED "; running on unrecorded");
    return header_abandon(&process.output) && buffer_abandon_all();
}
