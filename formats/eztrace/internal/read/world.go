package read

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/model"
)

// maxMissing bounds the ranks that are defined without a file of their own.
const maxMissing = 1 << 17

// world is the ranks that were started together.
type world struct {
	ranks  []*process
	first  *process     // any that has a file
	parent *process     // nil unless they were spawned, and its file is there
	spawn  *spawnRecord // of the parent
	comm   model.Ref[model.Comm]
	window model.Ref[model.Window]
}

// origin tells the communicators of a spawned world from the first one's.
func (w *world) origin() string {
	if !w.first.isSpawned {
		return ""
	}
	return " of the children of " + w.prefix()
}

func (w *world) prefix() string {
	if w.parent == nil {
		return fmt.Sprint("pid", w.first.parentPID)
	}
	return w.parent.label
}

// arrange puts the processes in their final order: the ranks of each world, with stand-ins for
// the missing ones, and then the processes without MPI.
func (s *source) arrange() error {
	var ranked, others []*process
	isAlone := len(s.processes) == 1
	for _, p := range s.processes {
		if p.init.isKnown {
			ranked = append(ranked, p)
		} else {
			others = append(others, p)
		}
	}
	// The first world comes first, and parents come before their children.
	spawnTime := func(p *process) uint64 {
		if !p.isSpawned {
			return 0
		}
		return max(p.init.time, 1)
	}
	slices.SortStableFunc(ranked, func(a, b *process) int { return cmp.Compare(spawnTime(a), spawnTime(b)) })
	seats := seating{newest: map[worldKey]*world{}, free: len(ranked) + maxMissing}
	for _, p := range ranked {
		if err := s.seat(p, &seats); err != nil {
			err = s.tolerate(err)
			if err != nil {
				return err
			}
			others = append(others, p)
		}
	}
	s.processes = nil
	others = slices.DeleteFunc(others, s.seatByName)
	if err := s.completeWorlds(isAlone); err != nil {
		return err
	}
	for _, p := range others {
		p.label = strconv.Itoa(len(s.processes))
		s.processes = append(s.processes, p)
	}
	for i, p := range s.processes {
		p.index = int32(i)
	}
	return nil
}

type worldKey struct {
	isSpawned bool
	parentPID int32
}

type seating struct {
	newest map[worldKey]*world
	free   int // how many more ranks the worlds may have
}

func (s *source) seat(p *process, seats *seating) error {
	rank, size, key := int(p.init.rank), int(p.init.size), worldKey{p.isSpawned, p.parentPID}
	w := seats.newest[key]
	switch {
	case rank < 0 || rank >= size:
		return &model.DamageError{Path: p.part.Path, Err: fmt.Errorf("MPI_Init gives rank %d of %d", rank, size)}
	case w != nil && size == len(w.ranks) && w.ranks[rank] == nil:
	case w != nil && !p.isSpawned && size == len(w.ranks):
		return fmt.Errorf("%s and %s both hold rank %d: give the files of one run, each once", w.ranks[rank].part.Path, p.part.Path, rank)
	case w != nil && !p.isSpawned:
		return &model.DamageError{Path: p.part.Path, Err: fmt.Errorf(
			"it is from a run of %d ranks, and %s from one of %d", size, w.first.part.Path, len(w.ranks))}
	case size > seats.free:
		return &model.DamageError{Path: p.part.Path, Err: fmt.Errorf(
			"MPI_Init gives %d ranks, and at most %d may be missing", size, maxMissing)}
	default:
		w = &world{ranks: make([]*process, size), first: p}
		s.worlds = append(s.worlds, w)
		seats.newest[key] = w
		seats.free -= size
	}
	w.ranks[rank], p.world = p, w
	return nil
}

// seatByName lets a file that is cut short before MPI_Init fill the gap that its name gives.
func (s *source) seatByName(p *process) bool {
	match := wire.RankFile.FindStringSubmatch(p.data.Name)
	if match == nil || len(s.worlds) == 0 || p.init.isKnown || len(p.data.Damage) == 0 {
		return false
	}
	w := s.worlds[0]
	rank, err := strconv.Atoi(match[2])
	if err != nil || rank >= len(w.ranks) || w.ranks[rank] != nil {
		return false
	}
	w.ranks[rank], p.world, p.init.rank = p, w, int32(rank)
	return true
}

// completeWorlds names the ranks, finds the parents, and accounts for the missing files.
func (s *source) completeWorlds(isAlone bool) error {
	type spawner struct {
		*process
		record *spawnRecord
	}
	spawners := map[int32][]spawner{}
	for _, w := range s.worlds {
		prefix := ""
		if pid := w.first.parentPID; w.first.isSpawned {
			if waiting := spawners[pid]; len(waiting) > 0 {
				w.parent, w.spawn = waiting[0].process, waiting[0].record
				spawners[pid] = waiting[1:]
			}
			prefix = w.prefix() + "_"
		}
		var missing []string
		for rank, p := range w.ranks {
			label := prefix + strconv.Itoa(rank)
			if p == nil {
				p = &process{world: w, threads: make([]threadFacts, 1), init: mpiInit{rank: int32(rank)}}
				w.ranks[rank] = p
				missing = append(missing, label)
			}
			p.label = label
			for _, record := range p.spawns {
				spawners[record.pid] = append(spawners[record.pid], spawner{p, record})
			}
		}
		s.processes = append(s.processes, w.ranks...)
		if err := s.reportMissing(w, missing, isAlone); err != nil {
			return err
		}
	}
	for _, waiting := range spawners {
		fault.Warn(&s.findings, childrenLeftOut, int64(len(waiting)), "")
	}
	return nil
}

func (s *source) reportMissing(w *world, labels []string, isAlone bool) error {
	const listed = 20
	if len(labels) == 0 {
		return nil
	}
	if isAlone && hasSiblings(w.first.part) {
		fault.Warn(&s.findings, ranksLeftOut, int64(len(labels)), "")
		return nil
	}
	text := fmt.Sprintf("the file of rank %s is missing, of %d ranks", labels[0], len(w.ranks))
	if len(labels) > 1 {
		list := strings.Join(labels[:min(len(labels), listed)], ", ")
		if len(labels) > listed {
			list += ", ..."
		}
		text = fmt.Sprintf("the files of %d of %d ranks are missing: %s", len(labels), len(w.ranks), list)
	}
	where := w.first.part.Path
	if len(w.first.file.Processes) == 1 {
		where = filepath.Dir(where)
	}
	return s.tolerate(&model.DamageError{Path: where, Err: errors.New(text)})
}
