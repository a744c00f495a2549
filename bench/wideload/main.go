// Command wideload writes an OTF2 archive of more ranks than libotf2 writes in reasonable time.
// In each of four steps, a rank sends to the next one within a call: 16 events.
//
//	wideload ANCHOR RANKS
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strconv"

	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/model"
)

type location = model.Ref[model.Location]

func main() {
	ranks, err := strconv.Atoi(os.Args[len(os.Args)-1])
	if err != nil || len(os.Args) != 3 {
		log.Fatal("usage: wideload ANCHOR RANKS")
	}
	if err := write(os.Args[1], ranks); err != nil {
		log.Fatal(err)
	}
}

func write(anchor string, ranks int) error {
	defs := &model.Definitions{Clock: model.Clock{Resolution: 1e9}}
	all := make([]location, ranks)
	for rank := range all {
		process := defs.Processes.Add(model.Process{Name: defs.Intern(fmt.Sprint("rank ", rank)), Type: model.ProcessHost})
		all[rank] = defs.Locations.Add(model.Location{Name: defs.Intern("main"), Type: model.LocationThread, Process: process})
	}
	defs.Groups.Add(model.Group{Type: model.GroupWorld, Paradigm: model.ParadigmMPI, Locations: all})
	group := defs.Groups.Add(model.Group{Type: model.GroupRanks, Paradigm: model.ParadigmMPI, Locations: all})
	world := defs.Comms.Add(model.Comm{Name: defs.Intern("MPI_COMM_WORLD"), Group: group})
	region := defs.Regions.Add(model.Region{Name: defs.Intern("MPI_Sendrecv"), Role: model.RoleFunction, Paradigm: model.ParadigmMPI})

	out, err := formats.Create(anchor, formats.CreateOptions{})
	if err != nil {
		return err
	}
	defer out.Close()
	streams, err := out.Begin(defs, new(model.Ledger))
	if err != nil {
		return err
	}
	var b model.Batch
	for i, stream := range streams {
		b.Reset()
		at := stream.Locations[0]
		message := func(distance int) model.MessageArgs {
			rank := (int(at) - 1 + distance) % ranks
			return model.MessageArgs{Peer: all[rank], Rank: uint32(rank), Comm: world, Bytes: 1024}
		}
		for time := uint64(0); time < 4000 && at != 0; time += 1000 {
			b.Add(model.Enter, at, time).Call().Region = region
			*b.Add(model.Send, at, time+100).Message() = message(1)
			*b.Add(model.Recv, at, time+200).Message() = message(ranks - 1)
			b.Add(model.Leave, at, time+300).Call().Region = region
		}
		writer, err := out.Open(i, 1<<10)
		if err == nil {
			err = errors.Join(writer.Write(&b), writer.Close())
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(out.End(context.Background()), out.Commit())
}
