package staging

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Pool gathers one output from several tasks, which neither wait nor lock. In the hidden folder,
//
//	ID.files/new    has the finished files of all tasks
//	ID.done/3.list  lists those of task 3
//	ID.done/3       says that they are all there, and holds what the task has saved
//
// A task builds its files in its own area, so nothing in the pool is ever half written. The one
// that commits first renames ID.files into a run's folder of its own, which only one can do. Whoever
// clears that folder undoes the commit and gives it its name back.
type Pool struct {
	area     *Area
	identity string
	tasks    int
	holder   string // the folder of an earlier run that has set out to commit, or ""
	held     *Area  // nil until Take has succeeded
	isLate   bool   // Take has found the files taken
}

const (
	filesEnding = ".files"
	doneEnding  = ".done"
	listEnding  = ".list"
	taskName    = "task" // marks the folder of a run that works for a pool
)

// Pool returns the pool of so many tasks with this identity, which has no dot. It touches no file.
func (a *Area) Pool(identity string, tasks int) *Pool {
	return &Pool{area: a, identity: identity, tasks: tasks}
}

func (p *Pool) files() string { return filepath.Join(p.area.root, p.identity+filesEnding) }
func (p *Pool) done() string  { return filepath.Join(p.area.root, p.identity+doneEnding) }

func (p *Pool) record(task int) string { return filepath.Join(p.done(), strconv.Itoa(task)) }

// poolOf returns the name of the files that a run's folder holds, or "" for any other run.
func poolOf(folder string) string {
	_, name, _ := strings.Cut(filepath.Base(folder), ".")
	return name
}

// Missing lists the tasks that have not delivered.
func (p *Pool) Missing() (missing []int) {
	isDone := map[string]bool{}
	for _, name := range namesIn(p.done()) {
		isDone[name] = true
	}
	for task := range p.tasks {
		if !isDone[strconv.Itoa(task)] {
			missing = append(missing, task)
		}
	}
	return missing
}

// HasStrangers reports whether tasks of another identity have delivered to this output.
func (p *Pool) HasStrangers() bool {
	return slices.ContainsFunc(namesIn(p.area.root), func(name string) bool {
		return strings.HasSuffix(name, doneEnding) && name != p.identity+doneEnding
	})
}

// namesIn takes a folder that cannot be listed for empty. Writing there reports the failure.
func namesIn(folder string) (names []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// Join is Claim for one of the tasks.
func (p *Pool) Join() error {
	for _, name := range namesIn(p.area.root) {
		owner, _ := ownerOf(name)
		if poolOf(name) == filepath.Base(p.files()) && owner.node != p.area.owner.node {
			p.holder = filepath.Join(p.area.root, name)
		}
	}
	if err := p.area.occupy(); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(p.area.own, taskName), nil, 0o666)
}

// delivered is a file in the pool.
type delivered struct {
	Name string
	Size int64
}

// Deliver calls save, which completes the task's files, and then moves those into the pool.
func (p *Pool) Deliver(task int, save func(*gob.Encoder) error) error {
	record := filepath.Join(p.area.own, strconv.Itoa(task))
	if err := p.area.encode(record, save); err != nil {
		return err
	}
	into := filepath.Join(p.files(), freshName)
	if err := errors.Join(os.MkdirAll(into, 0o777), os.MkdirAll(p.done(), 0o777)); err != nil {
		return err
	}
	files, err := p.area.moveInto(into)
	if err != nil {
		return err
	}
	err = p.area.encode(record+listEnding, func(to *gob.Encoder) error { return to.Encode(files) })
	if err != nil {
		return err
	}
	if err := p.area.rename(record+listEnding, p.record(task)+listEnding); err != nil {
		return err
	}
	return p.area.rename(record, p.record(task))
}

// Load calls load with what each task has saved, in their order.
func (p *Pool) Load(load func(*gob.Decoder) error) error {
	for task := range p.tasks {
		if err := decode(p.record(task), load); err != nil {
			return err
		}
	}
	return nil
}

func (a *Area) encode(path string, write func(*gob.Encoder) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	if err := cmp.Or(write(gob.NewEncoder(buffered)), buffered.Flush(), file.Close()); err != nil {
		return err
	}
	return a.sync(path, false)
}

func decode(path string, read func(*gob.Decoder) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return read(gob.NewDecoder(file))
}

// moveInto moves the staged files into a folder that exists, over any of the same names.
func (a *Area) moveInto(folder string) (files []delivered, err error) {
	err = filepath.WalkDir(a.fresh(), func(path string, entry os.DirEntry, err error) error {
		if err != nil || path == a.fresh() {
			return err
		}
		name := path[len(a.fresh())+1:]
		if entry.IsDir() {
			_ = os.Mkdir(filepath.Join(folder, name), 0o777) // mostly there already; else moving into it fails
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		files = append(files, delivered{name, info.Size()})
		return a.rename(path, filepath.Join(folder, name))
	})
	return files, err
}
