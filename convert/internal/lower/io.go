package lower

import "github.com/tracecvt/tracecvt/model"

// flagPairs relates the flags of a file operation to those of a record of a handle.
type flagPairs []struct{ file, handle uint32 }

var (
	transferFlags = flagPairs{{model.FileIsAsync, model.IoNonBlocking}, {model.FileIsCollective, model.IoCollective}}
	statusFlags   = flagPairs{{model.FileIsAsync, model.StatusAsync}, {model.FileIsSync, model.StatusSync}, {model.FileIsDirect, model.StatusAvoidCaching}}
	// ioModes are the operations that have a begin and a completion on a handle.
	ioModes = []model.FileOp{model.IoRead: model.FileRead, model.IoWrite: model.FileWrite, model.IoFlush: model.FileSync}
	// instantKinds are a handle's records of the other operations.
	instantKinds = [256]model.Kind{
		model.FileOpen: model.IoCreateHandle, model.FileClose: model.IoDestroyHandle, model.FileSeek: model.IoSeek,
		model.FileUnlink: model.IoDeleteFile, model.FileLock: model.IoAcquireLock, model.FileUnlock: model.IoReleaseLock,
	}
)

// toHandle also returns the flags that have no counterpart.
func (pairs flagPairs) toHandle(file uint32) (handle, rest uint32) {
	for _, pair := range pairs {
		if file&pair.file != 0 {
			handle |= pair.handle
			file &^= pair.file
		}
	}
	return handle, file
}

func (pairs flagPairs) toFile(handle uint32) (file uint32) {
	for _, pair := range pairs {
		if handle&pair.handle != 0 {
			file |= pair.file
		}
	}
	return file
}

// fileOperations converts between file operations and the records of handles, whichever the sink takes.
func fileOperations(l *lowering) {
	switch takesFileOperations := l.takes(model.FileOperation, model.FileBegin, model.FileEnd); {
	case takesFileOperations && !l.takes(model.IoOperationBegin):
		fromHandles(l)
	case !takesFileOperations && l.takes(model.IoOperationBegin, model.IoOperationComplete):
		toHandles(l)
	}
}
