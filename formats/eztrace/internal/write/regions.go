package write

import (
	"cmp"
	"encoding/binary"
	"strings"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/litl"
	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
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

func (e *encoder) nameRegions() []namedRegion {
	regions := make([]namedRegion, e.defs.Regions.Len()+1)
	for i := range regions {
		ref := model.Ref[model.Region](i)
		name := naming.Region(e.defs, ref)
		regions[i] = namedRegion{name, cmp.Or(colours[e.defs.Regions.At(ref).Paradigm], wire.CodeGreen)}
		if shown := showable(name); shown != name {
			regions[i].name = shown
			e.ledger.Add(model.Rewritten, model.DefRegion, nameChanged)
		}
	}
	return regions
}

// namedCall is an open user region.
type namedCall struct {
	isExact bool // the decoder makes its records from the user region, and not from extension records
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

func (k *track) leave(b *model.Batch, e *model.Event, isStray bool) {
	isResolved := !isStray && k.call.region != 0 && k.resolve()
	if isResolved {
		k.extend(wire.TagRecord, b, e)
		return
	}
	k.abandon()
	if isStray || k.stack.Depth() == 0 {
		k.extend(wire.TagRecord, b, e)
		k.unshown[e.Kind]++
		return
	}
	call := k.stack.Pop()
	if !call.Value.isExact || call.Region != e.Call().Region || len(b.Attrs(e)) > 0 {
		k.extend(wire.TagLeave, b, e)
	}
	k.leaveNamed()
}

// showCall writes an enter or a leave that only the converter is to see.
func (k *track) showCall(e *model.Event) {
	k.abandon()
	k.time = max(k.time, k.scale.time(e.Time))
	if e.Kind == model.Enter {
		k.enterNamed(k.time, e.Call().Region, 0)
		return
	}
	call := k.stack.Pop()
	if call.Value.isExact { // an empty record keeps the decoder from making a leave
		k.encoded = wire.AppendExtension(k.encoded[:0], k.time, wire.TagLeave, nil)
		k.put(k.encoded)
	}
	k.leaveNamed()
}

// enterNamed opens a user region. What the decoder is to make of it follows the name's NUL.
func (k *track) enterNamed(time uint64, shown, meant model.Ref[model.Region]) {
	k.body = append(append(k.body[:0], k.regions[shown].name...), 0)
	if meant != 0 {
		k.body = binary.AppendUvarint(k.body, uint64(meant))
	}
	k.body = append(k.body, 0)
	if k.stack.Depth() == relate.MaxDepth {
		k.isTooDeep = true
	}
	k.stack.Enter(shown, namedCall{isExact: meant != 0})
	k.event(&litl.Event{Time: time, Code: k.regions[shown].code, Type: litl.Raw, Data: k.body})
}

func (k *track) leaveNamed() {
	k.event(&litl.Event{Time: k.time, Code: wire.CodeUserLeave})
}
