package formats_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zlib"

	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

type member = testkit.Member

const packedCall = `NCPUS 1
CLKPERIOD 1e-06
SYMBOL "A" 1 "f"
0 EXCHANGE ON CPUID 1 DOWNTO "A" 1 CLUSTER 0
1 EXCHANGE ON CPUID 1 UPTO "NOACT" CLUSTER 0
`

// checkPacked wants a trace to read the same from each kind of archive, packed as on macOS.
func checkPacked(t *testing.T, format *model.Format) {
	endings := []string{".tar", ".TAR.GZ", ".tar.zst", ".Zip"}
	for i, found := range samples(t, format) {
		members := []member{{Name: "./run/README", Content: "A run.\n"}}
		for _, file := range found.Files() {
			name := filepath.ToSlash(testkit.Must(filepath.Rel(filepath.Dir(found.Paths[0]), file)))
			content := string(testkit.Must(os.ReadFile(file)))
			members = append(members, member{Name: "./run/" + name, Content: content})
			if file == found.Paths[0] {
				members = append(members, member{Name: "run/._" + name, Content: content}, member{Name: "__MACOSX/" + name, Content: content})
			}
		}
		outside := open(t, found.Paths...)
		for k, ending := range endings {
			if i > 0 && k != i%len(endings) {
				continue
			}
			inside := open(t, testkit.Pack(t, filepath.Join(t.TempDir(), "run"+ending), members...))
			if inside.Format != format || len(inside.Streams()) != len(outside.Streams()) {
				t.Fatalf("%s in a %s is %s with %d streams", found.Name, ending, inside.Format.Name, len(inside.Streams()))
			}
			for stream := range inside.Streams() {
				if !slices.Equal(recordsOf(t, inside, stream, readOptions()), recordsOf(t, outside, stream, readOptions())) {
					t.Errorf("%s: stream %d differs in a %s", found.Name, stream, ending)
				}
			}
		}
	}
}

// countPacked reads a whole trace, and tells whether a part of it was missing.
func countPacked(t *testing.T, path string, salvage bool) (events int, isPartial bool, err error) {
	t.Helper()
	trace, err := formats.Open(t.Context(), formats.OpenOptions{Salvage: salvage, Jobs: 1}, path)
	if err != nil {
		return 0, false, err
	}
	defer trace.Close()
	summary, err := analysis.Info(t.Context(), trace, convert.Options{Salvage: salvage, Jobs: 1})
	if err != nil {
		return 0, false, err
	}
	isMissing := func(note model.Note) bool { return note.Effect == model.Missing }
	return int(summary.Events), slices.ContainsFunc(trace.Findings().Notes(), isMissing), nil
}

func wantPackedError(t *testing.T, path, want string) {
	t.Helper()
	if _, _, err := countPacked(t, path, false); err == nil || !strings.Contains(filepath.ToSlash(err.Error()), want) {
		t.Errorf("%s: got %v, want %q", filepath.Base(path), err, want)
	}
}

func fileWith(t *testing.T, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	testkit.NoError(t, os.WriteFile(path, content, 0o666))
	return path
}

func TestArchivesWithSeveralTracesOrNone(t *testing.T) {
	dir := t.TempDir()
	two := testkit.Pack(t, filepath.Join(dir, "two.zip"), member{Name: `a\t.vtf`, Content: packedCall},
		member{Name: "b/t.vtf.gz", Content: string(testkit.Gzip([]byte(packedCall)))})
	wantPackedError(t, two, "two.zip: holds 2 traces")
	wantPackedError(t, two+"/c", "two.zip/c: no such file or folder in the archive")
	for _, path := range []string{two + "/a/t.vtf", two + "/b/"} {
		if events, _, err := countPacked(t, path, false); events != 2 {
			t.Errorf("%s: %d events, %v", path, events, err)
		}
	}
	wantPackedError(t, testkit.Pack(t, filepath.Join(dir, "empty.zip")), "empty.zip: no trace in this archive")
	inner := member{Name: "inner.tar", Content: string(testkit.Tar(member{Name: "t.vtf", Content: packedCall}))}
	wantPackedError(t, testkit.Pack(t, filepath.Join(dir, "outer.tgz"), inner), "the archives inside it are not opened")
	plain := fileWith(t, "t.vtf", []byte(packedCall))
	wantPackedError(t, testkit.Pack(t, filepath.Join(dir, "link.tar"), member{Name: "t.vtf", Symlink: plain}), "link.tar: no trace")
	for _, paths := range [][]string{{two, plain}, {plain, two}, {two + "/a/t.vtf", plain}} {
		_, err := formats.Open(t.Context(), formats.OpenOptions{}, paths...)
		wantUsage(t, err, "no other input can go with it")
	}
}

func TestDamagedArchives(t *testing.T) {
	members := []member{{Name: "t.vtf", Content: packedCall}, {Name: "notes", Content: strings.Repeat("word ", 400)}}
	plain, compressed := testkit.Tar(members...), testkit.Gzip(testkit.Tar(members...))
	flip := func(content []byte, offset int) []byte {
		content = slices.Clone(content)
		content[offset] ^= 1
		return content
	}
	zipped := testkit.Zip(members...)
	for want, content := range map[string][]byte{
		"run: in member notes: the archive is truncated":    plain[:2000],
		"run: after member t.vtf: the archive is truncated": plain[:1024],
		"run: after member t.vtf: archive/tar: invalid":     flip(plain, 1030),
		"run: after member notes: gzip: invalid checksum":   flip(compressed, len(compressed)-6),
		"run: after member notes: the archive is truncated": compressed[:len(compressed)-3],
		"bytes of content: zip: checksum error":             flip(zipped, bytes.Index(zipped, []byte("PK\x01\x02"))+16),
	} {
		path := fileWith(t, "run", content)
		wantPackedError(t, path, want)
		if events, isPartial, err := countPacked(t, path, true); events != 2 || !isPartial {
			t.Errorf("%s: salvaged %d events, partial %v, %v", want, events, isPartial, err)
		}
	}
	wantPackedError(t, fileWith(t, "run", zipped[:len(zipped)-30]), "run: its list of members: damaged")
	if _, _, err := countPacked(t, fileWith(t, "padded", append(compressed, make([]byte, 500)...)), false); err != nil {
		t.Error(err)
	}
}

func TestAnUnreadableRankIsMissed(t *testing.T) {
	zipped := testkit.Zip(testkit.Members(t, testkit.Repo(t, "testdata", "tau", "mpi-threads"), "")...)
	const flags = 8 // of the last member, in the list at the end
	zipped[bytes.LastIndex(zipped, []byte("PK\x01\x02"))+flags] |= 1
	traces, err := formats.FindPacked(t.Context(), fileWith(t, "run.zip", zipped))
	if len(traces) != 1 || err == nil {
		t.Fatalf("found %v, %v", traces, err)
	}
	_, err = formats.Open(t.Context(), formats.OpenOptions{}, traces[0].Paths...)
	if err == nil || !strings.Contains(err.Error(), "tautrace.3.0.1.trc: is encrypted") {
		t.Errorf("got %v", err)
	}
}

func TestArchivesExpandOnlySoFar(t *testing.T) {
	testkit.Oracle(t)
	const want = "expands to more than 256 times"
	dir := t.TempDir()
	// Each layer alone, and each member alone, is within the limit.
	large := packedCall + strings.Repeat(strings.Repeat(" ", 1023)+"\n", 48<<10)
	twice := func(content, ending string) []member {
		return []member{{Name: "tautrace.0.0.0.trc" + ending, Content: content}, {Name: "tautrace.1.0.0.trc" + ending, Content: content}}
	}
	thread := string(testkit.Must(os.ReadFile(testkit.Repo(t, "testdata", "tau", "mpi-threads", "tautrace.0.0.0.trc"))))
	wantPackedError(t, testkit.Pack(t, filepath.Join(dir, "nested.tgz"), twice(string(testkit.Gzip([]byte(thread+large))), ".gz")...), want)
	wantPackedError(t, testkit.Pack(t, filepath.Join(dir, "members.zip"), twice(packedCall+strings.Repeat(" ", 60<<20), "")...), want)

	links := []member{{Name: "0", Content: large[len(packedCall):][:1<<20]}}
	for i := range 400 {
		links = append(links, member{Name: fmt.Sprint("link", i), HardLink: "0"})
	}
	wantPackedError(t, testkit.Pack(t, filepath.Join(dir, "links.tgz"), links...), want)

	var deflated bytes.Buffer
	w := zlib.NewWriter(&deflated)
	testkit.Must(w.Write(bytes.Repeat([]byte(strings.Repeat(" ", 1023)+"\n"), 96<<10)))
	testkit.NoError(t, w.Close())
	otf := []member{{Name: "t.otf", Content: "1:1\n"}, {Name: "t.0.def", Content: "DP1NM\"a\"\n"}, {Name: "t.1.events.z", Content: deflated.String()}}
	wantPackedError(t, testkit.Pack(t, filepath.Join(dir, "otf.zip"), otf...), want)
}

func TestSparseMembers(t *testing.T) {
	testkit.Oracle(t)
	dir := t.TempDir()
	testkit.Run(t, "tar", "-xzf", testkit.Corpus(t, "otf2-sion/one-file.tar.gz")[0], "-C", dir)
	sion := filepath.Join(dir, "one-file", "sion")
	events := filepath.Join(sion, "traces", "0.evt")
	testkit.Run(t, "cp", "--sparse=always", events, events+".sparse")
	testkit.NoError(t, os.Rename(events+".sparse", events))
	pack := func(style string) string {
		archive := filepath.Join(t.TempDir(), "run.tar")
		testkit.Run(t, "tar", "-cSf", archive, "--format", style, "-C", sion, "traces.otf2", "traces.def", "traces.srm", "traces/0.evt")
		return archive
	}
	for _, style := range []string{"gnu", "pax"} {
		if count, _, err := countPacked(t, pack(style), false); count != 66 {
			t.Errorf("%s: %d events, %v", style, count, err)
		}
	}
	testkit.NoError(t, os.Truncate(events, 1<<33))
	for _, style := range []string{"gnu", "pax"} {
		wantPackedError(t, pack(style), "traces/0.evt: expands to more than")
	}
}

// FuzzPacked wants any archive to give traces that lie inside it, and salvaging to read them or fail cleanly.
func FuzzPacked(f *testing.F) {
	members := []member{
		{Name: "../a/t.vtf", Content: packedCall}, {Name: "/b/t.vtf.gz", Content: string(testkit.Gzip([]byte(packedCall)))},
		{Name: "c/t.otf", Content: "1:1\n"}, {Name: "c/t.0.def", Content: "DP1NM\"a\"\n"}, {Name: "c/t.1.events", Content: "1\n*1\nE1\n"},
	}
	f.Add(testkit.Zip(members...))
	f.Add(testkit.Tar(append(members, member{Name: "d", HardLink: "../a/t.vtf"}, member{Name: "e", Symlink: "d"})...))
	f.Add(testkit.Gzip(testkit.Tar(members...)))
	f.Fuzz(func(t *testing.T, content []byte) {
		path := fileWith(t, "archive", content)
		traces, _ := formats.FindPacked(t.Context(), path)
		for _, found := range traces {
			for _, inner := range found.Paths {
				name, isInside := strings.CutPrefix(inner, path+string(filepath.Separator))
				if !isInside || !fs.ValidPath(filepath.ToSlash(name)) {
					t.Fatalf("the path %q", inner)
				}
			}
			if _, _, err := countPacked(t, found.Paths[0], true); errors.Is(err, formats.ErrUsage) {
				t.Fatal(err)
			}
		}
	})
}

func TestACompressedFileThatGivesNothingIsDamagedAndNotEmpty(t *testing.T) {
	path := fileWith(t, "cut.json.gz", []byte("\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03"))
	_, err := formats.Open(t.Context(), formats.OpenOptions{Salvage: true}, path)
	if _, isDamage := errors.AsType[*model.DamageError](err); !isDamage {
		t.Errorf("got %v", err)
	}
}
