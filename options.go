package tracecvt

import (
	"maps"
	"slices"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/model"
)

// Options adjust [Convert], as the flags of the same names adjust the command. The zero value
// copies the whole trace, to the format that the output's ending selects.
type Options struct {
	// From and To name formats, instead of the input's content and the output's ending.
	From, To string
	// ReadOptions and WriteOptions are those of the decoder and the encoder, by the names in their model.Format.
	ReadOptions, WriteOptions map[string]string

	Cut Cut
	// Tables see the records that the cut keeps.
	Tables []*convert.Table

	// ForReplay makes the output, which has to be OTF2, fit for simulators and for Scalasca. It comes
	// after Cut and Tables, and fails with convert.ErrNotReplayable for a trace that is itself faulty.
	ForReplay bool

	// Anonymize applies convert.Anonymize after all else. AnonymizeMap implies it, and names a CSV file
	// for the pseudonyms and their originals. That appears with the output, and only its owner can read it.
	Anonymize    bool
	AnonymizeMap string

	Salvage bool // keep what can be read of a damaged trace
	Strict  bool // fail with ErrLoss if anything would be lost
	Verify  bool // read the output back, and fail with ErrVerify if it differs by more than the ledger declares
	Force   bool // replace an existing output
	// Keep lists files beside those of the input that not even Force replaces.
	Keep []string

	Jobs int // 0 means GOMAXPROCS
	// Progress, if set, is called from any goroutine with each amount read and the total to read.
	Progress func(read, total int64)
}

func (o *Options) salvages() bool { return o.Salvage || o.Cut.Repair }

// Validate checks all that depends on no file. Its errors match formats.ErrUsage.
func (o *Options) Validate() error {
	if o.Jobs < 0 {
		return fault.Usagef("--jobs must not be negative")
	}
	if err := o.Cut.Validate(); err != nil || o.To == "" {
		return err
	}
	format, err := formats.Named(o.To)
	if err != nil {
		return err
	}
	return o.checkOutput(format)
}

func (o *Options) checkOutput(format *model.Format) error {
	for _, name := range slices.Sorted(maps.Keys(o.WriteOptions)) {
		if !slices.ContainsFunc(format.Options, func(option model.Option) bool { return option.Name == name }) {
			return fault.Usagef("--%s does not apply to the format %s", name, format.Name)
		}
	}
	if o.ForReplay && format.Name != "otf2" {
		return fault.Usagef("--for-replay writes OTF2, and the output's format is %s", format.Name)
	}
	if o.Verify && format.Open == nil {
		return fault.Usagef("--verify has to read the output back, and the format %s is only written", format.Name)
	}
	return nil
}
