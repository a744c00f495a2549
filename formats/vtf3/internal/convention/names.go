package convention

import "fmt"

// The names that the decoder gives to what has none in the file. The encoder takes a
// definition that still has such a name as one without.

const (
	// NodeClass is the class of the node that a group of CPUs stands for.
	NodeClass = "node"
	// UndefinedActivity has the regions that a source uses but never defines. They get no symbol.
	UndefinedActivity = "UNDEFINED"
)

// CPUName names a CPU without a CPUSYM.
func CPUName(cpu int32) string { return fmt.Sprint("Process ", cpu) }

// ThreadName names a thread without a CPUSYM.
func ThreadName(cpu int32) string { return fmt.Sprint("Thread ", cpu>>ThreadShift) }

// CommName names a communicator.
func CommName(token int32) string { return fmt.Sprint("communicator ", token) }

// OperationName names a collective operation without a definition.
func OperationName(token int32) string { return fmt.Sprint("operation ", token) }

// FileName names a file without a definition.
func FileName(token int32) string { return fmt.Sprint("file ", token) }

// StateName names a state without a symbol.
func StateName(activity string, number int32) string {
	if number < 0 {
		return activity
	}
	return fmt.Sprint(activity, " ", number)
}
