package convert_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

var (
	plainIo = taking(model.FileOperation, model.FileBegin, model.FileEnd)
	richIo  = model.Needs{Kinds: model.AllKinds().Without(model.FileOperation, model.FileBegin, model.FileEnd)}
)

// expectFields compares the events, each with those of its fields that are not zero.
func expectFields(t *testing.T, trace *testkit.Trace, want ...string) {
	t.Helper()
	var told []string
	for i := range trace.Events {
		e := &trace.Events[i]
		line := fmt.Sprintf("%d@%d %v", e.Location, e.Time, e.Kind)
		for _, f := range e.Kind.Fields() {
			if bits := f.Get(e).Bits; bits != 0 && f.Label(bits) != "" {
				line += fmt.Sprintf(" %s=%s", f.Name, f.Label(bits))
			} else if bits != 0 {
				line += fmt.Sprintf(" %s=%d", f.Name, bits)
			}
		}
		told = append(told, line)
	}
	if got, want := strings.Join(told, "\n"), strings.Join(want, "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func traceWithFile() *testkit.Trace {
	in := testkit.NewTrace(1)
	in.Defs.Handles.Add(model.Handle{File: in.Defs.Files.Add(model.File{Name: in.Defs.Intern("data")})})
	return in
}

func TestWholeFileOperationsBecomeRecordsOfHandles(t *testing.T) {
	in := traceWithFile()
	for i, args := range []model.FileArgs{
		{Op: model.FileOpen, Flags: 8}, {Op: model.FileWrite, Bytes: 64, Duration: 15, Flags: 4}, {Op: model.FileSeek, Bytes: 32},
		{Op: model.FileLock, Flags: 32}, {Op: model.FileLock, Flags: 1}, {Op: model.FileUnlock}, {Op: model.FileRename},
		{Op: model.FileOpen, Flags: 1}, {Op: model.FileClose, Duration: 3}, {Op: model.FileUnlink},
	} {
		args.Handle = 1
		*in.Add(model.FileOperation, 1, uint64(10*i)).File() = args
	}
	out, ledger := copied(t, in, richIo, convert.Options{})
	expectFields(t, out,
		"1@0 IoCreateHandle handle=1 access=read_write status=avoid_caching",
		"1@10 IoOperationBegin handle=1 mode=write flags=collective bytes=64 match=1",
		"1@20 IoSeek handle=1 offset=32 position=32",
		"1@25 IoOperationComplete handle=1 bytes=64 match=1",
		"1@30 IoAcquireLock handle=1 lock_type=shared",
		"1@40 IoTryLock handle=1",
		"1@50 IoReleaseLock handle=1",
		"1@80 IoDestroyHandle handle=1",
		"1@90 IoDeleteFile paradigm=1 file=1")
	expectNote(t, ledger, model.Dropped, model.FileOperation, 2)
	expectNote(t, ledger, model.FieldLost, model.FileOperation, 1)
}

func TestAFileBeginLearnsFromItsEnd(t *testing.T) {
	in := traceWithFile()
	in.Add(model.FileBegin, 1, 10).File().Match = 7
	in.Add(model.FileBegin, 1, 20).File().Match = 8
	*in.Add(model.FileEnd, 1, 30).File() = model.FileArgs{Match: 7, Handle: 1, Op: model.FileRead, Bytes: 5, Flags: 2}
	*in.Add(model.FileEnd, 1, 40).File() = model.FileArgs{Match: 8, Handle: 1, Op: model.FileClose}
	*in.Add(model.FileEnd, 1, 50).File() = model.FileArgs{Match: 9, Handle: 1, Op: model.FileSync, Flags: 1}
	out, ledger := copied(t, in, richIo, convert.Options{})
	expectFields(t, out,
		"1@10 IoOperationBegin handle=1 flags=non_blocking bytes=5 match=1",
		"1@30 IoOperationComplete handle=1 bytes=5 match=1",
		"1@40 IoDestroyHandle handle=1",
		"1@50 IoOperationBegin handle=1 mode=flush match=2",
		"1@50 IoOperationComplete handle=1 match=2")
	expectNote(t, ledger, model.Dropped, model.FileBegin, 1)
	expectNote(t, ledger, model.FieldLost, model.FileEnd, 1)

	out, ledger = copied(t, in, taking(model.IoOperationBegin, model.IoOperationComplete), convert.Options{})
	expectNote(t, ledger, model.Dropped, model.FileEnd, 1)
	if len(out.Events) != 4 {
		t.Errorf("a sink that takes only reads and writes got %d events", len(out.Events))
	}
}

func TestRecordsOfHandlesBecomeFileOperations(t *testing.T) {
	in := traceWithFile()
	other := in.Defs.Files.Add(model.File{Name: in.Defs.Intern("never opened")})
	*in.Add(model.IoCreateHandle, 1, 10).Handle() = model.HandleArgs{Handle: 1, Status: 16}
	*in.Add(model.IoOperationBegin, 1, 20).Io() = model.IoArgs{Handle: 1, Mode: model.IoWrite, Flags: 1, Bytes: 9, Match: 70}
	*in.Add(model.IoOperationBegin, 1, 30).Io() = model.IoArgs{Handle: 1, Bytes: 4, Match: 80}
	*in.Add(model.IoOperationComplete, 1, 40).Io() = model.IoArgs{Handle: 1, Bytes: 8, Match: 70}
	*in.Add(model.IoOperationCancelled, 1, 50).Io() = model.IoArgs{Handle: 1, Match: 80}
	*in.Add(model.IoOperationComplete, 1, 60).Io() = model.IoArgs{Handle: 1, Bytes: 2, Match: 90}
	*in.Add(model.IoSeek, 1, 70).Io() = model.IoArgs{Handle: 1, Offset: -1, Whence: 2, Position: 7}
	*in.Add(model.IoTryLock, 1, 80).Handle() = model.HandleArgs{Handle: 1, LockType: 1}
	in.Add(model.IoDeleteFile, 1, 90).Handle().File = other
	*in.Add(model.IoOperationBegin, 1, 100).Io() = model.IoArgs{Handle: 1, Bytes: 6}
	*in.Add(model.IoOperationComplete, 1, 110).Io() = model.IoArgs{Handle: 1, Bytes: math.MaxUint64}
	out, ledger := copied(t, in, plainIo, convert.Options{})
	expectFields(t, out,
		"1@10 FileOperation handle=1 flags=sync",
		"1@20 FileBegin match=1",
		"1@30 FileBegin match=2",
		"1@40 FileEnd handle=1 op=write flags=async bytes=8 match=1",
		"1@50 FileEnd handle=1 op=read flags=failed match=2",
		"1@60 FileOperation handle=1 op=31 bytes=2",
		"1@70 FileOperation handle=1 op=seek bytes=7",
		"1@80 FileOperation handle=1 op=lock flags=failed|read_lock",
		"1@90 FileOperation handle=2 op=unlink",
		"1@100 FileBegin match=3",
		"1@110 FileEnd handle=1 op=read flags=failed match=3")
	if got := out.Defs.Handles.At(2).File; got != other {
		t.Errorf("the unlinked file is %d", got)
	}
	expectNote(t, ledger, model.FieldLost, model.IoOperationComplete, 1)
}
