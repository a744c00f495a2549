package convert_test

import (
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func TestATransferEndCompletesAllWithItsTag(t *testing.T) {
	in := testkit.NewTrace(2)
	window := in.Defs.Windows.Add(model.Window{Comm: 1})
	add := func(kind model.Kind, at model.Ref[model.Location], time uint64, args model.TransferArgs) {
		args.Window = window
		*in.Add(kind, at, time).Transfer() = args
	}
	add(model.Transfer, 1, 10, model.TransferArgs{Peer: 2, Tag: 5, Bytes: 100})
	add(model.Transfer, 1, 20, model.TransferArgs{Peer: 2, Tag: 6, Bytes: 200, Direction: model.TransferPutRemoteEnd})
	add(model.Transfer, 1, 30, model.TransferArgs{Peer: 2, Tag: 5, Bytes: 300, Direction: model.TransferGet})
	add(model.TransferEnd, 1, 40, model.TransferArgs{Tag: 5})
	add(model.TransferEnd, 2, 50, model.TransferArgs{Peer: 1, Tag: 6})
	out, ledger := copied(t, in, model.Needs{Kinds: model.AllKinds().Without(model.Transfer, model.TransferEnd)}, convert.Options{})
	expectFields(t, out,
		"1@10 RmaPut window=1 peer=2 rank=1 bytes=100 match=1",
		"1@20 RmaPut window=1 peer=2 rank=1 bytes=200 match=2",
		"1@20 RmaOpCompleteNonBlocking window=1 match=2",
		"1@30 RmaGet window=1 peer=2 rank=1 bytes=300 match=3",
		"1@40 RmaOpCompleteNonBlocking window=1 match=1",
		"1@40 RmaOpCompleteNonBlocking window=1 match=3")
	expectNote(t, ledger, model.Dropped, model.TransferEnd, 1)
	expectNote(t, ledger, model.FieldLost, model.Transfer, 1)
}

func TestOperationsOnWindowsBecomeTransfers(t *testing.T) {
	in := testkit.NewTrace(2)
	window := in.Defs.Windows.Add(model.Window{Comm: 1})
	for i, kind := range []model.Kind{model.RmaWinCreate, model.RmaGet, model.RmaAtomic, model.RmaOpCompleteBlocking} {
		*in.Add(kind, 1, uint64(10*i)).Rma() = model.RmaArgs{Window: window, Peer: 2, Rank: 1, Bytes: 8, Match: 42}
	}
	out, ledger := copied(t, in, taking(model.Transfer, model.TransferEnd), convert.Options{})
	expectFields(t, out,
		"1@10 Transfer direction=get peer=2 window=1 tag=42 bytes=8",
		"1@20 Transfer peer=2 window=1 tag=42 bytes=8",
		"1@30 TransferEnd window=1 tag=42")
	expectNote(t, ledger, model.Dropped, model.RmaWinCreate, 1)
	expectNote(t, ledger, model.FieldLost, model.RmaAtomic, 1)
}
