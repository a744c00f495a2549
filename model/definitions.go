package model

import (
	"iter"
	"slices"
)

// Definitions is all that is known about a trace apart from its events. It is only read once
// events flow, and may then be shared between goroutines.
type Definitions struct {
	Header Header
	Clock  Clock

	Strings       Table[String]
	Nodes         Table[Node]
	Processes     Table[Process]
	Locations     Table[Location]
	SourceLines   Table[SourceLine]
	Regions       Table[Region]
	Contexts      Table[Context]
	Samplers      Table[Sampler]
	Counters      Table[Counter]
	Groups        Table[Group]
	Metrics       Table[Metric]
	Comms         Table[Comm]
	Operations    Table[Operation]
	Windows       Table[Window]
	Attributes    Table[Attribute]
	Parameters    Table[Parameter]
	IoParadigms   Table[IoParadigm]
	Files         Table[File]
	Handles       Table[Handle]
	Properties    Table[Property]
	MarkerClasses Table[MarkerClass]
	Markers       Table[Marker]
	Remarks       Table[Remark]
	RecordTypes   Table[RecordType]
	Natives       Table[Native]

	interned map[string]Ref[String]
	indexed  int // how many strings interned covers
}

// Header describes a trace as a whole.
type Header struct {
	// Format is the [Format.Name] of the source. Ids, native records and private notes have
	// meaning only in that format.
	Format                        string
	Version                       string // of the library that wrote the trace
	Creator, Description, Machine string
	TraceID                       uint64
	Properties                    []Setting // set by the producer
	Storage                       []Setting // how the trace is stored, with names in snake case
	// IsCut is set by a filter, or by a decoder that has salvaged only some definitions. A cut is a
	// new trace and no copy, so an encoder mends the faults of its definitions and does not repeat them.
	IsCut bool
	// Private is what the pipeline tells tracecvt's own formats and analyses. Others leave it as it is.
	Private any
}

// Setting is a named text.
type Setting struct{ Name, Value string }

func (d *Definitions) table(k Kind) anyTable {
	return [...]anyTable{
		&d.Strings, &d.Nodes, &d.Processes, &d.Locations, &d.SourceLines, &d.Regions, &d.Contexts,
		&d.Samplers, &d.Counters, &d.Groups, &d.Metrics, &d.Comms, &d.Operations, &d.Windows,
		&d.Attributes, &d.Parameters, &d.IoParadigms, &d.Files, &d.Handles, &d.Properties,
		&d.MarkerClasses, &d.Markers, &d.Remarks, &d.RecordTypes, &d.Natives,
	}[k-DefString]
}

// Len is [Table.Len] for the table of kind k.
func (d *Definitions) Len(k Kind) int { return d.table(k).Len() }

// At is [Table.At] for the table of kind k.
func (d *Definitions) At(k Kind, index uint32) Definition { return d.table(k).definition(index) }

// New adds a zero definition of kind k and returns its index.
func (d *Definitions) New(k Kind) uint32 { return d.table(k).grow() }

// All yields the definitions of every kind that have not been removed, each with its index.
func (d *Definitions) All() iter.Seq2[uint32, Definition] {
	return func(yield func(uint32, Definition) bool) {
		for k := DefString; k.IsDefinition(); k++ {
			table := d.table(k)
			for index := uint32(1); int(index) <= table.Len(); index++ {
				if def := table.definition(index); def.Identity().State != Removed && !yield(index, def) {
					return
				}
			}
		}
	}
}

// Text returns the string that r refers to, or "" for none.
func (d *Definitions) Text(r Ref[String]) string { return d.Strings.At(r).Text }

// Intern returns a string with the given text, adding one if there is none yet.
func (d *Definitions) Intern(text string) Ref[String] {
	if d.interned == nil {
		d.interned = map[string]Ref[String]{}
	}
	for ; d.indexed < d.Strings.Len(); d.indexed++ {
		ref := Ref[String](d.indexed + 1)
		if s := d.Strings.At(ref); s.State <= Declared && d.interned[s.Text] == 0 {
			d.interned[s.Text] = ref
		}
	}
	// A handler may have changed or removed the string since it was indexed.
	if ref := d.interned[text]; ref != 0 && d.Text(ref) == text && d.Strings.At(ref).State != Removed {
		return ref
	}
	delete(d.interned, text)
	return d.Strings.Add(String{Text: text})
}

// Clone returns a copy that shares nothing changeable with d.
func (d *Definitions) Clone() *Definitions {
	clone := *d
	clone.interned, clone.indexed = nil, 0
	clone.Header.Properties = slices.Clone(d.Header.Properties)
	clone.Header.Storage = slices.Clone(d.Header.Storage)
	for k := DefString; k.IsDefinition(); k++ {
		clone.table(k).detach()
	}
	for _, g := range clone.Groups.items {
		g.Locations, g.Regions = slices.Clone(g.Locations), slices.Clone(g.Regions)
		g.Counters, g.Unresolved = slices.Clone(g.Counters), slices.Clone(g.Unresolved)
	}
	for _, m := range clone.Metrics.items {
		m.Counters = slices.Clone(m.Counters)
	}
	for _, p := range clone.IoParadigms.items {
		p.Properties = slices.Clone(p.Properties)
	}
	for _, t := range clone.RecordTypes.items {
		t.Fields = slices.Clone(t.Fields)
	}
	for _, n := range clone.Natives.items {
		n.Values, n.Data = slices.Clone(n.Values), slices.Clone(n.Data)
	}
	return &clone
}
