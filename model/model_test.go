package model

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"
)

func TestEveryKindIsDeclared(t *testing.T) {
	var defs Definitions
	names := map[string]bool{}
	for k := range Kinds() {
		if k.String() == "" || k.Class() == "" || names[k.String()] {
			t.Errorf("kind %d has the name %q and the class %q", k, k, k.Class())
		}
		names[k.String()] = true
		if k.IsDefinition() {
			if got := defs.At(k, defs.New(k)).Kind(); got != k {
				t.Errorf("the table of %v holds %v", k, got)
			}
		}
	}
}

func TestFieldsOfAnEventDoNotOverlap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for k := range Kinds() {
		if k.IsDefinition() {
			continue
		}
		var e Event
		var want []uint64
		for _, f := range k.Fields() {
			f.Set(&e, random.Uint64())
			want = append(want, f.Get(&e).Bits)
		}
		for i, f := range k.Fields() {
			if got := f.Get(&e).Bits; got != want[i] {
				t.Errorf("%v.%s = %#x, want %#x", k, f.Name, got, want[i])
			}
		}
	}
}

func TestFieldsAgreeWithTypedViews(t *testing.T) {
	e := Event{Kind: Isend}
	*e.Message() = MessageArgs{Peer: 1, Rank: 2, Comm: 3, Tag: 4, Bytes: 5, Request: 6}
	for i, f := range Isend.Fields() {
		if got := f.Get(&e).Bits; got != uint64(i+1) {
			t.Errorf("%s = %d, want %d", f.Name, got, i+1)
		}
	}
	if peer := Isend.Fields()[0]; peer.Type != TypeRef || peer.Target != DefLocation {
		t.Errorf("peer is described as %+v", peer)
	}
}

func TestCloneSharesNoList(t *testing.T) {
	var defs Definitions
	for k := DefString; k.IsDefinition(); k++ {
		def := defs.At(k, defs.New(k))
		for _, f := range k.Fields() {
			if member := f.in(def); member.Kind() == reflect.Slice {
				member.Set(reflect.MakeSlice(member.Type(), 1, 1))
			}
		}
	}
	for index, def := range defs.Clone().All() {
		for _, f := range def.Kind().Fields() {
			if m := f.in(def); m.Kind() == reflect.Slice && m.Pointer() == f.in(defs.At(def.Kind(), index)).Pointer() {
				t.Errorf("%v.%s is shared", def.Kind(), f.Name)
			}
		}
	}
}

func TestAppendCarriesThePayload(t *testing.T) {
	var from, to Batch
	to.AddBytes([]byte("shifts every offset"))
	e := from.Add(Comment, 1, 2)
	from.SetData(e, []byte("text"))
	from.SetAttrs(e, []Attr{{Key: 7, Value: from.AddBytes([]byte("blob"))}})
	to.Append(&from, e)
	from.Reset()
	from.AddBytes([]byte("overwritten"))
	copied := &to.Events[0]
	if data, blob := to.Data(copied), to.Bytes(to.Attrs(copied)[0].Value); string(data) != "text" || string(blob) != "blob" {
		t.Errorf("got %q and %q", data, blob)
	}
}

func TestClockIsExactAbove2To53(t *testing.T) {
	clock := Clock{Resolution: 2_000_000_000}
	if got := clock.Nanoseconds(1<<62 + 2); got != 1<<61+1 {
		t.Errorf("got %d ns", got)
	}
	if got := clock.Ticks(1500 * time.Millisecond); got != 3e9 {
		t.Errorf("got %d ticks", got)
	}
	if got := (&Clock{Resolution: 1}).Nanoseconds(math.MaxUint64); got != math.MaxInt64 {
		t.Errorf("an overflow gave %d", got)
	}
}

func TestLedgerMovesRefusedEventsToDropped(t *testing.T) {
	var ledger, merged Ledger
	ledger.Count(Balance{Kind: Isend, Read: 3, Rewritten: 3})
	ledger.Drop(&Event{Kind: Send, Origin: Isend}, "no peer")
	ledger.Miss(errors.New("1.evt: gone"))
	merged.Merge(&ledger)
	if got, want := merged.Balances(), []Balance{{Kind: Isend, Read: 3, Rewritten: 2, Dropped: 1}}; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
	want := []Note{Cause{Code: "unreadable", Reason: "1.evt: gone"}.Note(Missing, 0, 1, ""), Cause{Code: "other", Reason: "no peer"}.Note(Dropped, Isend, 1, "")}
	if got := merged.Notes(); !slices.Equal(got, want) || !merged.HasLoss() {
		t.Errorf("got %+v", got)
	}
}
