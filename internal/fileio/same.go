package fileio

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
)

// Exists reports whether a path leads to a file or a folder, also through a link.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Shared returns a path of b that names the same file as a path of a, also through a link, or
// "" if there is none.
func Shared(a, b []string) string {
	// Files are compared only within a bucket, since both lists can be very long.
	type bucket struct{ size, modified int64 }
	buckets := map[bucket][]namedInfo{}
	for _, path := range b {
		if info, err := os.Stat(path); err == nil {
			key := bucket{info.Size(), info.ModTime().UnixNano()}
			buckets[key] = append(buckets[key], namedInfo{info, path})
		}
	}
	for i := 0; i < len(a) && len(buckets) > 0; i++ {
		info, err := os.Stat(a[i])
		if err != nil {
			continue
		}
		for _, other := range buckets[bucket{info.Size(), info.ModTime().UnixNano()}] {
			if os.SameFile(info, other.FileInfo) {
				return other.path
			}
		}
	}
	return ""
}

type namedInfo struct {
	os.FileInfo
	path string
}

// TotalSize adds up the sizes of the files that exist.
func TotalSize(paths []string) (total int64) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			total += info.Size()
		}
	}
	return total
}

// LastChange returns when the latest of the files that exist was written.
func LastChange(paths []string) (nanoseconds int64) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			nanoseconds = max(nanoseconds, info.ModTime().UnixNano())
		}
	}
	return nanoseconds
}

// Digest stands for the present state of some files, without reading them. It does not depend on
// their order, or on the folder that they are in.
func Digest(paths []string) string {
	hash := sha256.New()
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			fmt.Fprintln(hash, info.Name(), info.Size(), info.ModTime().UnixNano())
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
