
; What each module that counts its calls gains. All of it is weak, so a program has it once.
;
; Counters lie in the section `sfnd_counts`. Before any other code runs, the section is copied to a
; new file, which is then mapped and counted in. So a count outlives a crash or a SIGKILL, and a
; forked process adds to the same ones. Without the variable, a program counts in its own memory.
;
; `\01` gives each function of the C library a name that the module cannot have declared otherwise.

@__start_sfnd_counts = external hidden global i8
@__stop_sfnd_counts = external hidden global i8
; From a counter in the section to its copy in the file.
@sfnd_counts.distance = weak hidden global i64 0
@sfnd_counts.variable = private constant [12 x i8] c"SFND_COUNTS\00"
@sfnd_counts.complaint = private constant [37 x i8] c"sfnd cannot keep the counts of calls\00"
@sfnd_counts.at_start = weak hidden global void ()* @sfnd_counts.open, section ".init_array.00001"

declare i32 @"\01close"(i32)
declare void @"\01_exit"(i32)
declare i8* @"\01getenv"(i8*)
declare i32 @"\01mkstemp"(i8*)
declare i8* @"\01mmap"(i8*, i64, i32, i32, i32, i64)
declare void @"\01perror"(i8*)
declare i8* @"\01strdup"(i8*)
declare i64 @"\01write"(i32, i8*, i64)

define weak hidden void @sfnd_counts.add([2 x i64]* %record) {
  %counter = getelementptr [2 x i64], [2 x i64]* %record, i64 0, i64 1
  %address = ptrtoint i64* %counter to i64
  %distance = load i64, i64* @sfnd_counts.distance
  %moved = add i64 %address, %distance
  %kept = inttoptr i64 %moved to i64*
  %before = atomicrmw add i64* %kept, i64 1 monotonic
  ret void
}

define weak hidden void @sfnd_counts.open() {
start:
  %distance = load i64, i64* @sfnd_counts.distance
  %is_open = icmp ne i64 %distance, 0
  br i1 %is_open, label %done, label %ask
ask:
  %pattern = call i8* @"\01getenv"(i8* getelementptr ([12 x i8], [12 x i8]* @sfnd_counts.variable, i64 0, i64 0))
  %is_unwanted = icmp eq i8* %pattern, null
  br i1 %is_unwanted, label %done, label %create
create:
  %path = call i8* @"\01strdup"(i8* %pattern)
  %file = call i32 @"\01mkstemp"(i8* %path)
  %is_refused = icmp slt i32 %file, 0
  br i1 %is_refused, label %fail, label %copy
copy:
  %first = ptrtoint i8* @__start_sfnd_counts to i64
  %end = ptrtoint i8* @__stop_sfnd_counts to i64
  %size = sub i64 %end, %first
  %written = call i64 @"\01write"(i32 %file, i8* @__start_sfnd_counts, i64 %size)
  %is_short = icmp ne i64 %written, %size
  br i1 %is_short, label %fail, label %map
map:
  %copied = call i8* @"\01mmap"(i8* null, i64 %size, i32 3, i32 1, i32 %file, i64 0) ; read and write, shared
  %place = ptrtoint i8* %copied to i64
  %is_unmapped = icmp eq i64 %place, -1
  br i1 %is_unmapped, label %fail, label %keep
keep:
  %closed = call i32 @"\01close"(i32 %file)
  %moved = sub i64 %place, %first
  store i64 %moved, i64* @sfnd_counts.distance
  br label %done
fail:
  call void @"\01perror"(i8* getelementptr ([37 x i8], [37 x i8]* @sfnd_counts.complaint, i64 0, i64 0))
  call void @"\01_exit"(i32 2)
  unreachable
done:
  ret void
}
