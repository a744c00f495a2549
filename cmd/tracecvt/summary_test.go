package main

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func TestSummariesOfAllBundledTracesAreShortAndPlain(t *testing.T) {
	t.Parallel()
	var names []string
	for k := range model.Kinds() {
		names = append(names, k.String())
	}
	jargon := regexp.MustCompile(`\b(` + strings.Join(names, "|") + `|rewritten)\b|[{}\x00]`)
	runs := map[string]tracecvt.Options{
		"cut":    {To: "vtf3", Cut: tracecvt.Cut{Time: "30%..60%", Ranks: []string{"1"}}},
		"replay": {To: "otf2", ForReplay: true},
		"repair": {To: "perfetto", Cut: tracecvt.Cut{Repair: true, AlignClocks: true}, Anonymize: true},
	}
	for _, format := range formats.All() {
		if format.Create != nil {
			runs[format.Name] = tracecvt.Options{To: format.Name}
		}
	}
	for name, options := range runs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder := filepath.Join(t.TempDir(), strings.Repeat("long-name-", 9))
			reports := testkit.Must(tracecvt.Batch(t.Context(), []string{testkit.Repo(t, "testdata")}, folder, tracecvt.BatchOptions{Options: options}))
			summarised := 0
			for _, r := range reports {
				if r.Status != tracecvt.Converted {
					continue
				}
				summarised++
				said := summaryOf(r, 0).Brief()
				lines := strings.Split(strings.TrimSuffix(said, "\n"), "\n")
				if len(lines) > 6 || jargon.MatchString(said) {
					t.Errorf("the summary is long, or has %q:\n%s", jargon.FindString(said), said)
				}
				for _, line := range lines {
					if utf8.RuneCountInString(line) > 100 {
						t.Errorf("the line is too wide: %s", line)
					}
				}
				if !r.Ledger.Lossless && !mentionsLoss.MatchString(said) {
					t.Errorf("the summary hides the loss:\n%s", said)
				}
			}
			if summarised < 20 {
				t.Errorf("only %d traces were converted", summarised)
			}
		})
	}
}

var mentionsLoss = regexp.MustCompile(`(?m)^  (missing|lost|changed|and .*(lost|change|detail))`)

func TestColourCanBeRefused(t *testing.T) {
	for env, want := range map[[2]string]bool{{"xterm", ""}: true, {"xterm", "1"}: false, {"dumb", ""}: false, {"", ""}: false} {
		getenv := func(name string) string { return map[string]string{"TERM": env[0], "NO_COLOR": env[1]}[name] }
		if allowsColour(getenv) != want {
			t.Errorf("TERM and NO_COLOR %q: want %v", env, want)
		}
	}
}
