package testserver

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
)

// nobody is the user and the group that own nothing.
const nobody = 65534

// DieWithParent has the kernel kill cmd when the test process dies.
func DieWithParent(cmd *exec.Cmd) { plainLaunch.prepare(cmd) }

// prepare ties cmd to the test process, and chooses its user.
func (l launch) prepare(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: l.kill}
	if l.unprivileged && os.Geteuid() == 0 {
		cmd.Dir, cmd.SysProcAttr.Credential = "/", &syscall.Credential{Uid: nobody, Gid: nobody}
	}
}

// giveAway makes a file belong to the user of unprivileged servers.
func giveAway(t testing.TB, path string) {
	t.Helper()
	if os.Geteuid() != 0 {
		return
	}
	if err := os.Chown(path, nobody, nobody); err != nil {
		t.Fatal(err)
	}
}
