// Command tracecvt converts, cuts, checks and summarises HPC event traces.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/text"
)

// The exit statuses other than 0.
const (
	exitFailed = 1
	exitUsage  = 2
	exitNo     = 3 // it ran, and the answer is no
)

// exitError ends the command with a status of its own. Its message, if it has one, is printed.
type exitError struct {
	status int
	err    error
}

func (e *exitError) Error() string {
	if e.err == nil {
		return ""
	}
	return e.err.Error()
}

func (e *exitError) Unwrap() error { return e.err }

func usagef(format string, args ...any) error {
	return &exitError{exitUsage, fmt.Errorf(format, args...)}
}

var errInterrupted = errors.New("interrupted")

func main() { os.Exit(run()) }

func run() int {
	fitAddressSpace()
	if os.Getenv("GOGC") == "" {
		tuneCollector()
	}

	// A closed pipe has to show as an error of the write, so that temporary files are removed.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), interruptions()...)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the program at once

	root, started := newRootCommand()
	help := bufio.NewWriter(os.Stdout) // cobra ignores a failure to print, and the buffer keeps it
	root.SetOut(help)
	cmd, err := root.ExecuteContextC(ctx)
	if printErr := help.Flush(); printErr != nil {
		err, *started = printErr, true
	}
	status := exitFailed
	switch exit, hasStatus := errors.AsType[*exitError](err); {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		err = errInterrupted
	case hasStatus:
		status = exit.status
	case errors.Is(err, tracecvt.ErrLoss):
		status = exitNo
	case errors.Is(err, syscall.EPIPE): // the reader has seen enough
		return 0
	case isUsage(err):
		status = exitUsage
	case !*started:
		status = exitUsage
		err = explainVerb(cmd, err, os.Args[1:])
	}
	if err.Error() != "" {
		err = explainStray(cmd, err, os.Args[1:])
	}
	printError(err)
	return status
}

// interruptions lists the signals that end a run. Listening for one that nohup or a shell has
// set to be ignored would bring it back.
func interruptions() []os.Signal {
	return append(slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGHUP}, signal.Ignored), syscall.SIGTERM)
}

func printError(err error) {
	if err.Error() != "" {
		fmt.Fprintln(os.Stderr, "tracecvt:", text.Printable(err.Error()))
	}
}

// isUsage reports whether the command line is at fault, and not a file.
func isUsage(err error) bool {
	exit, ok := errors.AsType[*exitError](err)
	return ok && exit.status == exitUsage || errors.Is(err, formats.ErrUsage)
}
