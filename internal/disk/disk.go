// Package disk notices a disk that is filling up, while there is still room to wait in, and clears folders off it.
package disk

import (
	"fmt"
	"syscall"
)

// reserve is kept free for PostgreSQL, which stops dead if it cannot write its log. That grows 16 MiB at a time.
const reserve = 64 << 20

// Check returns an error that says what to do if the disk that holds path is nearly full.
func Check(path string) error {
	var stat syscall.Statfs_t
	if syscall.Statfs(path, &stat) != nil || stat.Blocks == 0 || stat.Bavail*uint64(stat.Bsize) >= reserve {
		return nil //nolint:nilerr // A file system that cannot say is given the benefit of the doubt.
	}
	return fmt.Errorf("the disk that holds %s is full (under %d MiB free); work goes on once there is room", path, reserve>>20)
}
