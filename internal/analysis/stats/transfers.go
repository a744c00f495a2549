package stats

import (
	"context"
	"regexp"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// mostOpen bounds the transfers that one location keeps while it waits for their ends.
const mostOpen = 1 << 12

type transferKey struct {
	class     relate.TransferClass
	operation string
	library   model.Ref[model.IoParadigm]
	file      string
}

// transferSums sums the transfers of one location, or of all in time order.
type transferSums struct {
	sums    map[transferKey]*result.Transfer
	pairing *relate.Transfers[struct{}]
	// needsOthers says that a begin or an end may lie at another location.
	needsOthers bool
}

func isTransfer(k model.Kind) bool { return relate.FileKinds.Has(k) || relate.AccessKinds.Has(k) }

// newTransferSums takes a time that is no later than any to come.
func (p *profiler) newTransferSums(anyOrigin uint64) *transferSums {
	s := new(transferSums)
	s.pairing = relate.NewTransfers(p.defs, p.topology, func(t *relate.Transfer, _ struct{}) {
		s.needsOthers = s.needsOthers || t.LacksBegin
		one := result.Transfer{Calls: 1, Bytes: t.Bytes, Requested: t.Bytes, Time: p.nanoseconds(t.End, anyOrigin) - p.nanoseconds(t.Start, anyOrigin)}
		if t.Requested != model.UnknownBytes {
			one.Requested = t.Requested
		}
		if t.HasFailed() {
			one.Failed = 1
		}
		addTransfer(entry(&s.sums, transferKey{t.Class, t.Operation, t.Library, t.FileName(p.defs)}), &one)
	})
	return s
}

func addTransfer(t, other *result.Transfer) {
	add(&t.Calls, other.Calls)
	add(&t.Failed, other.Failed)
	add(&t.Bytes, other.Bytes)
	add(&t.Requested, other.Requested)
	add(&t.Time, other.Time)
}

func (l *locationSums) transfer(e *model.Event) {
	if l.transfers == nil {
		l.transfers = l.profiler.newTransferSums(l.first)
	}
	s := l.transfers
	if !s.needsOthers && (!s.pairing.Add(e, struct{}{}) || s.pairing.Open() > mostOpen) {
		s.needsOthers = true
	}
}

func (p *profiler) foldTransfers(s *transferSums) {
	s.pairing.Finish()
	p.transfers.needsOthers = p.transfers.needsOthers || s.needsOthers
	for key, sums := range s.sums {
		addTransfer(entry(&p.transfers.sums, key), sums)
	}
}

// sumTransfersInOrder is a further pass, for a trace whose transfers end at other locations than they begin.
func (p *profiler) sumTransfersInOrder(ctx context.Context, source model.Source, options convert.Options) error {
	s := p.newTransferSums(p.first)
	_, err := convert.Copy(ctx, &consume.InOrder{Takes: needs, Take: func(b *model.Batch) error {
		for i := range b.Events {
			if e := &b.Events[i]; isTransfer(e.Kind) {
				s.pairing.Add(e, struct{}{})
			}
		}
		return nil
	}}, source, options)
	s.pairing.Finish()
	p.transfers = *s
	return err
}

// PyTorch records a copy as a call on the device, whose size is an attribute.
var (
	copyCall = regexp.MustCompile(`^Memcpy (Hto|Dto|Pto)([HDP])\b`)
	copyEnds = map[byte]string{'H': "host", 'D': "device", 'P': "device"}
)

// copyOperations returns the operation of each region that is a copy.
func copyOperations(defs *model.Definitions) map[relate.Region]string {
	operations := map[relate.Region]string{}
	for ref, region := range defs.Regions.All() {
		if ends := copyCall.FindStringSubmatch(defs.Text(region.Name)); ends != nil {
			operations[ref] = copyEnds[ends[1][0]] + " to " + copyEnds[ends[2][0]]
		}
	}
	return operations
}

// noteCopySize takes an Enter.
func (l *locationSums) noteCopySize(b *model.Batch, e *model.Event) {
	defs := l.profiler.defs
	if l.profiler.copyOf[e.Call().Region] == "" {
		return
	}
	for _, attr := range b.Attrs(e) {
		if isInteger := attr.Type >= model.TypeUint8 && attr.Type <= model.TypeInt64; isInteger && defs.Text(defs.Attributes.At(attr.Key).Name) == "bytes" {
			add(entry(&l.copied, e.Call().Region), attr.Bits)
		}
	}
}

func (p *profiler) foldCopies(l *locationSums) {
	for region, bytes := range l.copied {
		calls := entry(&l.regions, region)
		addTransfer(entry(&p.copies, transferKey{class: relate.DeviceCopy, operation: p.copyOf[region]}),
			&result.Transfer{Calls: calls.calls, Bytes: *bytes, Requested: *bytes, Time: calls.inclusive})
	}
}

func (p *profiler) listTransfers(profile *result.Profile) {
	var classes [relate.DeviceCopy + 1]map[string]*result.Transfer
	var files map[string]*result.File
	for _, all := range []map[transferKey]*result.Transfer{p.transfers.sums, p.copies} {
		for key, sums := range all {
			library := text.UTF8(p.defs.Text(p.defs.IoParadigms.At(key.library).Name))
			t := entry(&classes[key.class], key.operation+"\x00"+library)
			t.Operation, t.Library = key.operation, library
			addTransfer(t, sums)
			if t.Time > 0 {
				t.Rate = float64(t.Bytes) * 1e9 / float64(t.Time)
			}
			if key.class == relate.FileIO {
				f := entry(&files, key.file+"\x00"+library)
				f.Name, f.Library = text.UTF8(key.file), library
				addToFile(f, key.operation, sums)
			}
		}
	}
	measure := func(t *result.Transfer) (uint64, uint64) { return t.Time, t.Calls }
	profile.IO, profile.OneSided = byTime(classes[relate.FileIO], measure), byTime(classes[relate.OneSided], measure)
	profile.Copies = byTime(classes[relate.DeviceCopy], measure)
	profile.Files = byTime(files, func(f *result.File) (uint64, uint64) { return f.Time, f.Calls })
}

func addToFile(f *result.File, operation string, sums *result.Transfer) {
	add(&f.Calls, sums.Calls)
	add(&f.Time, sums.Time)
	switch operation {
	case "read":
		add(&f.Read, sums.Bytes)
	case "write":
		add(&f.Written, sums.Bytes)
	}
}
