package staging

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// owner is the process that a run's folder belongs to. It is spelled in the folder's name, so
// that no folder is ever without one.
type owner struct {
	node    uint64 // stands for the processes among which pid is unique
	pid     int
	started uint64 // tells it from a later process with the same pid; 0 if the system does not say
}

// nobody owns a folder that a run has given up.
var nobody owner

var self = sync.OnceValue(func() owner {
	// The last two are Linux's, and tell apart nodes of one name, and containers.
	host, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	digest := sha256.Sum256(fmt.Append(nil, host, string(boot), namespace))
	o := owner{node: binary.BigEndian.Uint64(digest[:]), pid: os.Getpid()}
	o.started, _ = processState(o.pid)
	return o
})

const folderName = "%x-%d-%d-%s"

func (o owner) newFolderName() string {
	return fmt.Sprintf(folderName, o.node, o.pid, o.started, rand.Text()[:8])
}

func ownerOf(folder string) (o owner, ok bool) {
	_, err := fmt.Sscanf(folder, folderName, &o.node, &o.pid, &o.started, new(string))
	return o, err == nil
}

// isAlive reports whether a process of this node may still run.
func (o owner) isAlive() bool {
	process, err := os.FindProcess(o.pid)
	if err != nil { // only Windows looks here
		return errors.Is(err, os.ErrPermission)
	}
	defer func() { _ = process.Release() }()
	if errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone) {
		return false
	}
	started, isZombie := processState(o.pid)
	isSuccessor := started != 0 && o.started != 0 && started != o.started
	return !isZombie && !isSuccessor
}

// processState returns what Linux says about a process, and zeros elsewhere.
func processState(pid int) (started uint64, isZombie bool) {
	const stateField, startField = 0, 19 // after the program's name, which is in brackets
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= startField {
		return 0, false
	}
	started, _ = strconv.ParseUint(fields[startField], 10, 64)
	return started, fields[stateField] == "Z"
}
