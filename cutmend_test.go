package tracecvt

import "testing"

func TestWrongCutsGetASuggestion(t *testing.T) {
	names := []string{"MPI_Send", "MPI_Isend", "MPI_Barrier", "solve(int)"}
	pattern := func(wrong string) string { return mendPattern(wrong, names) }
	for _, c := range []struct {
		mend  func(string) string
		cases map[string]string
	}{
		{mendWindow, map[string]string{
			"5": "..5s", "10%": "..10%", "1-2": "1s..2s", "1..2ms": "1ms..2ms", "1.5s:2s": "1.5s..2s", "40..60%": "40%..60%",
			"2s..1s": "1s..2s", "3..": "3s..", "..3": "..3s", "1 to 2 sec": "1s..2s", "1S..2S": "1s..2s", "soon": "", "1x..2x": "",
		}},
		{mendRanks, map[string]string{"0..3": "0-3", "0:3": "0-3", "0 1": "0,1", "3-1": "1-3", "-3": "0-3", "[0-3]": "0-3", "all": ""}},
		{pattern, map[string]string{
			"MPI_Sned": "MPI_Send", "mpi_send": "MPI_Send", "mpi_*": "MPI_*", "^MPI_.*": "MPI_*", "MIP_*": "MPI_*",
			"barrier": "MPI_Barrier", "solve": "solve(int)", "other": "",
		}},
	} {
		for wrong, want := range c.cases {
			if got := c.mend(wrong); got != want {
				t.Errorf("%q is mended to %q, want %q", wrong, got, want)
			}
		}
	}
}
