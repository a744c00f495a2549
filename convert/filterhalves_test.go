package convert_test

import (
	"slices"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func TestKeepTimeRestatesAndCompletesRequests(t *testing.T) {
	trace := fromZero(2)
	trace.Message(model.Isend, 1, 1, 2, 0, 8).Message().Request = 1
	trace.Message(model.Isend, 1, 2, 2, 1, 0).Message().Request = 2
	trace.Add(model.IsendComplete, 1, 12).Message().Request = 1
	trace.Message(model.Send, 1, 13, 2, 0, 8000)
	trace.Add(model.RequestCancelled, 1, 30).Message().Request = 2
	trace.Add(model.IrecvRequest, 2, 3).Message().Request = 1
	trace.Add(model.IrecvRequest, 2, 11).Message().Request = 2
	trace.Message(model.Irecv, 2, 15, 1, 0, 8000).Message().Request = 2
	for i := range uint64(20000) { // no distance is too far
		trace.Add(model.RequestTest, 2, 21+i).Message().Request = 1
	}
	trace.Message(model.Irecv, 2, 30000, 1, 0, 8).Message().Request = 1
	result, _ := filtered(t, trace, between(10, 20))
	expectStory(t, result, `1@10 Isend, 1@10 Isend, 2@10 IrecvRequest, 2@11 IrecvRequest, 1@12 IsendComplete, 1@13 Send,
		2@15 Irecv, 1@20 RequestCancelled, 2@20 Irecv`)
	if got, want := *result.Events[8].Message(), *trace.Events[len(trace.Events)-1].Message(); got != want {
		t.Errorf("the receive was completed as %+v, want %+v", got, want)
	}
}

func TestKeepTimeClipsANonBlockingCollective(t *testing.T) {
	trace := fromZero(2)
	for at, times := range map[location][4]uint64{1: {1, 12, 13, 30}, 2: {11, 25, 26, 31}} {
		for i := 0; i < len(times); i += 2 {
			trace.Add(model.CollectiveRequest, at, times[i]).Collective().Request = 7
			*trace.Add(model.CollectiveComplete, at, times[i+1]).Collective() = model.CollectiveArgs{Op: model.OpAllreduce, Comm: 1, Request: 7}
		}
	}
	result, _ := filtered(t, trace, between(10, 20))
	expectStory(t, result, "1@10 CollectiveRequest, 2@11 CollectiveRequest, 1@12 CollectiveComplete, 2@20 CollectiveComplete")
	if got := result.Events[3].Collective(); got.Op != model.OpAllreduce || got.Comm != 1 || got.Request != 7 {
		t.Errorf("the collective was completed as %+v", got)
	}
}

func TestKeepTimeForgetsNoLostOperation(t *testing.T) {
	trace := fromZero(1)
	for match := range uint64(70000) {
		trace.Add(model.RmaPut, 1, 1).Rma().Match = match
		trace.Add(model.RmaOpCompleteBlocking, 1, 1).Rma().Match = match
	}
	trace.Add(model.RmaOpCompleteRemote, 1, 11).Rma().Match = 3
	trace.Add(model.RmaWaitChange, 1, 12)
	result, _ := filtered(t, trace, between(10, 20))
	expectStory(t, result, "1@12 RmaWaitChange")
}

func TestDropKindsFollowsAnyNumberOfCollectives(t *testing.T) {
	trace := testkit.NewTrace(1)
	for request := range uint64(5000) {
		trace.Add(model.CollectiveRequest, 1, 1).Collective().Request = request
	}
	trace.Add(model.RequestTest, 1, 2)
	trace.Add(model.RequestTest, 1, 3).Message().Request = 5000
	result, _ := filtered(t, trace, withoutKinds(model.CollectiveRequest))
	expectStory(t, result, "1@3 RequestTest")
}

func TestDropKindsMakesNoMessageOfACancelledSend(t *testing.T) {
	trace := testkit.NewTrace(2)
	trace.Message(model.Isend, 1, 1, 2, 0, 0).Message().Request = 1
	trace.Message(model.Isend, 1, 2, 2, 0, 0).Message().Request = 2
	trace.Add(model.RequestCancelled, 1, 3).Message().Request = 1
	result, _ := copied(t, trace, consume.Everything(), chained(t, trace, convert.Options{}, withoutKinds(model.IsendComplete)))
	expectStory(t, result, "1@2 Send")
}

func addLink(trace *testkit.Trace, kind model.Kind, at location, time, link uint64, name string) {
	*trace.Add(kind, at, time).Link() = model.LinkArgs{Link: link, Region: trace.Region(name)}
}

func TestCutsKeepArrowsWhole(t *testing.T) {
	trace := fromZero(3)
	for link, arrow := range []struct {
		from, to   location
		tail, head uint64
	}{{1, 2, 5, 11}, {1, 2, 12, 13}, {2, 1, 15, 15}, {3, 1, 16, 17}, {1, 3, 18, 25}} {
		addLink(trace, model.ArrowTail, arrow.from, arrow.tail, uint64(link), "flow")
		addLink(trace, model.ArrowHead, arrow.to, arrow.head, uint64(link), "flow")
	}
	result, _ := filtered(t, trace, between(10, 20))
	expectStory(t, result, "1@12 ArrowTail, 2@13 ArrowHead, 1@15 ArrowHead, 2@15 ArrowTail, 3@16 ArrowTail, 1@17 ArrowHead")
	result, _ = filtered(t, trace, onlyAt(1, 2))
	expectStory(t, result, "1@5 ArrowTail, 2@11 ArrowHead, 1@12 ArrowTail, 2@13 ArrowHead, 1@15 ArrowHead, 2@15 ArrowTail")
	result, _ = filtered(t, trace, withoutKinds(model.ArrowHead))
	expectStory(t, result, "")
}

func TestCutsKeepDetachedCallsWhole(t *testing.T) {
	trace := fromZero(1)
	worker := addThread(trace, 1)
	addLink(trace, model.DetachedEnter, 1, 1, 1, "load")
	addLink(trace, model.DetachedEnter, 1, 12, 2, "store")
	addLink(trace, model.DetachedLeave, worker, 15, 1, "load")
	addLink(trace, model.DetachedLeave, 1, 30, 2, "done")
	result, _ := filtered(t, trace, between(10, 20))
	expectStory(t, result, "1@10 DetachedEnter, 1@12 DetachedEnter, 2@15 DetachedLeave, 1@20 DetachedLeave")
	if got := *result.Events[3].Link(); got != *trace.Events[1].Link() {
		t.Errorf("the call was left as %+v", got)
	}
	result, _ = filtered(t, trace, onlyAt(1))
	expectStory(t, result, "1@12 DetachedEnter, 1@30 DetachedLeave")
	result, _ = filtered(t, trace, withoutRegion("store"))
	expectStory(t, result, "1@1 DetachedEnter, 2@15 DetachedLeave")
}

func TestCutsKeepAStackForEachTask(t *testing.T) {
	trace := fromZero(1)
	trace.Defs.Parameters.Add(model.Parameter{})
	switchTo := func(time, task uint64) { trace.Add(model.OmpTaskSwitch, 1, time).Thread().Task = task }
	trace.Call(model.Enter, 1, 1, "main")
	switchTo(2, 1)
	trace.Call(model.Enter, 1, 3, "a")
	switchTo(4, 2)
	trace.Call(model.Enter, 1, 5, "b")
	switchTo(15, 1)
	trace.Add(model.ParameterInt, 1, 16)
	trace.Call(model.Leave, 1, 25, "a")
	switchTo(26, 2)
	trace.Call(model.Leave, 1, 27, "b")
	switchTo(28, 0)
	trace.Call(model.Leave, 1, 29, "main")
	result, _ := filtered(t, trace, between(10, 20))
	expectStory(t, result, `1@10 Enter main, 1@10 OmpTaskSwitch, 1@10 Enter a, 1@10 OmpTaskSwitch, 1@10 Enter b, 1@15 OmpTaskSwitch,
		1@16 ParameterInt, 1@20 OmpTaskSwitch, 1@20 Leave b, 1@20 OmpTaskSwitch, 1@20 Leave a, 1@20 OmpTaskSwitch, 1@20 Leave main`)
	var tasks []uint64
	for i := range result.Events {
		if e := &result.Events[i]; e.Kind == model.OmpTaskSwitch {
			tasks = append(tasks, e.Thread().Task)
		}
	}
	if !slices.Equal(tasks, []uint64{1, 2, 1, 2, 1, 0}) {
		t.Errorf("the switches go to the tasks %v", tasks)
	}
	for region, keeps := range map[string]bool{"a": false, "b": true} {
		result, _ = filtered(t, trace, withoutRegion(region))
		if slices.ContainsFunc(result.Events, func(e model.Event) bool { return e.Kind == model.ParameterInt }) != keeps {
			t.Errorf("without %s, the parameter of a is kept: %v", region, !keeps)
		}
	}
}

func TestKeepLocationsIsTheSameWhereTasksAreMended(t *testing.T) {
	trace := fromZero(2)
	trace.Call(model.Enter, 1, 1, "main")
	trace.Add(model.OmpTaskSwitch, 1, 2).Thread().Task = 1
	trace.Add(model.OmpTaskComplete, 1, 3).Thread().Task = 1
	trace.Call(model.Leave, 1, 4, "main")
	trace.Message(model.Isend, 1, 5, 2, 0, 0)
	trace.Add(model.IsendComplete, 1, 6)
	result, _ := filtered(t, trace, onlyAt(1))
	expectStory(t, result, "1@1 Enter main, 1@2 OmpTaskSwitch, 1@3 OmpTaskComplete, 1@4 Leave main")
}

func TestAHandlerAddedToAFilterSeesEveryEvent(t *testing.T) {
	trace := testkit.NewTrace(1)
	trace.Call(model.Enter, 1, 1, "main")
	trace.Call(model.Leave, 1, 2, "main")
	options := chained(t, trace, convert.Options{}, withoutRegion("noise"))
	own, seen := options.Tables[0].On[model.Enter], 0
	options.Tables[0].On[model.Enter] = func(r *convert.Record) error {
		seen++
		return own(r)
	}
	copied(t, trace, consume.Everything(), options)
	if seen != 1 {
		t.Errorf("the handler saw %d enters", seen)
	}
}
