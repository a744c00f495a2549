package write

import (
	"cmp"
	"encoding/binary"
	"strings"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/litl"
	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// namedRegion is a region as the converter is shown it.
type namedRegion struct {
	name string
	code uint32
}

var colours = map[model.Paradigm]uint32{
	model.ParadigmMPI: wire.CodeRed, model.ParadigmOpenMP: wire.CodeYellow, model.ParadigmPthread: wire.CodePink, model.ParadigmUser: wire.CodeBlue,
}

// showable makes a name safe for the converter, which copies it into a quoted field unchecked.
func showable(name string) string {
	name = strings.ReplaceAll(text.Printable(name), `"`, "'")
	return strings.ToValidUTF8(name[:min(len(name), litl.MaxPortableData-16)], "")
}

func (t *translator) nameRegions() {
	t.regions = make([]namedRegion, t.defs.Regions.Len()+1)
	for i := range t.regions {
		ref := model.Ref[model.Region](i)
		name := naming.Region(t.defs, ref)
		t.regions[i] = namedRegion{showable(name), cmp.Or(colours[t.defs.Regions.At(ref).Paradigm], wire.CodeGreen)}
		if t.regions[i].name != name {
			t.ledger.Add(model.Rewritten, model.DefRegion, nameChanged)
		}
	}
}

// namedCall is an open user region.
type namedCall struct {
	isExact bool // the decoder makes its records from the user region, and not from extension records
	isCut   bool // the converter has been told that it ended
}

func (k *track) enter(b *model.Batch, e *model.Event) {
	k.abandon()
	switch region := e.Call().Region; {
	case k.plan.shapes[region] != nil:
		k.call.open(k.plan.shapes[region], region, k.time)
		k.extend(wire.TagRecord, b, e)
	case region == 0 || len(b.Attrs(e)) > 0:
		k.extend(wire.TagRecord, b, e)
		k.enterNamed(k.time, region, 0)
	default:
		k.enterNamed(k.time, region, region)
	}
}

func (k *track) leave(b *model.Batch, e *model.Event) {
	region := e.Call().Region
	endsPending := k.call.region != 0 && (region == k.call.region || region == 0)
	isResolved := endsPending && k.resolve()
	if isResolved {
		k.extend(wire.TagRecord, b, e)
		return
	}
	k.abandon()
	depth := k.stack.Find(region)
	if depth < 0 {
		k.extend(wire.TagRecord, b, e)
		k.unshown[e.Kind]++
		return
	}
	call := k.stack.Remove(depth)
	if call.Value.isCut {
		k.extend(wire.TagRecord, b, e)
		return
	}
	k.cutFrom(depth)
	if !call.Value.isExact || call.Region != region || len(b.Attrs(e)) > 0 {
		k.extend(wire.TagLeave, b, e)
	}
	k.leaveNamed()
}

// cutFrom ends the calls from a depth on for the converter, whose leave ends the innermost region.
func (k *track) cutFrom(depth int) {
	for i := k.stack.Depth() - 1; i >= depth; i-- {
		call := &k.stack.Frames[i].Value
		if call.isCut {
			continue
		}
		call.isCut = true
		k.ledger.Add(model.Rewritten, model.Leave, callCut)
		k.encoded = wire.AppendExtension(k.encoded[:0], k.time, wire.TagLeave, nil)
		k.put(k.encoded)
		k.leaveNamed()
	}
}

// enterNamed opens a user region. What the decoder is to make of it follows the name's NUL.
func (k *track) enterNamed(time uint64, shown, meant model.Ref[model.Region]) {
	k.body = append(append(k.body[:0], k.regions[shown].name...), 0)
	if meant != 0 {
		k.body = binary.AppendUvarint(k.body, uint64(meant))
	}
	k.body = append(k.body, 0)
	k.stack.Enter(shown, namedCall{isExact: meant != 0})
	k.event(&litl.Event{Time: time, Code: k.regions[shown].code, Type: litl.Raw, Data: k.body})
}

func (k *track) leaveNamed() {
	k.event(&litl.Event{Time: k.time, Code: wire.CodeUserLeave})
}
