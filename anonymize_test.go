package tracecvt

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/csv"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// marker is as long as "Linux", which it replaces in binary files.
const marker = "xyzzy"

// everyOutput has each encoder, with the options under which it writes further texts.
var everyOutput = map[string]map[string]string{
	"t.otf2": nil, "t.otf": nil, "z.otf": {"otf-compress": "true"}, "t.vtf": nil, "x.vtf.gz": {"vtf3-extend": "true"}, "t.bvt": nil,
	"t.litl": nil, "t.prv": nil, "t.json": nil, "t.pftrace": nil, "t.paje": nil, "t.csv": nil, "t.parquet": nil,
	"metrics.csv": {"table": "metrics"}, "messages.parquet": {"table": "messages"},
}

// ofEachFormat has a trace of each format that is read, with an output in that format if there is one.
var ofEachFormat = map[string]string{
	"otf2/every-record/traces.otf2": "t.otf2", "otf2/every-record/with-thumbnail": "t.otf2", "otf/every-record-long": "t.otf",
	"vtf3/every-record.vtf": "t.vtf", "vtf3/every-record.bvt": "t.bvt", "eztrace/user-events": "t.litl", "eztrace/user-codes": "t.litl",
	"paraver/two-ranks": "t.prv", "chrome/two-ranks": "t.json", "tau/mpi-threads": "t.otf2",
}

func TestEveryEncoderIsSearchedForTheMarker(t *testing.T) {
	for _, format := range formats.All() {
		isCovered := false
		for name := range everyOutput {
			isCovered = isCovered || slices.Contains(format.Endings, filepath.Ext(name))
		}
		if format.Create != nil && !isCovered && format.Name != "steps" {
			t.Errorf("no output in the format %s", format.Name)
		}
	}
}

// readable returns a file, and what it holds once that is decompressed.
func readable(member testkit.Member) []byte {
	content := []byte(member.Content)
	var unpacked []byte
	switch filepath.Ext(member.Name) {
	case ".gz":
		unpacked = testkit.Must(io.ReadAll(testkit.Must(gzip.NewReader(bytes.NewReader(content)))))
	case ".z":
		unpacked, _ = io.ReadAll(testkit.Must(zlib.NewReader(bytes.NewReader(content)))) // OTF leaves the stream unfinished
	case ".parquet":
		rows, reader := make([]parquet.Row, 1), parquet.NewReader(bytes.NewReader(content))
		for n, _ := reader.ReadRows(rows); n > 0; n, _ = reader.ReadRows(rows) {
			unpacked = fmt.Append(unpacked, rows[0])
		}
	}
	return slices.Concat([]byte(member.Name), content, unpacked)
}

// filesWith lists the files below a folder that have a word in any case, or in hexadecimal as OTF spells bytes.
func filesWith(t *testing.T, folder, word string) (names []string) {
	t.Helper()
	for _, member := range testkit.Members(t, folder, "") {
		content := bytes.ToLower(readable(member))
		if bytes.Contains(content, []byte(word)) || bytes.Contains(content, hex.AppendEncode(nil, []byte(word))) {
			names = append(names, member.Name)
		}
	}
	return names
}

func save(t *testing.T, source model.Source, path string, options map[string]string, tables ...*convert.Table) {
	t.Helper()
	out := testkit.Must(formats.Create(path, formats.CreateOptions{Options: options}))
	defer out.Close()
	_, err := convert.Copy(t.Context(), out, source, convert.Options{Tables: tables})
	if err == nil {
		err = out.Commit()
	}
	if err != nil {
		t.Fatal(err)
	}
}

func loaded(t *testing.T, source model.Source, tables ...*convert.Table) *testkit.Trace {
	t.Helper()
	trace := &testkit.Trace{Merged: true}
	testkit.Must(convert.Copy(t.Context(), trace.Sink(consume.Everything()), source, convert.Options{Tables: tables}))
	return trace
}

// plantIn adds the marker to all texts below a value.
func plantIn(v reflect.Value) {
	switch {
	case v.Kind() == reflect.String:
		v.SetString(v.String() + marker)
	case v.Type() == reflect.TypeFor[[]byte]() && v.Len() > 0:
		v.SetBytes(append(v.Bytes(), marker...))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			plantIn(v.Field(i))
		}
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			plantIn(v.Index(i))
		}
	}
}

// plant puts the marker in every text of a trace, and gives it each kind of text that it may lack.
func plant(trace *testkit.Trace) {
	defs, format := trace.Defs, trace.Defs.Header.Format
	defs.Header.Properties = append(defs.Header.Properties, model.Setting{Name: "A::B", Value: "c"})
	defs.Remarks.Add(model.Remark{})
	defs.Markers.Add(model.Marker{Time: trace.Events[0].Time, Class: defs.MarkerClasses.Add(model.MarkerClass{})})
	inline := defs.Attributes.Add(model.Attribute{Name: defs.Intern("inline"), Type: model.TypeBytes})
	named := defs.Attributes.Add(model.Attribute{Name: defs.Intern("named"), Type: model.TypeRef, Target: model.DefString})
	value := defs.Intern("only events use this").Value()
	defs.Strings.Add(model.String{Text: "nothing uses this"})
	plantIn(reflect.ValueOf(&defs.Header).Elem())
	defs.Header.Format = format
	for _, def := range defs.All() {
		if def.Kind() != model.DefRecordType { // the decoders' own words
			plantIn(reflect.ValueOf(def).Elem())
		}
	}
	last := trace.Events[len(trace.Events)-1]
	trace.Add(model.Comment, last.Location, last.Time)
	for i := range trace.Events {
		e := &trace.Events[i]
		if e.Kind == model.Comment || len(trace.Data(e)) > 0 {
			trace.SetData(e, append(trace.Data(e), marker...))
		}
		if e.Kind == model.Enter && i < 100 {
			trace.SetAttrs(e, append(trace.Attrs(e), model.Attr{Key: inline, Value: trace.AddBytes([]byte(marker))}, model.Attr{Key: named, Value: value}))
		}
	}
}

func expectNoMarker(t *testing.T, input string) {
	t.Helper()
	folder := t.TempDir()
	for name, options := range everyOutput {
		if _, err := Convert(t.Context(), []string{input}, filepath.Join(folder, name), Options{Anonymize: true, WriteOptions: options}); err != nil {
			t.Fatal(err)
		}
	}
	if leaks := filesWith(t, folder, marker); leaks != nil {
		t.Errorf("the marker is in %v", leaks)
	}
}

func TestTheMarkerInEveryTextIsInNoOutput(t *testing.T) {
	testkit.Oracle(t)
	for input, own := range ofEachFormat {
		t.Run(input, func(t *testing.T) {
			t.Parallel()
			trace := loaded(t, open(t, testkit.Repo(t, "testdata", input)))
			plant(trace)
			file := filepath.Join(t.TempDir(), marker, marker+own)
			save(t, trace, file, nil)
			expectNoMarker(t, file)

			// These would not be written as they are.
			for _, recordType := range trace.Defs.RecordTypes.All() {
				plantIn(reflect.ValueOf(&recordType.Fields).Elem())
			}
			for i := range trace.Events {
				trace.SetPrivate(&trace.Events[i], []byte(marker))
			}
			folder := t.TempDir()
			for name, options := range everyOutput {
				save(t, trace, filepath.Join(folder, name), options, convert.Anonymize(nil))
			}
			if leaks := filesWith(t, folder, marker); leaks != nil {
				t.Errorf("the marker is in %v", leaks)
			}
		})
	}
}

func TestTheSearchFindsTheMarkerInEveryOutput(t *testing.T) {
	trace := testkit.Random(1, testkit.RandomOptions{Steps: 100})
	plant(trace)
	for name, options := range everyOutput {
		folder := t.TempDir()
		save(t, trace, filepath.Join(folder, name), options)
		if filesWith(t, folder, marker) == nil {
			t.Errorf("%s lacks the marker even without --anonymize", name)
		}
	}
}

func TestTheMarkerInTheFilesOfEachFormatIsInNoOutput(t *testing.T) {
	testkit.Oracle(t)
	for input, c := range map[string]struct{ pattern, with string }{
		"eztrace/user-events":   {`Linux|tracer`, marker},
		"otf/every-record-long": {`"([^"\n]*)"`, `"${1}` + marker + `"`},
		"paraver/two-ranks":     {`(?m)^(\d+ +.*[a-z)])$`, "${1}" + marker},
		"tau/mpi-threads":       {`"([^"\n]*)"`, `"${1}` + marker + `"`},
		"chrome/two-ranks":      {`("(?:name|cat|host_name)": ?"[^"]*)"`, "${1}" + marker + `"`},
	} {
		t.Run(input, func(t *testing.T) {
			t.Parallel()
			folder, pattern := t.TempDir(), regexp.MustCompile(c.pattern)
			for _, member := range testkit.Members(t, testkit.Repo(t, "testdata", input), "") {
				if strings.HasPrefix(member.Name, "expected/") {
					continue
				}
				if filepath.Ext(member.Name) != ".trc" {
					member.Content = pattern.ReplaceAllStringFunc(member.Content, func(found string) string {
						planted := pattern.ReplaceAllString(found, c.with)
						return planted + found[min(len(planted), len(found)):]
					})
				}
				testkit.Must(0, os.WriteFile(filepath.Join(folder, strings.Replace(member.Name, "tracer", marker, 1)), []byte(member.Content), 0o666))
			}
			if filesWith(t, folder, marker) == nil {
				t.Fatal("nothing was planted")
			}
			expectNoMarker(t, folder)
		})
	}
}

func TestOnlyWholePublicNamesStay(t *testing.T) {
	for name, want := range map[string]string{
		"MPI_Send": "", "MPI_Send()  ": "", "MPI_Allreduce() C": "", "mpi_send_": "", "cuMemAlloc_v2": "", "cudaLaunchKernel": "", "PAPI_TOT_CYC": "",
		"pthread_mutex_lock": "", "!$omp barrier": "", "omp parallel": "", "MPI Rank 12": "", "trace 2: MPI Rank 0": "", "aten::addmm": "",
		"MPI_my_secret": "function_1", "cudaSecretKernel": "function_1", "PAPI_SECRET": "function_1", "MPI_Send secret": "function_1",
		"read(Secret&)": "function_1", "!$omp secret @a.c:1": "function_1", "alice@host": "function_1", "4711": "function_1", "_": "function_1",
		"!$omp parallel @secret.c:12": "!$omp parallel @place_1", "acc_compute@secret.f90:3": "acc_compute@place_1", "trace 2: secret": "trace 2: function_1",
	} {
		trace := testkit.NewTrace(1)
		region := trace.Region(name)
		defs := loaded(t, trace, convert.Anonymize(nil)).Defs
		if got := defs.Text(defs.Regions.At(region).Name); got != want && (want != "" || got != name) {
			t.Errorf("%q became %q", name, got)
		}
	}
}

func TestCharactersAndTheTraceIDAreHidden(t *testing.T) {
	trace := testkit.NewTrace(1)
	letter := model.Value{Type: model.TypeChar, Bits: 'x'}
	trace.Defs.Header = model.Header{TraceID: 7, Creator: "VampirTrace 5.14.4 built by me", Version: "1.12 mine"}
	trace.Defs.Properties.Add(model.Property{Value: letter})
	trace.SetAttrs(trace.Call(model.Point, 1, 1, "main"), []model.Attr{{Value: letter}})
	got := loaded(t, trace, convert.Anonymize(nil))
	header := got.Defs.Header
	if header.TraceID != 0 || header.Version != "" || !regexp.MustCompile(`^VampirTrace 5.14.4 text_\w+$`).MatchString(header.Creator) {
		t.Errorf("the header is %+v", header)
	}
	if got.Attrs(&got.Events[0])[0].Bits != '?' || got.Defs.Properties.At(1).Value.Bits != '?' {
		t.Error("a character has stayed")
	}
}

func TestTheMapLeadsBackToTheSameProfile(t *testing.T) {
	for input, own := range map[string]string{
		"otf2/eztrace2-mpi": "t.otf2", "eztrace/omp-pomp": "t.litl", "eztrace/mpi-hybrid": "t.otf2", "paraver/two-ranks": "t.prv", "vtf3/every-record.vtf": "t.vtf",
	} {
		folder, path := t.TempDir(), testkit.Repo(t, "testdata", input)
		output, names := filepath.Join(folder, own), filepath.Join(folder, "names.csv")
		testkit.Must(Convert(t.Context(), []string{path}, output, Options{AnonymizeMap: names, Verify: true}))
		originals := map[string]string{}
		for _, row := range testkit.Must(csv.NewReader(bytes.NewReader(testkit.Must(os.ReadFile(names)))).ReadAll()) {
			originals[row[1]] = row[2]
		}
		got := sumsOf(testkit.Must(analysis.Stats(t.Context(), open(t, output), convert.Options{})))
		restored := sums{}
		for key, n := range got {
			restored[regexp.MustCompile(`[a-z]+_\d+`).ReplaceAllStringFunc(key, func(name string) string { return originals[name] })] = n
		}
		if diff := cmp.Diff(sumsOf(testkit.Must(analysis.Stats(t.Context(), open(t, path), convert.Options{}))), restored); diff != "" {
			t.Errorf("%s (-original +restored):\n%s", input, diff)
		}
	}
}

func TestReplacedStringsReachNoOutput(t *testing.T) {
	trace := testkit.NewTrace(1)
	region := trace.Defs.Regions.At(trace.Call(model.Enter, 1, 1, marker).Call().Region)
	region.CanonicalName, region.File = region.Name, trace.Defs.Intern(marker+".c")
	parameter := trace.Defs.Parameters.Add(model.Parameter{Name: trace.Defs.Intern("mode")})
	for _, text := range []string{"kept", marker + " value"} {
		*trace.Add(model.ParameterString, 1, 2).Parameter() = model.ParameterArgs{Parameter: parameter, Text: trace.Defs.Intern(text)}
	}
	trace.Call(model.Leave, 1, 3, marker)
	rename := new(convert.Table)
	rename.On[model.DefRegion] = func(r *convert.Record) error {
		r.Def.(*model.Region).Name, r.Def.(*model.Region).File = r.Defs.Intern("renamed"), 0
		return nil
	}
	rename.On[model.DefSourceLine] = func(r *convert.Record) error {
		r.Drop()
		return nil
	}
	rename.On[model.ParameterString] = func(r *convert.Record) error {
		if r.Defs.Text(r.Event.Parameter().Text) != "kept" {
			r.Drop()
		}
		return nil
	}
	for _, from := range []string{"t.otf2", "t.otf", "t.vtf", "t.litl"} {
		input, folder := filepath.Join(t.TempDir(), from), t.TempDir()
		save(t, trace, input, nil)
		for name, options := range everyOutput {
			save(t, open(t, input), filepath.Join(folder, name), options, rename)
		}
		if leaks := filesWith(t, folder, marker); leaks != nil {
			t.Errorf("from %s, the old names are in %v", from, leaks)
		}
		if kept := filesWith(t, folder, "kept"); from == "t.otf2" && (!slices.Contains(kept, "t.def") || !slices.Contains(kept, "t.litl")) {
			t.Errorf("the string that an event uses is only in %v", kept)
		}
	}
}

func TestAPlainCopyKeepsUnusedStrings(t *testing.T) {
	trace := loaded(t, open(t, testkit.Repo(t, "testdata", "otf2", "eztrace2-mpi")))
	trace.Defs.Intern(marker)
	folder := t.TempDir()
	save(t, trace, filepath.Join(folder, "t.otf2"), nil)
	if filesWith(t, folder, marker) == nil {
		t.Error("the copy lacks a string of its source")
	}
}
