// Package panics turns a panic into an error, so that a bug which one spec meets
// does not end the other specs of its process.
package panics

import (
	"fmt"
	"runtime/debug"
)

// Catch calls work, and gives its error or its panic. The first line of that has the cause, and the rest the stack.
func Catch(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a bug in crawlrun, which is worth reporting: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}
