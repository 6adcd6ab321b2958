// Package panics turns a panic into an error, so that a bug which one spec meets
// does not end the other specs of its process.
package panics

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// ErrBug is wrapped by the error for a panic.
var ErrBug = errors.New("a bug in crawlrun, which is worth reporting")

// Catch calls work, and gives its error or its panic. The first line of that has the cause, and the rest the stack.
func Catch(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", ErrBug, cause, debug.Stack())
		}
	}()
	return work()
}
