package packed

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/tracecvt/tracecvt/internal/scratch"
)

// Shared is an archive that is listed and unpacked once for all of its traces.
type Shared struct {
	path, folder string

	mutex sync.Mutex
	users int
	index *index // nil until it is needed
}

type sharedKey struct{}

// Share prepares the archive at path for a number of users. Its scratch file goes in folder, which
// has to outlast them all.
func Share(path, folder string, users int) *Shared {
	return &Shared{path: filepath.Clean(path), folder: folder, users: users}
}

// Use returns a context under which [Open] takes the shared archive. Done ends that use.
// With a nil archive it changes nothing.
func (s *Shared) Use(ctx context.Context) (_ context.Context, done func()) {
	if s == nil {
		return ctx, func() {}
	}
	return context.WithValue(ctx, sharedKey{}, s), func() {
		s.mutex.Lock()
		s.users--
		isLast := s.users == 0
		s.mutex.Unlock()
		if isLast {
			s.Close()
		}
	}
}

// Close frees the scratch space, also if some users never came.
func (s *Shared) Close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.index != nil {
		_ = s.index.close() // scratch space only
		s.index = nil
	}
}

func sharedIn(ctx context.Context, path string) *Shared {
	if s, ok := ctx.Value(sharedKey{}).(*Shared); ok && s.path == filepath.Clean(path) {
		return s
	}
	return nil
}

func (s *Shared) open(ctx context.Context) *index {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.index == nil {
		s.index = newIndex(scratch.WithFolder(ctx, s.folder), s.path)
		s.index.listFile()
	}
	return s.index
}
