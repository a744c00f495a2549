package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/text"
)

// The functions here add the way out to an error about the words of a command line.

// otherVerbs and otherFlags are what other tools call ours.
var (
	otherVerbs = map[string]string{
		"cut": "convert", "filter": "convert", "export": "convert", "anonymize": "convert", "repair": "convert",
		"join": "merge", "combine": "merge", "view": "overview", "plot": "overview", "draw": "overview",
		"show": "info", "summary": "info", "profile": "stats", "statistics": "stats", "print": "dump", "cat": "dump",
		"verify": "check", "validate": "check", "compare": "diff", "list": "formats", "version": "--version",
	}
	otherFlags = map[string][]string{
		"overwrite": {"force"}, "yes": {"force"}, "format": {"to", "from"}, "type": {"to", "from"}, "t": {"to"},
		"output": {"out-dir"}, "out": {"out-dir"}, "o": {"out-dir"}, "threads": {"jobs"}, "parallel": {"jobs"},
		"start": {"time"}, "begin": {"time"}, "end": {"time"}, "window": {"time"}, "silent": {"quiet"},
		"processes": {"ranks"}, "functions": {"regions"}, "filter": {"regions"}, "limit": {"top", "show"}, "v": {"verbose"},
	}
)

func seeHelp(cmd *cobra.Command) string { return " (see `" + cmd.CommandPath() + " --help`)" }

// explainVerb completes an error that cobra has found in the arguments.
func explainVerb(cmd *cobra.Command, err error, args []string) error {
	at := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(err.Error(), fmt.Sprintf("unknown command %q", arg)) })
	if at < 0 || cmd.HasParent() {
		return fmt.Errorf("%w%s", err, seeHelp(cmd))
	}
	var verbs []string
	for _, verb := range cmd.Commands() {
		verbs = append(verbs, verb.Name())
	}
	word := args[at]
	suggestion := cmp.Or(otherVerbs[strings.ToLower(word)], text.Likeliest(word, verbs))
	if fileio.Exists(word) && suggestion == "" {
		return fmt.Errorf("%w: a command comes first, as in `tracecvt info %s` or `tracecvt convert %[2]s out.pftrace`", err, text.Shell(word))
	}
	return fmt.Errorf("%w%s", err, cmp.Or(text.DidYouMean(suggestion), seeHelp(cmd)))
}

// explainFlag replaces an error of the parser of flags.
func explainFlag(cmd *cobra.Command, err error) error {
	// The parser takes -json for -j with the value "son".
	for _, arg := range os.Args[1:] {
		name, _, _ := strings.Cut(arg, "=")
		if strings.HasPrefix(name, "-") && cmd.Flags().Lookup(name[1:]) != nil {
			return usagef("%s: a long flag takes two dashes%s", name, text.DidYouMean("-"+name))
		}
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		return usagef("%w%s", err, adviseOnFlag(cmd, unknown.GetSpecifiedName()))
	}
	if bare, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		_, meaning := pflag.UnquoteUsage(bare.GetFlag())
		return usagef("--%s needs a value (%s)", bare.GetFlag().Name, meaning)
	}
	if wrong, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		expected := map[string]string{
			"int": "a whole number", "duration": "a time with a unit, such as 2s or 500ms", "bool": "no value, or =true or =false",
		}[wrong.GetFlag().Value.Type()]
		if expected != "" {
			return usagef("--%s %q: expected %s", wrong.GetFlag().Name, wrong.GetValue(), expected)
		}
	}
	return usagef("%w%s", err, seeHelp(cmd))
}

// adviseOnFlag ends the message about a flag that the command does not have.
func adviseOnFlag(cmd *cobra.Command, name string) string {
	var names, verbs []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	for _, verb := range cmd.Root().Commands() {
		if verb.Flags().Lookup(name) != nil {
			verbs = append(verbs, verb.Name())
		}
	}
	isOutput := slices.Contains([]string{"o", "out", "output", "out-file", "outfile"}, name)
	own := slices.IndexFunc(otherFlags[name], func(other string) bool { return slices.Contains(names, other) })
	nearest := text.Likeliest(name, names)
	switch {
	case name == "json" && slices.Contains(names, "report"):
		return " (`--report -` prints the ledger as JSON; an output that ends in .json is a Chrome trace)"
	case len(verbs) > 0:
		return fmt.Sprintf(" (it is a flag of %s)", strings.Join(verbs, ", "))
	case own >= 0:
		return text.DidYouMean("--" + otherFlags[name][own])
	case isOutput && !hasOutput(cmd):
		return " (" + printsResult(cmd) + ")"
	case isOutput || name == "i" || name == "input":
		return "; paths take no flag" + byExample(cmd)
	case nearest != "":
		return text.DidYouMean("--" + nearest)
	default:
		return seeHelp(cmd)
	}
}

func hasOutput(cmd *cobra.Command) bool { return cmd.Flags().Lookup("force") != nil }

func printsResult(cmd *cobra.Command) string {
	return cmd.Name() + " prints its result, which `> FILE` saves"
}

var (
	pastedDash  = regexp.MustCompile(`^[–—−]+-?`)
	switchValue = regexp.MustCompile(`(?i)^(true|false|yes|no|on|off|0|1)$`)
	moment      = regexp.MustCompile(`^[\d.]+[a-z%]*$`)
)

// explainStray completes an error about a path that was never meant to be one.
func explainStray(cmd *cobra.Command, err error, args []string) error {
	paths := cmd.Flags().Args()
	for i, arg := range args {
		if advice := adviseOnShell(cmd, args, i, err); advice != "" {
			return fmt.Errorf("%w; %s", err, advice)
		}
		at := slices.Index(paths, arg)
		isSpare := at >= 0 && cmd.ValidateArgs(slices.Delete(slices.Clone(paths), at, at+1)) == nil
		if !isSpare || fileio.Exists(arg) || arg == "-" {
			continue
		}
		advice := adviseOnStray(cmd, args[:i], arg)
		switch {
		case advice == "":
		case strings.HasPrefix(err.Error(), arg+": "):
			return fmt.Errorf("%s is taken for a path; %s", text.Shell(arg), advice)
		case isUsage(err):
			return fmt.Errorf("%w; %s is taken for a path; %s", err, text.Shell(arg), advice)
		}
	}
	return err
}

// adviseOnShell finds what a shell has expanded against the user's will, or has not expanded.
func adviseOnShell(cmd *cobra.Command, args []string, i int, err error) string {
	arg := args[i]
	isAbout := slices.Contains(cmd.Flags().Args(), arg) && !fileio.Exists(arg) && strings.HasPrefix(err.Error(), arg+": ")
	takesPatterns := slices.Contains([]string{"--regions", "--exclude-regions", "--locations"}, arg)
	switch {
	case isAbout && arg == "":
		return "a path is empty: is a variable not set?"
	case isAbout && (strings.HasPrefix(arg, "~") || strings.ContainsAny(arg, "*?")):
		return "the shell has not expanded it, since it is quoted or matches nothing"
	case takesPatterns && isUsage(err) && i+2 < len(args) && fileio.Exists(args[i+1]) && fileio.Exists(args[i+2]):
		return "the shell has put files in place of the pattern after " + arg + ", so quote it"
	default:
		return ""
	}
}

func adviseOnStray(cmd *cobra.Command, before []string, arg string) string {
	flagAt := func(back int) *pflag.Flag {
		if back > len(before) || !strings.HasPrefix(before[len(before)-back], "--") {
			return nil
		}
		return cmd.Flags().Lookup(before[len(before)-back][2:])
	}
	paths := cmd.Flags().Args()
	switch last, lastButOne := flagAt(1), flagAt(2); {
	case pastedDash.MatchString(arg):
		return "a flag starts with two plain dashes: " + pastedDash.ReplaceAllString(arg, "--")
	case last != nil && last.NoOptDefVal != "" && switchValue.MatchString(arg):
		return fmt.Sprintf("--%s takes no value", last.Name)
	case lastButOne != nil && lastButOne.Name == "time" && !strings.Contains(before[len(before)-1], "..") && moment.MatchString(arg):
		return fmt.Sprintf("a window is one word: --time %s..%s", before[len(before)-1], arg)
	case lastButOne != nil && isList(lastButOne) && !strings.ContainsAny(arg, "./"):
		joined := strings.TrimSuffix(before[len(before)-1], ",") + "," + strings.TrimSuffix(arg, ",")
		return fmt.Sprintf("a list has commas and no spaces, as in --%s %s", lastButOne.Name, text.Shell(joined))
	case cmd.Flags().Lookup("from") != nil && !hasOutput(cmd) && cmd.Name() != "diff" && len(paths) == 2 && arg == paths[1]:
		return printsResult(cmd)
	default:
		return ""
	}
}

func isList(flag *pflag.Flag) bool {
	_, isSlice := flag.Value.(pflag.SliceValue)
	return isSlice || flag.Name == "columns"
}
