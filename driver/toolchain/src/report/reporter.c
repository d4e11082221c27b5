// Linked into each test program, and each that `sfnd run` starts. It tells sfnd the values of a failed
// assert, and where the program threw or crashed. `messages.rs` reads what it writes.
//
// source_filename = "sfnd-reporter"
//
// It includes no header, so that its object depends on this text alone. What it declares of the C
// library holds for 64-bit Linux. It does nothing unless sfnd has given the program a token.

typedef unsigned long Word;
typedef unsigned char Byte;

struct SignalAction { void *handler; Word mask[16]; int flags; void *restorer; };
struct SignalStack { void *base; int flags; Word size; };
struct SignalInfo { int number, error, code; Word address; };

extern char **environ;
extern const char __ehdr_start[], etext[];
int *__errno_location(void);
int close(int), dup2(int, int), fcntl(int, int, ...), getpid(void), pipe(int[2]), raise(int);
int execve(const char *, char *const[], char *const[]), waitpid(int, int *, int);
int vfork(void) __attribute__((returns_twice));
int on_exit(void (*)(int, void *), void *) __attribute__((weak));
int getrlimit(int, Word[2]), unsetenv(const char *);
int sigaction(int, const struct SignalAction *, struct SignalAction *);
int sigaltstack(const struct SignalStack *, struct SignalStack *);
int snprintf(char *, Word, const char *, ...), vsnprintf(char *, Word, const char *, __builtin_va_list);
char *getenv(const char *);
long syscall(long, ...), write(int, const void *, Word);
void *memcpy(void *, const void *, Word), *realloc(void *, Word), _exit(int);
Word strlen(const char *), _Unwind_GetIPInfo(void *, int *);
int _Unwind_Backtrace(int (*)(void *, void *), void *);

enum { SIGILL = 4, SIGTRAP = 5, SIGABRT = 6, SIGBUS = 7, SIGFPE = 8, SIGSEGV = 11, SIGPIPE = 13, SIGTERM = 15 };
enum { SA_SIGINFO = 4, SA_ONSTACK = 0x08000000, F_DUPFD_CLOEXEC = 1030, RLIMIT_STACK = 3 };
enum { EINTR = 4, EFAULT = 14, PAGE = 4096 };
#ifdef __x86_64__
enum { SYS_rt_sigprocmask = 14 };
#else
enum { SYS_rt_sigprocmask = 135 };
#endif

// The runtime. The frame with none before it is that of the harness, or the one around `main`.
struct CatchFrame { struct CatchFrame *previous; };
struct CatchFrame *sfn_exception_frame_head(void) __attribute__((weak));
void __real_sfn_throw(const char *) __attribute__((weak));
void __real_sfn_mem_bounds_check(long, long) __attribute__((weak));

static char *token;
// Set for `sfnd run`: what to start, and for which source, once there is something to tell.
static char *command, *entry;
static int descriptor = -1, own_process;
static Word stack_top;

// Messages

// Lines of JSON that wait to be sent. One with a fixed capacity never allocates.
struct Buffer { char *bytes; Word length, capacity; int is_fixed; };

// Of the assert that failed last, which a test may yet catch; and of a throw that nothing will.
static _Thread_local struct Buffer asserted, thrown;
// Whether that assert has yet to throw; and then what it threw, by which a rethrow is known.
static _Thread_local int is_asserting;
static _Thread_local const char *asserted_message;

static void append(struct Buffer *buffer, const char *bytes, Word length) {
    if (buffer->length + length > buffer->capacity) {
        Word capacity = 2 * (buffer->length + length);
        char *grown = buffer->is_fixed ? 0 : realloc(buffer->bytes, capacity);
        if (!grown) return;
        buffer->bytes = grown;
        buffer->capacity = capacity;
    }
    memcpy(buffer->bytes + buffer->length, bytes, length);
    buffer->length += length;
}

static void put(struct Buffer *buffer, const char *text) { append(buffer, text, strlen(text)); }

static void format(struct Buffer *buffer, const char *pattern, ...) {
    char text[128];
    __builtin_va_list arguments;
    __builtin_va_start(arguments, pattern);
    vsnprintf(text, sizeof text, pattern, arguments);
    __builtin_va_end(arguments);
    put(buffer, text);
}

// As marks short enough that a pipe mixes no other writer's bytes into one. `R` ends a message.
static void send(struct Buffer *buffer) {
    enum { PIECE = 3000 };
    for (Word start = 0, end; start < buffer->length; start = end) {
        for (end = start; end < buffer->length && end - start < PIECE && buffer->bytes[end] != '\n';) end++;
        int is_last = end == buffer->length || buffer->bytes[end] == '\n';
        char mark[PIECE + 128];
        Word length = snprintf(mark, 127, "\x1fSFND\t%.64s\t0\t%c\t0\t-1\t", token, is_last ? 'R' : 'r');
        memcpy(mark + length, buffer->bytes + start, end - start);
        length += end - start;
        mark[length++] = '\n';
        while (write(descriptor, mark, length) < 0 && *__errno_location() == EINTR) {}
        end += is_last;
    }
    buffer->length = 0;
}

// Backtraces

// An overflow has frames by the hundred thousand, of which both ends matter.
enum { INNERMOST = 64, OUTERMOST = 32, MOST_FRAMES = 1 << 22 };
struct Trace { int inner[INNERMOST], outer[OUTERMOST]; Word count, seen; };

void sfnd_report_thrown(void);

// Each is an address within an instruction, counted from a function that sfnd can find by name.
static int add_frame(void *context, void *argument) {
    struct Trace *trace = argument;
    int was_interrupted = 0;
    const char *address = (const char *)_Unwind_GetIPInfo(context, &was_interrupted) - !was_interrupted;
    if (address >= __ehdr_start && address < etext) {
        Word place = trace->count++;
        int *frame = place < INNERMOST ? &trace->inner[place] : &trace->outer[(place - INNERMOST) % OUTERMOST];
        *frame = address - (const char *)sfnd_report_thrown;
    }
    return ++trace->seen >= MOST_FRAMES;
}

static void put_trace(struct Buffer *buffer) {
    struct Trace trace;
    trace.count = trace.seen = 0;
    _Unwind_Backtrace(add_frame, &trace);
    Word omitted = trace.count > INNERMOST + OUTERMOST ? trace.count - INNERMOST - OUTERMOST : 0;
    put(buffer, "{\"Trace\":{\"inner\":[");
    for (Word place = 0; place < trace.count && place < INNERMOST; place++)
        format(buffer, place ? ",%d" : "%d", trace.inner[place]);
    format(buffer, "],\"omitted\":%lu,\"outer\":[", omitted);
    for (Word place = omitted; place + INNERMOST < trace.count; place++)
        format(buffer, place > omitted ? ",%d" : "%d", trace.outer[place % OUTERMOST]);
    put(buffer, "]}}\n");
}

// Values

// A row of a module's table says how to read the memory at some address.
enum Kind {
    HIDDEN,
    SIGNED, UNSIGNED, FLOAT, BOOLEAN, // of `size` bytes
    C_STRING,
    TEXT,    // an address and a length
    POINTER, // to what the row `inner` describes, or null
    ARRAY,   // a pointer to an address and a length; each element is `size` bytes of `inner`
    RECORD,  // `count` members from `inner` on; that of an assert has `size` words
    ENUM,    // a tag that chooses among `count` records from `inner` on
    MEMBER,  // `inner`, at `offset`; if `size` is set, only if the word at that offset is too
};
struct Row { int kind, size, offset, inner, count, name; };

enum { MOST_WORDS = 64, MOST_VALUES = 96, MOST_ELEMENTS = 32, DEEPEST = 4 };
// Bytes of an operand that is a string, and of a string within one.
enum { LONGEST_TEXT = 4 << 20, LONGEST_INNER_TEXT = 1024 };

struct Reader { const struct Row *rows; const char *names; struct Buffer *out; int values_left; };

// The kernel reads a new signal mask before it finds the request invalid, so this changes nothing.
static int is_readable(Word address, Word length) {
    if (address + length < address) return 0;
    for (Word page = address & -(Word)PAGE; page < address + length; page += PAGE)
        if (!page || (syscall(SYS_rt_sigprocmask, -1L, page, 0L, 8L) && *__errno_location() == EFAULT)) return 0;
    return 1;
}

static int load(Word *word, Word address, Word size) {
    *word = 0;
    return is_readable(address, size) && memcpy(word, (void *)address, size);
}

// Each byte becomes the character with its number.
static int put_text(struct Buffer *out, Word address, Word length, int depth) {
    Word most = depth ? LONGEST_INNER_TEXT : LONGEST_TEXT, shown = length < most ? length : most;
    if (shown && !is_readable(address, shown)) return 0;
    put(out, "{\"Text\":[\"");
    for (const Byte *byte = (const Byte *)address; shown--; byte++) {
        if (*byte >= ' ' && *byte <= '~' && *byte != '"' && *byte != '\\') append(out, (const char *)byte, 1);
        else format(out, "\\u%04x", *byte);
    }
    format(out, "\",%lu]}", length);
    return 1;
}

static int put_c_string(struct Buffer *out, Word address, int depth) {
    Word end = address;
    for (;; end++) {
        if ((end == address || end % PAGE == 0) && !is_readable(end, 1)) return 0;
        if (!*(const Byte *)end) return put_text(out, address, end - address, depth);
    }
}

static void put_value(struct Reader *, int row, Word address, int depth);

static void put_members(struct Reader *reader, const struct Row *record, Word address, int depth) {
    put(reader->out, "[");
    put(reader->out, reader->names + record->name);
    put(reader->out, ",[");
    const char *opening = "[";
    for (const struct Row *it = reader->rows + record->inner, *end = it + record->count; it < end; it++) {
        if (it->size && !*(const Word *)(address + it->size)) continue;
        if (!depth) reader->values_left = MOST_VALUES;
        put(reader->out, opening);
        put(reader->out, reader->names + it->name);
        put(reader->out, ",");
        put_value(reader, it->inner, address + it->offset, depth);
        put(reader->out, "]");
        opening = ",[";
    }
    put(reader->out, "]]");
}

static int put_array(struct Reader *reader, const struct Row *row, Word header, int depth) {
    Word data, length;
    if (!load(&data, header, 8) || !load(&length, header + 8, 8)) return 0;
    put(reader->out, "{\"List\":[[");
    for (Word place = 0; place < length && place < MOST_ELEMENTS && reader->values_left > 0; place++) {
        if (place) put(reader->out, ",");
        put_value(reader, row->inner, data + place * row->size, depth + 1);
    }
    format(reader->out, "],%lu]}", length);
    return 1;
}

// Writes nothing if it fails.
static int try_value(struct Reader *reader, const struct Row *row, Word address, int depth) {
    struct Buffer *out = reader->out;
    Word word, length, unused = 64 - 8 * row->size;
    switch (row->kind) {
    case SIGNED: case UNSIGNED: case FLOAT: case BOOLEAN:
        if (!load(&word, address, row->size)) return 0;
        if (row->kind == SIGNED) format(out, "{\"Signed\":%ld}", (long)(word << unused) >> unused);
        else if (row->kind == UNSIGNED) format(out, "{\"Unsigned\":%lu}", word);
        else if (row->kind == FLOAT) format(out, "{\"Float%d\":%lu}", 8 * row->size, word);
        else format(out, "{\"Boolean\":%s}", word & 1 ? "true" : "false");
        return 1;
    case C_STRING: case TEXT: case POINTER: case ARRAY:
        if (!load(&word, address, 8)) return 0;
        if (!word) return put(out, "\"Null\""), 1;
        if (row->kind == C_STRING) return put_c_string(out, word, depth);
        if (row->kind == TEXT) return load(&length, address + 8, 8) && put_text(out, word, length, depth);
        if (row->kind == POINTER) return try_value(reader, reader->rows + row->inner, word, depth);
        return depth < DEEPEST && put_array(reader, row, word, depth);
    case ENUM:
        if (!load(&word, address, 4) || word >= (Word)row->count) return 0;
        return try_value(reader, reader->rows + row->inner + word, address, depth);
    case RECORD:
        if (depth >= DEEPEST && row->count) return 0;
        put(out, "{\"Record\":");
        put_members(reader, row, address, depth + 1);
        put(out, "}");
        return 1;
    default:
        return 0;
    }
}

static void put_value(struct Reader *reader, int row, Word address, int depth) {
    if (reader->values_left-- <= 0 || !try_value(reader, reader->rows + row, address, depth))
        put(reader->out, "\"Hidden\"");
}

// What the program calls

// Just before the runtime hears of it. The row `site` describes the words that follow.
void sfnd_assert_failed(const struct Row *rows, const char *names, int site, ...) {
    if (!token) return;
    int error = *__errno_location();
    Word words[MOST_WORDS];
    __builtin_va_list arguments;
    __builtin_va_start(arguments, site);
    for (int place = 0; place < rows[site].size && place < MOST_WORDS; place++)
        words[place] = __builtin_va_arg(arguments, Word);
    __builtin_va_end(arguments);

    struct Reader reader = { rows, names, &asserted, 0 };
    asserted.length = 0;
    put(&asserted, "{\"Assert\":");
    put_members(&reader, rows + site, (Word)words, 0);
    put(&asserted, "}\n");
    put_trace(&asserted);
    is_asserting = 1;
    *__errno_location() = error;
}

void __wrap_sfn_throw(const char *message) {
    if (token && sfn_exception_frame_head) {
        int error = *__errno_location();
        struct CatchFrame *frame = sfn_exception_frame_head();
        if (is_asserting) asserted_message = message;
        if (message != asserted_message) asserted.length = 0;
        is_asserting = thrown.length = 0;
        if (!frame || (!frame->previous && command)) {
            put(&thrown, "{\"Uncaught\":");
            if (!put_c_string(&thrown, (Word)message, 1)) put(&thrown, "\"Null\"");
            put(&thrown, "}\n");
        }
        if (frame && !frame->previous) put_trace(&thrown);
        *__errno_location() = error;
    }
    __real_sfn_throw(message);
}

static _Thread_local struct { int is_set; long index, length; } bad_index;

void __wrap_sfn_mem_bounds_check(long index, long length) {
    if (__builtin_expect(index < 0 || index >= length, 0)) {
        bad_index.is_set = 1;
        bad_index.index = index;
        bad_index.length = length;
    }
    __real_sfn_mem_bounds_check(index, length);
}

// A module calls this as the program starts, if the compiler was allowed to leave out some of its asserts.
void sfnd_left_out(const char *messages) {
    struct Buffer buffer = { (char *)messages, strlen(messages), 0, 1 };
    if (token) send(&buffer);
}

// The harness calls this when a test or a hook has thrown.
void sfnd_report_thrown(void) {
    if (!token) return;
    send(&thrown);
    send(&asserted);
}

// Crashes

// Makes `descriptor` lead to a new sfnd, and gives its id.
static int start_command(void) {
    int ends[2];
    if (pipe(ends)) return -1;
    char *const arguments[] = { "sfnd", "report-crash", token, entry, 0 };
    int child = vfork();
    if (!child) {
        close(ends[1]);
        dup2(ends[0], 0);
        execve(command, arguments, environ);
        _exit(127);
    }
    close(ends[0]);
    descriptor = ends[1];
    return child;
}

static void await_command(int child) {
    if (child <= 0) return;
    close(descriptor);
    waitpid(child, 0, 0);
}

// The frame around `main` prints what it catches, and exits with 1.
static void on_exiting(int code, void *unused) {
    if (!code || !thrown.length || getpid() != own_process) return;
    // If the command cannot start, a write must not kill the program.
    static const struct SignalAction ignore = { (void *)1 };
    sigaction(SIGPIPE, &ignore, 0);
    int child = start_command();
    sfnd_report_thrown();
    await_command(child);
}

static const char *fault_of(const struct SignalInfo *info) {
    enum { BEYOND_LIMIT = 1 << 20, NEAR_NULL = 1 << 16 };
    Word limit[2] = { 0, 0 }, most = 16UL << 30;
    if (info->code <= 0) return "Sent";
    getrlimit(RLIMIT_STACK, limit);
    if (stack_top - info->address < (limit[0] < most ? limit[0] : most) + BEYOND_LIMIT) return "Stack";
    return info->address < NEAR_NULL && info->code != 0x80 ? "Null" : "Other";
}

// The signal is raised again, so the process ends as it would have.
static void on_signal(int number, struct SignalInfo *info, void *context) {
    static int is_taken;
    static char bytes[4096];
    if (getpid() == own_process && !__atomic_exchange_n(&is_taken, 1, __ATOMIC_SEQ_CST)) {
        struct Buffer buffer = { bytes, 0, sizeof bytes, 1 };
        int child = command ? start_command() : -1;
        format(&buffer, "{\"Signal\":{\"number\":%d,\"fault\":\"%s\"}}\n", number, fault_of(info));
        if (bad_index.is_set)
            format(&buffer, "{\"BadIndex\":{\"index\":%ld,\"length\":%ld}}\n", bad_index.index, bad_index.length);
        // A damaged stack can make the unwinder fault.
        send(&buffer);
        if (number == SIGABRT) {
            send(&thrown);
            // With nothing to catch it, an assert aborts and does not throw.
            if (is_asserting) send(&asserted);
        }
        put_trace(&buffer);
        send(&buffer);
        await_command(child);
    }
    static const struct SignalAction as_by_default;
    sigaction(number, &as_by_default, 0);
    raise(number);
}

static char *take_variable(const char *name) {
    char *value = getenv(name);
    if (value) unsetenv(name);
    return value;
}

// Before any module's variables get their values.
__attribute__((constructor(101))) static void begin(void) {
    token = take_variable("SFND_REPORT_TOKEN");
    command = take_variable("SFND_REPORT_COMMAND");
    entry = take_variable("SFND_REPORT_ENTRY");
    if (!token) return;
    own_process = getpid();
    stack_top = (Word)__builtin_frame_address(0);
    // A test may close or redirect standard error.
    if (!command && (descriptor = fcntl(2, F_DUPFD_CLOEXEC, 200)) < 0) descriptor = 2;

    if (command && on_exit) on_exit(on_exiting, 0);
    static Byte stack[1 << 17];
    struct SignalStack alternate = { stack, 0, sizeof stack };
    sigaltstack(&alternate, 0);
    static const struct SignalAction action = { on_signal, { -1UL }, SA_SIGINFO | SA_ONSTACK, 0 };
    // The last is how a test is told that its time is up.
    static const int signals[] = { SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGTERM };
    for (Word place = 0; place < sizeof signals / sizeof *signals - !!command; place++) {
        struct SignalAction inherited;
        if (!sigaction(signals[place], 0, &inherited) && !inherited.handler) sigaction(signals[place], &action, 0);
    }
}
