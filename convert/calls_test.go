package convert_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// scripted has an event every ten ticks: +name enters, -name leaves, >N switches to task N, and !N completes it.
func scripted(script string) *testkit.Trace {
	in := testkit.NewTrace(1)
	kinds := map[byte]model.Kind{'+': model.Enter, '-': model.Leave, '>': model.ThreadTaskSwitch, '!': model.ThreadTaskComplete}
	for i, word := range strings.Fields(script) {
		kind, time := kinds[word[0]], uint64(10*(i+1))
		task, err := strconv.Atoi(word[1:])
		if err == nil {
			in.Add(kind, 1, time).Thread().Generation = uint32(task)
		} else {
			in.Call(kind, 1, time, word[1:])
		}
	}
	return in
}

func TestCallsOnOneStack(t *testing.T) {
	for name, test := range map[string]struct{ script, want string }{
		"an overlap keeps its times": {"+a +b -a -b", "1@10 Enter a, 1@20 Enter b, 1@30 Leave a, 1@40 Leave b"},
		"a call ends with its caller": {"+a +b -a +c -c",
			"1@10 Enter a, 1@20 Enter b, 1@30 Leave b, 1@30 Leave a, 1@40 Enter c, 1@50 Leave c"},
		"a leave under another name": {"+a +b -c -a", "1@10 Enter a, 1@20 Enter b, 1@30 Leave b, 1@40 Leave a"},
		"a stray leave":              {"+a -c -a", "1@10 Enter a, 1@30 Leave a"},
		"a task suspends its caller": {"+a >1 +b -b !1 >0 -a",
			"1@10 Enter a, 1@20 Leave a, 1@30 Enter b, 1@40 Leave b, 1@60 Enter a, 1@70 Leave a"},
		"no switch follows a completion": {"+a >1 +b >2 +c -c !2 -b !1 -a",
			`1@10 Enter a, 1@20 Leave a, 1@30 Enter b, 1@40 Leave b, 1@50 Enter c, 1@60 Leave c,
			1@70 Enter b, 1@80 Leave b, 1@90 Enter a, 1@100 Leave a`},
	} {
		t.Run(name, func(t *testing.T) {
			needs := taking(model.Enter, model.Leave)
			needs.Calls = model.CallsOneStack
			out, _ := copied(t, scripted(test.script), needs, convert.Options{})
			expectStory(t, out, test.want)
		})
	}
}

func TestACompletedTaskForksNoTeam(t *testing.T) {
	in := scripted("+a >1 !1")
	in.Add(model.ThreadTeamBegin, 1, 40)
	in.Call(model.Enter, 1, 50, "b")
	in.Call(model.Leave, 1, 60, "b")
	in.Add(model.ThreadTeamEnd, 1, 70)
	in.Call(model.Leave, 1, 80, "a")
	needs := taking(model.Enter, model.Leave)
	needs.Calls = model.CallsPaired
	out, _ := copied(t, in, needs, convert.Options{})
	expectStory(t, out, "1@10 Enter a, 1@50 Enter b, 1@60 Leave b, 1@80 Leave a")
}

func TestOneWildTimeMovesNoOtherEvent(t *testing.T) {
	in := scripted("+a +b -b +c -c -a")
	in.Events[1].Time = 1 << 62
	needs := taking(model.Enter, model.Leave)
	needs.Monotonic = true
	out, ledger := copied(t, in, needs, convert.Options{})
	expectStory(t, out, "1@10 Enter a, 1@30 Enter b, 1@30 Leave b, 1@40 Enter c, 1@50 Leave c, 1@60 Leave a")
	expectNote(t, ledger, model.FieldLost, model.Enter, 1)
}
