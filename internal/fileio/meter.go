package fileio

import "sync/atomic"

var bytesRead atomic.Int64

// BytesRead returns how much this process has read of its inputs. Every pass counts, so it shows
// that work goes on where no total is known.
func BytesRead() int64 { return bytesRead.Load() }

// metered counts the result of a read, and passes it on.
func metered(n int, err error) (int, error) {
	bytesRead.Add(int64(n))
	return n, err
}
