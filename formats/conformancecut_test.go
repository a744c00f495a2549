package formats_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// calls has the times at which each location enters a call, which closing the open calls leaves
// alone, and the names that are called.
type calls struct {
	times map[model.Ref[model.Location]][]uint64
	names map[string]bool
}

// hasNamesBeyond reports whether c calls something that other does not.
func (c calls) hasNamesBeyond(other calls) bool {
	for name := range c.names {
		if name != "" && !other.names[name] {
			return true
		}
	}
	return false
}

// startingWith returns the calls of a location whose first ones are those given, or nil. Damage
// can change the references and the names of locations.
func (c calls) startingWith(first []uint64) []uint64 {
	for _, times := range c.times {
		if len(first) <= len(times) && slices.Equal(first, times[:len(first)]) {
			return times
		}
	}
	return nil
}

func readCalls(t *testing.T, source model.Source, salvage bool) (calls, *model.Ledger, error) {
	all := new(testkit.Trace)
	ledger, err := convert.Copy(t.Context(), all.Sink(consume.Everything()), source, convert.Options{Jobs: 1, Salvage: salvage})
	entered := calls{map[model.Ref[model.Location]][]uint64{}, map[string]bool{}}
	for i := range all.Events {
		if e := &all.Events[i]; e.Kind == model.Enter {
			entered.times[e.Location] = append(entered.times[e.Location], e.Time)
			entered.names[all.Defs.Text(all.Defs.Regions.At(e.Call().Region).Name)] = true
		}
	}
	return entered, ledger, err
}

// stubSize is so little of a file that a decoder may take it for no trace, and not for a damaged one.
const stubSize = 20

// cutPlaces returns sizes below size: close together near both ends, and spread between them.
func cutPlaces(size int) []int {
	between := 17
	if testkit.Race {
		between = 3
	}
	places := []int{0, 1, 5, stubSize, size - 9, size - 2, size - 1}
	for i := 1; i < between; i++ {
		places = append(places, size*i/between)
	}
	slices.Sort(places)
	return slices.DeleteFunc(slices.Compact(places), func(place int) bool { return place < 0 || place >= size })
}

// checkCutFiles cuts each file of a trace short at many places.
func checkCutFiles(t *testing.T, format *model.Format) {
	sample, folder := samples(t, format)[0], t.TempDir()
	home := filepath.Dir(sample.Paths[0])
	testkit.NoError(t, os.CopyFS(folder, os.DirFS(home)))
	copyOf := func(path string) string {
		name, err := filepath.Rel(home, path)
		testkit.NoError(t, err)
		return filepath.Join(folder, name)
	}
	var paths []string
	for _, path := range sample.Paths {
		paths = append(paths, copyOf(path))
	}
	read := func(salvage bool) (calls, *model.Ledger, error) {
		in, err := formats.Open(t.Context(), formats.OpenOptions{Format: format.Name, Jobs: 1, Salvage: salvage}, paths...)
		if err != nil {
			return calls{}, nil, err
		}
		defer in.Close()
		return readCalls(t, in, salvage)
	}
	whole, _, err := read(false)
	testkit.NoError(t, err)
	keepsAPart := false
	for _, file := range sample.Files() {
		content, err := os.ReadFile(file)
		testkit.NoError(t, err)
		for _, size := range cutPlaces(len(content)) {
			testkit.NoError(t, os.WriteFile(copyOf(file), content[:size], 0o666))
			for _, times := range checkCut(t, copyOf(file), size, whole, read).times {
				keepsAPart = keepsAPart || len(times) < len(whole.startingWith(times))
			}
		}
		testkit.NoError(t, os.WriteFile(copyOf(file), content, 0o666))
	}
	if !keepsAPart {
		t.Error("salvage never keeps the calls of a location up to the damage")
	}
}

// checkCut reads a damaged trace without salvage and with it, and returns what had to be salvaged.
func checkCut(t *testing.T, file string, size int, whole calls, read func(salvage bool) (calls, *model.Ledger, error)) calls {
	cut := fmt.Sprintf("%s cut to %d bytes", filepath.Base(file), size)
	wantPrefix := func(kept calls) {
		for location, times := range kept.times {
			if whole.startingWith(times) == nil {
				t.Errorf("%s: the %d calls of location %d are no prefix of what it had", cut, len(times), location)
			}
		}
	}
	wantDamage := func(err error) {
		if size <= stubSize && strings.Contains(err.Error(), file) {
			return
		}
		if damage, ok := errors.AsType[*model.DamageError](err); !ok || damage.Path == "" {
			t.Errorf("%s: got %v, want a DamageError with a path", cut, err)
		}
	}
	kept, ledger, err := read(false)
	if err == nil { // a text file can end after any line
		wantPrefix(kept)
		wantBalanced(t, ledger)
		return calls{}
	}
	wantDamage(err)
	kept, ledger, err = read(true)
	if err != nil { // too little is left
		wantDamage(err)
		return calls{}
	}
	// A decoder that has lost the definitions may make up others, and then read more coarsely.
	if !kept.hasNamesBeyond(whole) {
		wantPrefix(kept)
	}
	wantBalanced(t, ledger)
	if !slices.ContainsFunc(ledger.Notes(), func(n model.Note) bool { return n.Effect == model.Missing }) {
		t.Errorf("%s: salvage does not say that anything is missing", cut)
	}
	return kept
}
