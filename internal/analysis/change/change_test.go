package change

import "testing"

func TestChangesAreToldApart(t *testing.T) {
	for want, r := range map[string]Region{
		"new":                 {CallsB: 1, ExclusiveB: 5},
		"gone":                {CallsA: 1, ExclusiveA: 5},
		"same":                {CallsA: 10, CallsB: 10, ExclusiveA: 1000, ExclusiveB: 1010},
		"slower":              {CallsA: 1000, CallsB: 1001, ExclusiveA: 1000, ExclusiveB: 2000},
		"called more":         {CallsA: 1, CallsB: 3},
		"called more, slower": {CallsA: 10, CallsB: 20, ExclusiveA: 1000, ExclusiveB: 4000},
		"called less, slower": {CallsA: 20, CallsB: 10, ExclusiveA: 1000, ExclusiveB: 1000},
		"faster":              {CallsA: 10, CallsB: 10, ExclusiveA: 1000, ExclusiveB: 900, WaitingA: 500, WaitingB: 500},
		"waits more":          {CallsA: 10, CallsB: 10, ExclusiveA: 1000, ExclusiveB: 2000, WaitingB: 900},
	} {
		if got := describe(&r); got != want {
			t.Errorf("%+v is %q, want %q", r, got, want)
		}
	}
}
