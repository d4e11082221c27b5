; The `main` of every test program. It runs the tests of the table that each test file's IR gains.
;
; An argument selects tests: one character for each, `0` to leave it out. With none, all run.
; The runtime writes each verdict to standard error. Before each test this writes a mark there, with
; the test's place and the time, so that verdicts, durations and a crash can be put to the right one.

source_filename = "sfnd-harness"

@sfnd_test_count = external constant i64
@sfnd_tests = external constant [0 x void ()*]
; before_all, before_each, after_each and after_all; null where the file has none.
@sfnd_hooks = external constant [4 x void ()*]

@mark_format = private constant [15 x i8] c"\1FSFND\09%ld\09%ld\0A\00"
@no_name = private constant i8 0

declare i32 @clock_gettime(i32, [2 x i64]*)
declare i32 @dprintf(i32, i8*, ...)
declare i32 @setjmp(i8*) returns_twice
declare i64 @strlen(i8*)

declare void @sfn_exception_push_frame(i8*)
declare void @sfn_exception_reset_head()
declare i8* @sfn_take_exception(i8*)
declare i32 @sfn_test_failures()
declare void @sfn_test_report_caught(i8*, i8*)
declare void @sfn_test_report_pass(i8*)
declare void @sfn_test_report_skipped(i8*)
declare void @sfn_test_set_phase(i32)

; -1 stands for no test.
define internal void @mark(i64 %test) {
  %time = alloca [2 x i64]
  call i32 @clock_gettime(i32 1, [2 x i64]* %time)
  %now = load [2 x i64], [2 x i64]* %time
  %seconds = extractvalue [2 x i64] %now, 0
  %fraction = extractvalue [2 x i64] %now, 1
  %whole = mul i64 %seconds, 1000000000
  %nanoseconds = add i64 %whole, %fraction
  %format = getelementptr [15 x i8], [15 x i8]* @mark_format, i64 0, i64 0
  call i32 (i32, i8*, ...) @dprintf(i32 2, i8* %format, i64 %test, i64 %nanoseconds)
  ret void
}

; Whether a routine returned. If it threw, the runtime reports that as the phase has it.
define internal i1 @attempt(void ()* %routine, i32 %phase) {
  %frame = alloca { i8*, i8*, i8* }
  %registers = alloca i8, i32 512, align 16
  %absent = icmp eq void ()* %routine, null
  br i1 %absent, label %returned, label %guard
guard:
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
  br label %returned
returned:
  ret i1 true
caught:
  %thrown_to = bitcast { i8*, i8*, i8* }* %frame to i8*
  %message = call i8* @sfn_take_exception(i8* %thrown_to)
  call void @sfn_exception_reset_head()
  call void @sfn_test_report_caught(i8* @no_name, i8* %message)
  ret i1 false
}

define internal i1 @hook(i64 %place, i32 %phase) {
  %slot = getelementptr [4 x void ()*], [4 x void ()*]* @sfnd_hooks, i64 0, i64 %place
  %routine = load void ()*, void ()** %slot
  %returned = call i1 @attempt(void ()* %routine, i32 %phase)
  ret i1 %returned
}

define internal void @run_test(i64 %test, i1 %is_set_up) {
  call void @mark(i64 %test)
  br i1 %is_set_up, label %before, label %give_up
give_up:
  call void @sfn_test_report_skipped(i8* @no_name)
  ret void
before:
  %is_ready = call i1 @hook(i64 1, i32 1)
  br i1 %is_ready, label %body, label %done
body:
  %slot = getelementptr [0 x void ()*], [0 x void ()*]* @sfnd_tests, i64 0, i64 %test
  %routine = load void ()*, void ()** %slot
  %passed = call i1 @attempt(void ()* %routine, i32 2)
  br i1 %passed, label %after, label %done
after:
  call void @sfn_test_report_pass(i8* @no_name)
  call i1 @hook(i64 2, i32 3)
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

define i32 @main(i32 %argument_count, i8** %arguments) {
start:
  %second = getelementptr i8*, i8** %arguments, i64 1
  %given = load i8*, i8** %second
  %has_selection = icmp sgt i32 %argument_count, 1
  %selection = select i1 %has_selection, i8* %given, i8* @no_name
  %length = call i64 @strlen(i8* %selection)
  %count = load i64, i64* @sfnd_test_count
  call void @mark(i64 -1)
  %is_set_up = call i1 @hook(i64 0, i32 0)
  br label %loop
loop:
  %test = phi i64 [ 0, %start ], [ %following, %next ]
  %is_past_end = icmp uge i64 %test, %count
  br i1 %is_past_end, label %end, label %consider
consider:
  %wanted = call i1 @is_selected(i64 %test, i8* %selection, i64 %length)
  br i1 %wanted, label %run, label %next
run:
  call void @run_test(i64 %test, i1 %is_set_up)
  br label %next
next:
  %following = add i64 %test, 1
  br label %loop
end:
  call void @mark(i64 -1)
  br i1 %is_set_up, label %tear_down, label %exit
tear_down:
  call i1 @hook(i64 3, i32 4)
  br label %exit
exit:
  %failures = call i32 @sfn_test_failures()
  %failed = icmp ne i32 %failures, 0
  %code = zext i1 %failed to i32
  ret i32 %code
}
