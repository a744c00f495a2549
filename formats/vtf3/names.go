package vtf3

import "fmt"

// The names that the decoder gives to what has none in the file. The encoder takes a
// definition that still has such a name as one without.

const (
	worldName = "MPI_COMM_WORLD"
	nodeClass = "node"
	// undefinedActivity has the regions that a source uses but never defines. They get no symbol.
	undefinedActivity = "UNDEFINED"
)

func cpuName(cpu int32) string         { return fmt.Sprint("Process ", cpu) }
func commName(token int32) string      { return fmt.Sprint("communicator ", token) }
func operationName(token int32) string { return fmt.Sprint("operation ", token) }
func fileName(token int32) string      { return fmt.Sprint("file ", token) }

func stateName(activity string, number int32) string {
	if number < 0 {
		return activity
	}
	return fmt.Sprint(activity, " ", number)
}
