; What runs the tests of every test program, from the table that each test file's IR gains.
;
; The first argument selects tests: one character for each, `0` to leave it out. With none, all run.
; The second is a token. Before and after each test and hook this writes a mark that holds the token
; to standard error, as `marks.rs` describes. Verdicts come from those marks alone. With no token,
; as in a debugger, it writes none.

source_filename = "sfnd-harness"

@sfnd_test_count = external constant i64
@sfnd_tests = external constant [0 x void ()*]
; before_all, before_each, after_each and after_all; null where the file has none.
@sfnd_hooks = external constant [4 x void ()*]

@mark_format = private constant [27 x i8] c"\1FSFND\09%s\09%ld\09%c\09%d\09%ld\09%s\0A\00"
; What would end a mark early.
@breaks = private constant [4 x i8] c"\0A\0D\1F\00"
@empty = private constant i8 0

@token = internal global i8* @empty
@marks_descriptor = internal global i32 2
@own_process = internal global i32 0

declare i32 @clock_gettime(i32, [2 x i64]*)
declare i32 @dprintf(i32, i8*, ...)
declare void @exit(i32)
declare i32 @fcntl(i32, i32, ...)
declare void @free(i8*)
declare i32 @getpid()
declare i32 @setjmp(i8*) returns_twice
declare i8* @strdup(i8*)
declare i64 @strlen(i8*)
declare i8* @strpbrk(i8*, i8*)

declare void @sfnd_report_thrown()

declare void @sfn_exception_push_frame(i8*)
declare void @sfn_exception_reset_head()
declare i8* @sfn_take_exception(i8*)
declare i32 @sfn_test_failures()
declare void @sfn_test_report_caught(i8*, i8*)
declare void @sfn_test_set_phase(i32)

; -1 stands for no test.
define internal void @mark(i8 %event, i32 %phase, i64 %test, i8* %message) {
  %time = alloca [2 x i64]
  %token = load i8*, i8** @token
  %is_unheard = icmp eq i8* %token, @empty
  br i1 %is_unheard, label %unheard, label %write
unheard:
  ret void
write:
  call i32 @clock_gettime(i32 1, [2 x i64]* %time)
  %now = load [2 x i64], [2 x i64]* %time
  %seconds = extractvalue [2 x i64] %now, 0
  %fraction = extractvalue [2 x i64] %now, 1
  %whole = mul i64 %seconds, 1000000000
  %nanoseconds = add i64 %whole, %fraction
  %format = getelementptr [27 x i8], [27 x i8]* @mark_format, i64 0, i64 0
  %descriptor = load i32, i32* @marks_descriptor
  %letter = zext i8 %event to i32
  call i32 (i32, i8*, ...) @dprintf(i32 %descriptor, i8* %format, i8* %token, i64 %nanoseconds, i32 %letter, i32 %phase, i64 %test, i8* %message)
  ret void
}

; A copy to free, with spaces for line breaks. Null if there is no text, or no memory.
define internal i8* @on_one_line(i8* %text) {
start:
  %is_absent = icmp eq i8* %text, null
  br i1 %is_absent, label %none, label %duplicate
duplicate:
  %copy = call i8* @strdup(i8* %text)
  %failed = icmp eq i8* %copy, null
  br i1 %failed, label %none, label %search
search:
  %from = phi i8* [ %copy, %duplicate ], [ %found, %replace ]
  %found = call i8* @strpbrk(i8* %from, i8* getelementptr ([4 x i8], [4 x i8]* @breaks, i64 0, i64 0))
  %is_clean = icmp eq i8* %found, null
  br i1 %is_clean, label %done, label %replace
replace:
  store i8 32, i8* %found
  br label %search
done:
  ret i8* %copy
none:
  ret i8* null
}

; A process that a test forked must not go on to run the other tests, or to give verdicts.
define internal void @end_if_forked(i32 %code) {
  %process = call i32 @getpid()
  %own = load i32, i32* @own_process
  %is_own = icmp eq i32 %process, %own
  br i1 %is_own, label %stay, label %leave
leave:
  call void @exit(i32 %code)
  unreachable
stay:
  ret void
}

; Only the runtime knows whether what was thrown is a skip. It counts all else as a failure.
define internal void @report_thrown(i32 %phase, i64 %test, i8* %thrown) {
  %copy = call i8* @on_one_line(i8* %thrown)
  %has_copy = icmp ne i8* %copy, null
  %message = select i1 %has_copy, i8* %copy, i8* @empty
  %before = call i32 @sfn_test_failures()
  call void @sfn_test_report_caught(i8* @empty, i8* %thrown)
  %after = call i32 @sfn_test_failures()
  %is_skip = icmp eq i32 %before, %after
  %event = select i1 %is_skip, i8 115, i8 102 ; s, f
  call void @mark(i8 %event, i32 %phase, i64 %test, i8* %message)
  call void @free(i8* %copy)
  ret void
}

; Whether a routine returned.
define internal i1 @attempt(void ()* %routine, i32 %phase, i64 %test) {
  %frame = alloca { i8*, i8*, i8* }
  %registers = alloca i8, i32 512, align 16
  %absent = icmp eq void ()* %routine, null
  br i1 %absent, label %returned, label %guard
guard:
  call void @mark(i8 98, i32 %phase, i64 %test, i8* @empty) ; b
  store { i8*, i8*, i8* } zeroinitializer, { i8*, i8*, i8* }* %frame
  %landing = getelementptr { i8*, i8*, i8* }, { i8*, i8*, i8* }* %frame, i32 0, i32 1
  store i8* %registers, i8** %landing
  %handler = bitcast { i8*, i8*, i8* }* %frame to i8*
  call void @sfn_test_set_phase(i32 %phase)
  call void @sfn_exception_push_frame(i8* %handler)
  %jumped = call i32 @setjmp(i8* %registers) returns_twice
  %threw = icmp ne i32 %jumped, 0
  br i1 %threw, label %caught, label %call
call:
  call void %routine()
  call void @sfn_exception_reset_head()
  call void @end_if_forked(i32 0)
  call void @mark(i8 112, i32 %phase, i64 %test, i8* @empty) ; p
  br label %returned
returned:
  ret i1 true
caught:
  %thrown_to = bitcast { i8*, i8*, i8* }* %frame to i8*
  %thrown = call i8* @sfn_take_exception(i8* %thrown_to)
  call void @sfn_exception_reset_head()
  call void @end_if_forked(i32 1)
  call void @sfnd_report_thrown()
  call void @report_thrown(i32 %phase, i64 %test, i8* %thrown)
  ret i1 false
}

define internal i1 @hook(i64 %place, i32 %phase, i64 %test) {
  %slot = getelementptr [4 x void ()*], [4 x void ()*]* @sfnd_hooks, i64 0, i64 %place
  %routine = load void ()*, void ()** %slot
  %returned = call i1 @attempt(void ()* %routine, i32 %phase, i64 %test)
  ret i1 %returned
}

define internal void @run_test(i64 %test) {
  %is_ready = call i1 @hook(i64 1, i32 1, i64 %test)
  br i1 %is_ready, label %body, label %done
body:
  %slot = getelementptr [0 x void ()*], [0 x void ()*]* @sfnd_tests, i64 0, i64 %test
  %routine = load void ()*, void ()** %slot
  %passed = call i1 @attempt(void ()* %routine, i32 2, i64 %test)
  br i1 %passed, label %after, label %done
after:
  call i1 @hook(i64 2, i32 3, i64 %test)
  br label %done
done:
  ret void
}

define internal i1 @is_selected(i64 %test, i8* %selection, i64 %length) {
  %is_listed = icmp ult i64 %test, %length
  br i1 %is_listed, label %listed, label %unlisted
listed:
  %slot = getelementptr i8, i8* %selection, i64 %test
  %character = load i8, i8* %slot
  %wanted = icmp ne i8 %character, 48
  ret i1 %wanted
unlisted:
  ret i1 true
}

define internal i8* @argument(i32 %place, i32 %count, i8** %arguments) {
  %is_given = icmp slt i32 %place, %count
  br i1 %is_given, label %given, label %absent
given:
  %slot = getelementptr i8*, i8** %arguments, i32 %place
  %text = load i8*, i8** %slot
  ret i8* %text
absent:
  ret i8* @empty
}

; Marks go through a copy of standard error, which a test may close or redirect. The copy lies above
; the descriptors that tests pick by number, and no child inherits it.
define internal void @open_marks(i8* %token) {
  store i8* %token, i8** @token
  %process = call i32 @getpid()
  store i32 %process, i32* @own_process
  %copy = call i32 (i32, i32, ...) @fcntl(i32 2, i32 1030, i32 200) ; F_DUPFD_CLOEXEC
  %failed = icmp slt i32 %copy, 0
  %descriptor = select i1 %failed, i32 2, i32 %copy
  store i32 %descriptor, i32* @marks_descriptor
  ret void
}

define i32 @sfnd_run_tests(i32 %argument_count, i8** %arguments) {
start:
  %selection = call i8* @argument(i32 1, i32 %argument_count, i8** %arguments)
  %token = call i8* @argument(i32 2, i32 %argument_count, i8** %arguments)
  call void @open_marks(i8* %token)
  %length = call i64 @strlen(i8* %selection)
  %count = load i64, i64* @sfnd_test_count
  %is_set_up = call i1 @hook(i64 0, i32 0, i64 -1)
  br i1 %is_set_up, label %loop, label %exit
loop:
  %test = phi i64 [ 0, %start ], [ %following, %next ]
  %is_past_end = icmp uge i64 %test, %count
  br i1 %is_past_end, label %tear_down, label %consider
consider:
  %wanted = call i1 @is_selected(i64 %test, i8* %selection, i64 %length)
  br i1 %wanted, label %run, label %next
run:
  call void @run_test(i64 %test)
  br label %next
next:
  %following = add i64 %test, 1
  br label %loop
tear_down:
  call i1 @hook(i64 3, i32 4, i64 -1)
  br label %exit
exit:
  call void @mark(i8 101, i32 4, i64 -1, i8* @empty) ; e
  %failures = call i32 @sfn_test_failures()
  %failed = icmp ne i32 %failures, 0
  %code = zext i1 %failed to i32
  ret i32 %code
}
