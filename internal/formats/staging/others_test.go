package staging

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/tracecvt/tracecvt/internal/testkit"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func areaOf(o owner, path string) *Area {
	a := testkit.Must(For(path))
	a.owner, a.own = o, filepath.Join(a.root, o.newFolderName())
	return a
}

// claimOn claims an output as a run on another node does.
func claimOn(t *testing.T, node uint64, path string) *Area {
	t.Helper()
	a := areaOf(owner{node: node, pid: os.Getpid()}, path)
	check(t, a.Claim())
	return a
}

func silence(t *testing.T, path string, since time.Duration) {
	t.Helper()
	then := time.Now().Add(-since - time.Minute)
	check(t, os.Chtimes(path, then, then))
}

func archive(content string) tree {
	return tree{"t.otf2": content, "t.def": content, "t/0.evt": content, "t/1.evt": content}
}

// archiveAt lists the files of an archive at the time of asking.
func archiveAt(root string) func() ([]string, error) {
	return func() (paths []string, _ error) {
		for name := range archive("") {
			paths = append(paths, filepath.Join(root, name))
		}
		return slices.DeleteFunc(paths, func(path string) bool { return !exists(path) }), nil
	}
}

func TestRunsOnSeveralNodesLeaveOneWholeOutput(t *testing.T) {
	root := t.TempDir()
	anchor := filepath.Join(root, "t.otf2")
	var areas []*Area
	for node := range 4 {
		areas = append(areas, claimOn(t, uint64(node+1), anchor))
		archive(strconv.Itoa(node)).write(t, areas[node].fresh())
	}
	check(t, claim(t, anchor).Close())
	var group sync.WaitGroup
	for node, a := range areas {
		archive(strconv.Itoa(node)).expectAt(t, a.fresh())
		a.sync = func(string, bool) error { return nil }
		group.Go(func() {
			if err := errors.Join(a.Commit(archiveAt(root)), a.Close()); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	archive(string(testkit.Must(os.ReadFile(anchor)))).expectAt(t, root)
}

func TestARunThatWasTakenForDeadCannotCommit(t *testing.T) {
	root := t.TempDir()
	anchor := filepath.Join(root, "t.otf2")
	suspended := claimOn(t, 1, anchor)
	silence(t, suspended.own, deadAfter)
	check(t, claim(t, anchor).Close())
	if exists(suspended.root) {
		t.Error("the folder of a long silent run is still there")
	}
	tree{"t.otf2": "half"}.write(t, suspended.fresh())
	if err := suspended.Commit(listing(nil)); !errors.Is(err, errCleared) {
		t.Errorf("got %v", err)
	}
	check(t, suspended.Close())
	tree{}.expectAt(t, root)
}

// stopMoving leaves a commit after the journal and two earlier files have been moved.
func stopMoving(t *testing.T, a *Area) {
	t.Helper()
	archive("old").write(t, a.parent)
	archive("new").write(t, a.fresh())
	moves, stopped := 0, errors.New("stopped")
	a.rename = func(from, to string) error {
		moves++
		if moves > 3 {
			return stopped
		}
		return os.Rename(from, to)
	}
	if err := a.Commit(archiveAt(a.parent)); !errors.Is(err, stopped) {
		t.Fatalf("got %v", err)
	}
}

func TestACommitOnAnotherNodeIsUndoneOnlyAfterSilence(t *testing.T) {
	root := t.TempDir()
	anchor := filepath.Join(root, "t.otf2")
	moving := claimOn(t, 1, anchor)
	stopMoving(t, moving)
	if err := testkit.Must(For(anchor)).Claim(); !errors.Is(err, errBusy) || !exists(moving.journal()) {
		t.Errorf("got %v", err)
	}
	silence(t, moving.own, deadMoveAfter)
	testkit.Must(For(anchor)).Recover()
	archive("old").expectAt(t, root)
}

func TestWhatTheFirstReleaseLeftIsRecovered(t *testing.T) {
	root := t.TempDir()
	anchor := filepath.Join(root, "t.otf2")
	a := claimOn(t, 1, anchor)
	stopMoving(t, a)
	for from, to := range map[string]string{freshName: freshName, earlierName: earlierName, journalName: journalName, turnName: lockName} {
		check(t, os.Rename(filepath.Join(a.own, from), filepath.Join(a.root, to)))
		silence(t, filepath.Join(a.root, to), deadAfter)
	}
	check(t, os.RemoveAll(a.own))
	testkit.Must(For(anchor)).Recover()
	archive("old").expectAt(t, root)
}

func TestADeadRunOfThisNodeIsClearedAtOnce(t *testing.T) {
	ended := exec.Command(os.Args[0], "-test.run=^$")
	check(t, ended.Run())
	dead := []owner{{node: self().node, pid: ended.Process.Pid}}
	if self().started != 0 { // and one whose pid has been given to this process
		dead = append(dead, owner{self().node, self().pid, self().started + 1})
	}
	for _, o := range dead {
		root := t.TempDir()
		anchor := filepath.Join(root, "t.otf2")
		archive("half").write(t, areaOf(o, anchor).fresh())
		check(t, claim(t, anchor).Close())
		tree{}.expectAt(t, root)
	}
}

func TestTheOutputIsSyncedBeforeAnEarlierOneIsTouched(t *testing.T) {
	for _, files := range []tree{archive("new"), {"t.otf2": "new"}} {
		root := t.TempDir()
		earlier := files.write(t, root)
		a := claim(t, filepath.Join(root, "t.otf2"))
		staged := files.write(t, a.fresh())
		var synced sync.Map
		a.sync = func(path string, isFolder bool) error {
			synced.Store(path, true)
			return syncPath(path, isFolder)
		}
		expectSynced := func(path string) {
			if _, ok := synced.Load(path); !ok {
				t.Errorf("%s has not been synced", path)
			}
		}
		a.rename = func(from, to string) error {
			for _, path := range staged {
				expectSynced(path)
				expectSynced(filepath.Dir(path))
			}
			return os.Rename(from, to)
		}
		check(t, a.Commit(listing(earlier)))
		for _, path := range earlier {
			expectSynced(filepath.Dir(path))
		}
		check(t, a.Close())
	}
}

func TestAFailedSyncKeepsTheEarlierOutput(t *testing.T) {
	root, failed := t.TempDir(), errors.New("quota exceeded")
	earlier := archive("old").write(t, root)
	a := claim(t, filepath.Join(root, "t.otf2"))
	archive("new").write(t, a.fresh())
	a.sync = func(string, bool) error { return failed }
	if err := errors.Join(a.Commit(listing(earlier)), a.Close()); !errors.Is(err, failed) {
		t.Errorf("got %v", err)
	}
	archive("old").expectAt(t, root)
}
