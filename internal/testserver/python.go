package testserver

import (
	"os/exec"
	"testing"
)

// Python returns the path of a Python that has a module.
func Python(t testing.TB, module string) string {
	t.Helper()
	// Debian's packages are for its own Python, which need not be the first in PATH.
	for _, name := range []string{"/usr/bin/python3", "python3"} {
		if exec.Command(name, "-c", "import "+module).Run() == nil {
			return Program(t, name)
		}
	}
	return Program(t, "python3-"+module)
}
