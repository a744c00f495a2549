package eztrace_test

import (
	"bytes"
	"io"
	"os"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/formats/eztrace"
	"github.com/tracecvt/tracecvt/formats/paje"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func inputOf(data []byte, salvage bool) model.Input {
	part := model.Part{ReaderAt: bytes.NewReader(data), Path: "fuzz", Size: int64(len(data))}
	return model.Input{Parts: []model.Part{part}, Jobs: 1, Salvage: salvage}
}

func streamTo(t *testing.T, format *model.Format, to io.Writer, source model.Source, salvage bool) error {
	options := map[string]string{}
	for _, option := range format.Options {
		options[option.Name] = option.Default
	}
	sink := testkit.Must(format.Create(model.Output{Path: "out" + format.Endings[0], Stream: to, Options: options, Jobs: 1}))
	if closer, ok := sink.(io.Closer); ok {
		defer closer.Close()
	}
	_, err := convert.Copy(t.Context(), sink, source, convert.Options{Jobs: 1, Salvage: salvage})
	return err
}

// FuzzDecode takes archives, so that one input has several ranks. What it writes must read back.
func FuzzDecode(f *testing.F) {
	for _, folder := range glob(bundled(f, "*")) {
		if len(rankFiles(folder)) > 0 {
			path, _ := save(f, openTrace(f, formats.OpenOptions{}, folder), "seed.litl")
			f.Add(testkit.Must(os.ReadFile(path)), true)
		}
	}
	trace, _ := load(f, bundled(f, "mpi-cancel"))
	path, _ := save(f, forget(trace), "seed.litl")
	f.Add(testkit.Must(os.ReadFile(path)), false)

	f.Fuzz(func(t *testing.T, data []byte, salvage bool) {
		source, err := eztrace.Format.Open(t.Context(), inputOf(data, salvage))
		if err != nil || source.Definitions().Locations.Len() > 32 {
			return
		}
		var written bytes.Buffer
		if streamTo(t, &paje.Format, io.Discard, source, salvage) != nil {
			return
		}
		succeed(t, streamTo(t, &eztrace.Format, &written, source, salvage))
		back, err := eztrace.Format.Open(t.Context(), inputOf(written.Bytes(), false))
		succeed(t, err)
		succeed(t, streamTo(t, &paje.Format, io.Discard, back, false))
	})
}
