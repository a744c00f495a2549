package tracecvt_test

// This file imports only what a program outside the module can.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/model"
)

// steps is a format of one location, with a line "TIME + NAME" for an enter and "TIME - NAME" for a leave.
var steps = model.Format{
	Name: "steps", Title: "Steps", Endings: []string{".steps"}, Holds: stepKinds,
	Options:  []model.Option{{Name: "steps-fault", Usage: "write leaves one tick late: silently, or declared"}},
	IsStream: func(string) bool { return true },
	Open:     openSteps,
	Create: func(out model.Output) (model.Sink, error) {
		return &stepSink{out: out.Stream, fault: out.Options["steps-fault"]}, nil
	},
}

var (
	stepKinds   = model.KindSet{}.With(model.Enter, model.Leave, model.DefString, model.DefRegion, model.DefLocation)
	errRegister = formats.Register(&steps)
)

type stepSource struct {
	defs   model.Definitions
	events []model.Event
}

func openSteps(_ context.Context, in model.Input) (model.Source, error) {
	content, err := io.ReadAll(io.NewSectionReader(in.Parts[0], 0, in.Parts[0].Size))
	if err != nil {
		return nil, err
	}
	s := new(stepSource)
	s.defs.Header.Format = "steps"
	s.defs.Clock.Resolution = 1e9
	only := s.defs.Locations.Add(model.Location{Name: s.defs.Intern("only")})
	regions := map[string]model.Ref[model.Region]{}
	for line := range bytes.Lines(content) {
		e := model.Event{Location: only}
		var sign, name string
		if _, err := fmt.Sscan(string(line), &e.Time, &sign, &name); err != nil {
			return nil, &model.DamageError{Path: in.Parts[0].Path, Err: err}
		}
		if regions[name] == 0 {
			regions[name] = s.defs.Regions.Add(model.Region{Name: s.defs.Intern(name)})
		}
		e.Kind = map[string]model.Kind{"+": model.Enter, "-": model.Leave}[sign]
		e.Call().Region = regions[name]
		s.events = append(s.events, e)
	}
	return s, nil
}

func (s *stepSource) Definitions() *model.Definitions { return &s.defs }
func (s *stepSource) Findings() *model.Ledger         { return nil }
func (s *stepSource) Close() error                    { return nil }

func (s *stepSource) Streams() []model.Stream {
	return []model.Stream{{Locations: []model.Ref[model.Location]{1}}}
}

func (s *stepSource) Open(int, model.ReadOptions) (model.Reader, error) { return s, nil }

func (s *stepSource) Read(b *model.Batch) error {
	b.Events = append(b.Events, s.events...)
	return io.EOF
}

type stepSink struct {
	out    io.Writer
	fault  string
	defs   *model.Definitions
	ledger *model.Ledger
}

func (s *stepSink) Needs(*model.Definitions) model.Needs { return model.Needs{Kinds: stepKinds} }
func (s *stepSink) Open(int, int) (model.Writer, error)  { return s, nil }
func (s *stepSink) End(context.Context) error            { return nil }
func (s *stepSink) Close() error                         { return nil }

func (s *stepSink) Begin(defs *model.Definitions, ledger *model.Ledger) ([]model.Stream, error) {
	s.defs, s.ledger = defs, ledger
	return []model.Stream{{Locations: []model.Ref[model.Location]{1}}}, nil
}

func (s *stepSink) Write(b *model.Batch) error {
	for _, e := range b.Events {
		sign := map[model.Kind]string{model.Enter: "+", model.Leave: "-"}[e.Kind]
		if e.Kind == model.Leave && s.fault != "" {
			e.Time++
		}
		if e.Kind == model.Leave && s.fault == "declared" {
			s.ledger.Add(model.FieldLost, e.Kind, model.Cause{Code: "late-leave", Fields: "time", Reason: "written one tick late"})
		}
		if _, err := fmt.Fprintln(s.out, e.Time, sign, s.defs.Text(s.defs.Regions.At(e.Call().Region).Name)); err != nil {
			return err
		}
	}
	return nil
}

const someSteps = "0 + main\n10 + work\n40 - work\n100 - main\n"

func stepsFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "in.steps")
	if err := errors.Join(errRegister, os.WriteFile(path, []byte(content), 0o666)); err != nil {
		t.Fatal(err)
	}
	return path
}

func openTrace(t *testing.T, path string) *formats.Trace {
	t.Helper()
	trace, err := formats.Open(t.Context(), formats.OpenOptions{}, path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = trace.Close() })
	return trace
}

func TestAnOwnFormatIsAnalysed(t *testing.T) {
	ctx, path := t.Context(), stepsFile(t, someSteps)
	in := openTrace(t, path)
	info, err := analysis.Info(ctx, in, convert.Options{})
	if err != nil || info.Path != path || info.Format != "steps" || info.Events != 4 || info.Bytes != int64(len(someSteps)) {
		t.Errorf("info: %+v, %v", info, err)
	}
	profile, err := analysis.Stats(ctx, in, convert.Options{})
	if err != nil || len(profile.Regions) != 2 || profile.Regions[0].Exclusive != 70 || profile.Regions[1].Exclusive != 30 || len(profile.Notes) > 0 {
		t.Errorf("stats: %+v, %v", profile, err)
	}
	for content, want := range map[string]string{
		someSteps: "", someSteps + "50 + late\n60 - late\n": "time-backwards", someSteps + "torn": "unreadable",
	} {
		check, err := analysis.CheckFiles(ctx, formats.OpenOptions{}, convert.Options{}, stepsFile(t, content))
		if err != nil || check.OK != (want == "") || want != "" && check.Findings[0].Code != want {
			t.Errorf("check, want %q: %+v, %v", want, check, err)
		}
	}
	slower := openTrace(t, stepsFile(t, strings.Replace(someSteps, "40", "41", 1)))
	comparison, err := analysis.Diff(ctx, in, slower, analysis.DiffOptions{Show: 1})
	if err != nil || comparison.Count != 1 || comparison.First[0].What != "time" || comparison.A != path {
		t.Errorf("diff: %+v, %v", comparison, err)
	}
}

func TestAnOwnFormatIsConvertedBothWays(t *testing.T) {
	in, dir := stepsFile(t, someSteps), t.TempDir()
	there, back := filepath.Join(dir, "there.otf2"), filepath.Join(dir, "back.steps")
	if _, err := tracecvt.Convert(t.Context(), []string{in}, there, tracecvt.Options{Strict: true, Verify: true}); err != nil {
		t.Fatal(err)
	}
	if comparison, err := analysis.Diff(t.Context(), openTrace(t, in), openTrace(t, there), analysis.DiffOptions{}); err != nil || !comparison.Equal {
		t.Errorf("diff: %+v, %v", comparison, err)
	}
	options := tracecvt.Options{Verify: true, Cut: tracecvt.Cut{Regions: []string{"work"}}}
	report, err := tracecvt.Convert(t.Context(), []string{there}, back, options)
	if err != nil {
		t.Fatal(err)
	}
	if content, _ := os.ReadFile(back); string(content) != "10 + work\n40 - work\n" || report.Ledger.EventsRead != 4 || report.Ledger.EventsWritten != 2 {
		t.Errorf("%q, with the ledger %+v", content, report.Ledger)
	}
}

func TestWhatConvertRefusesLeavesNoOutput(t *testing.T) {
	fault := func(how string) map[string]string { return map[string]string{"steps-fault": how} }
	for name, test := range map[string]struct {
		options tracecvt.Options
		want    error
	}{
		"nothing":              {tracecvt.Options{Strict: true, Verify: true}, nil},
		"a declared change":    {tracecvt.Options{Verify: true, WriteOptions: fault("declared")}, nil},
		"a silent change":      {tracecvt.Options{Strict: true, Verify: true, WriteOptions: fault("silently")}, tracecvt.ErrVerify},
		"a loss":               {tracecvt.Options{Strict: true, Verify: true, WriteOptions: fault("declared")}, tracecvt.ErrLoss},
		"a misspelt option":    {tracecvt.Options{WriteOptions: map[string]string{"step-fault": ""}}, formats.ErrUsage},
		"a malformed cut":      {tracecvt.Options{Cut: tracecvt.Cut{Time: "soon"}}, formats.ErrUsage},
		"nothing to read back": {tracecvt.Options{To: "csv", Verify: true}, formats.ErrUsage},
	} {
		dir := t.TempDir()
		report, err := tracecvt.Convert(t.Context(), []string{stepsFile(t, someSteps)}, filepath.Join(dir, "out.steps"), test.options)
		left, _ := os.ReadDir(dir)
		if done := test.want == nil; !errors.Is(err, test.want) || (len(left) > 0) != done || (report.Status == tracecvt.Converted) != done {
			t.Errorf("%s: %v, leaving %v, with the report %+v", name, err, left, report)
		}
	}
}

func TestConvertKeepsItsInputAndAnEarlierOutput(t *testing.T) {
	in, earlier := stepsFile(t, someSteps), stepsFile(t, someSteps)
	options := tracecvt.Options{Cut: tracecvt.Cut{Regions: []string{"work"}}}
	if _, err := tracecvt.Convert(t.Context(), []string{in}, earlier, options); !errors.Is(err, fs.ErrExist) {
		t.Errorf("over an earlier output: %v", err)
	}
	options.Force = true
	if _, err := tracecvt.Convert(t.Context(), []string{in}, in, options); err == nil {
		t.Error("over the input: no error")
	}
	for _, path := range []string{in, earlier} {
		if content, _ := os.ReadFile(path); string(content) != someSteps {
			t.Errorf("%s now holds %q", path, content)
		}
	}
}
