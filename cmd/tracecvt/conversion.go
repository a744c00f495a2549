package main

import (
	"github.com/spf13/cobra"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/model"
)

// conversion holds the flags that convert and batch share.
type conversion struct {
	inputFlags
	cut           cutFlags
	to            string
	force, strict bool
	verify        bool
	forReplay     bool
	anonymize     bool
	anonymizeMap  string
	report        string
	encoder       formatOptions
}

func (c *conversion) register(cmd *cobra.Command) {
	c.inputFlags.register(cmd)
	c.registerSalvage(cmd)
	c.registerVerbose(cmd)
	c.cut.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&c.to, "to", "", "write this `format`, whatever the output's ending")
	flags.BoolVarP(&c.force, "force", "f", false, "replace an existing output, once the new one is complete")
	flags.BoolVar(&c.strict, "strict", false, "write nothing and exit 3 if anything would be lost")
	flags.BoolVar(&c.verify, "verify", false, "read the output back, and fail unless it equals the input less what the ledger declares")
	flags.BoolVar(&c.forReplay, "for-replay", false, "make an OTF2 archive that simulators such as TraceR, and Scalasca, can replay")
	flags.BoolVar(&c.anonymize, "anonymize", false, "replace all names, paths, hosts and texts but those of public interfaces such as MPI")
	flags.StringVar(&c.anonymizeMap, "anonymize-map", "", "anonymize, and write the table that leads back to this `file` as CSV")
	flags.StringVar(&c.report, "report", "", "write the whole ledger to this `file` as JSON")
	c.encoder.register(flags, false)
	completeFormats(cmd, "to", func(*model.Format) bool { return true })

	earlier := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		// An unset variable in a script must not silently give the names away.
		if flags.Changed("anonymize-map") && c.anonymizeMap == "" {
			return usagef("--anonymize-map: the file name is empty")
		}
		if c.anonymizeMap != "" && checkReportApart(c.report, nil, c.anonymizeMap) != nil {
			return usagef("--report and --anonymize-map name the same file")
		}
		return earlier(cmd, args)
	}
}

// asOptions puts the flags in the library's terms.
func (c *conversion) asOptions() tracecvt.Options {
	return tracecvt.Options{
		From: c.from, To: c.to, ReadOptions: c.options.given(), WriteOptions: c.encoder.given(), Cut: c.cut.Cut,
		Salvage: c.salvage, Strict: c.strict, Verify: c.verify, ForReplay: c.forReplay, Force: c.force, Jobs: c.jobs,
		Anonymize: c.anonymize, AnonymizeMap: c.anonymizeMap,
	}
}
