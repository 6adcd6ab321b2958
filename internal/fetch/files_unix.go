//go:build unix

package fetch

import (
	"math"
	"syscall"
)

// openFileLimit is how many files and sockets the process may have open, or 0 if that is unknown.
func openFileLimit() int {
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // a failure leaves it 0
	return int(min(limit.Cur, math.MaxInt32))
}
