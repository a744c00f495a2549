package read

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// ioTarget is a file descriptor or the address of a stream. Nothing records which file it is.
type ioTarget struct {
	id       uint64
	isStream bool
}

// ioArguments reads a call's target and the bytes that it asks for.
type ioArguments func(fields) (ioTarget, uint64)

func bufferArguments(f fields) (ioTarget, uint64) {
	fd, _, count := f.Length(), f.Word(), f.Word()
	return ioTarget{id: fd}, count
}

func descriptorArgument(f fields) (ioTarget, uint64) {
	return ioTarget{id: f.Length()}, model.UnknownBytes
}

func streamArguments(f fields) (ioTarget, uint64) {
	_, size, items, stream := f.Word(), f.Word(), f.Word(), f.Word()
	return ioTarget{stream, true}, size * items
}

func stdioRules() []rule {
	const m = wire.ModuleStdio
	function := func(name string, role model.Role) *call { return newCall(name, model.ParadigmUnknown, role) }
	transfer := func(name string, code uint32, layout string, mode model.IoMode, read ioArguments) []rule {
		return scanned(read.scan, function(name, model.RoleFileIo).
			between(half{code, layout, read.begin(mode)}, half{code + 1, layout, read.complete}))
	}
	return slices.Concat(
		transfer("read", m|0x110, "ipp", model.IoRead, bufferArguments),
		transfer("pread", m|0x120, "ippp", model.IoRead, bufferArguments),
		transfer("readv", m|0x130, "ipi", model.IoRead, descriptorArgument),
		transfer("fread", m|0x140, "pppp", model.IoRead, streamArguments),
		transfer("write", m|0x210, "ipp", model.IoWrite, bufferArguments),
		transfer("pwrite", m|0x220, "ippp", model.IoWrite, bufferArguments),
		transfer("writev", m|0x230, "ipi", model.IoWrite, descriptorArgument),
		transfer("fwrite", m|0x240, "pppp", model.IoWrite, streamArguments),
		function("select", model.RoleWrapper).from(m|0x310, "ipp"),
		function("pselect", model.RoleWrapper).from(m|0x320, "ipp"),
		scanned(ioArguments(descriptorArgument).scan, function("lseek", model.RoleFileIo).
			between(half{m | 0x330, "ipi", (*thread).seek}, half{m | 0x331, "ipi", nil})),
		function("poll", model.RoleWrapper).from(m|0x340, "pi"),
		function("ppoll", model.RoleWrapper).from(m|0x350, "ppp"),
	)
}

func (read ioArguments) scan(s *firstPass, f fields) {
	target, _ := read(f)
	put(&s.files, target, 0)
}

func (read ioArguments) begin(mode model.IoMode) action {
	return func(t *thread, f fields) {
		target, bytes := read(f)
		top := t.top()
		top.id, top.file = t.newID(), t.files[target]
		*t.add(model.IoOperationBegin).Io() = model.IoArgs{Handle: top.file, Mode: mode, Bytes: bytes, Match: top.id}
	}
}

// complete has to infer the result, which is not recorded. It cannot be left unknown, since that is
// how a failure is marked. A call with a negative descriptor must have failed.
func (read ioArguments) complete(t *thread, f fields) {
	target, moved := read(f)
	switch {
	case !target.isStream && int32(target.id) < 0:
		moved = model.UnknownBytes
	case moved == model.UnknownBytes:
		moved = 0
		t.warn(sizeUnknown)
	default:
		t.warn(sizeInferred)
	}
	*t.add(model.IoOperationComplete).Io() = model.IoArgs{Handle: t.exiting.file, Bytes: moved, Match: t.exiting.id}
}

func (t *thread) seek(f fields) {
	fd, offset, whence := f.Length(), f.Word(), f.Int()
	args := t.add(model.IoSeek).Io()
	*args = model.IoArgs{Handle: t.files[ioTarget{id: fd}], Offset: int64(offset), Whence: uint8(whence), Position: model.UnknownBytes}
	if whence == model.SeekStart {
		args.Position = offset
	}
}

func (target ioTarget) String() string {
	if target.isStream {
		return fmt.Sprintf("stream %#x", target.id)
	}
	return fmt.Sprint("fd ", int32(target.id))
}

func (s *source) defineFiles() {
	libraries := map[bool]model.Ref[model.IoParadigm]{}
	for _, p := range s.processes {
		byName := func(a, b ioTarget) int { return cmp.Compare(a.String(), b.String()) }
		for _, target := range slices.SortedFunc(maps.Keys(p.files), byName) {
			if libraries[target.isStream] == 0 {
				library := model.IoParadigm{Identification: s.defs.Intern("POSIX"), Name: s.defs.Intern("POSIX I/O")}
				if target.isStream {
					library = model.IoParadigm{Identification: s.defs.Intern("ISOC"), Name: s.defs.Intern("ISO C I/O")}
				}
				libraries[target.isStream] = s.defs.IoParadigms.Add(library)
			}
			name := s.defs.Intern(fmt.Sprint(target, " of ", p.title()))
			file := s.defs.Files.Add(model.File{Name: name, Scope: s.defs.Processes.At(p.ref).Node})
			p.files[target] = s.defs.Handles.Add(model.Handle{Name: name, File: file, Paradigm: libraries[target.isStream]})
		}
	}
}
