package loop

import (
	"fmt"
	"runtime/debug"
)

// A PanicError is a panic that ended one spec's work, so that it need not end the other specs of the process.
type PanicError struct {
	Cause string
	Stack string
}

func (e *PanicError) Error() string {
	return "a bug in crawlrun, which is worth reporting: " + e.Cause + "\n" + e.Stack
}

// Guard calls work, and turns its panic into a PanicError. Each goroutine that works for one spec begins with it.
func Guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &PanicError{Cause: fmt.Sprint(cause), Stack: string(debug.Stack())}
		}
	}()
	return work()
}
