//go:build !linux

package testserver

import (
	"os/exec"
	"testing"
)

// DieWithParent does nothing here: only Linux can tie a child to its parent.
func DieWithParent(*exec.Cmd) {}

// Here a server runs as the user of the tests, who for PostgreSQL must not be root.
func (launch) prepare(*exec.Cmd)  {}
func giveAway(testing.TB, string) {}
