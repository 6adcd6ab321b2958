package testserver

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

const mariaDBInstaller = "mariadb-install-db"

// InstallMySQL makes a data folder in dir, and returns the arguments with which
// program serves it on loopback. The server is not started.
func InstallMySQL(ctx context.Context, program, dir string, options ...string) (*MySQLServer, []string, error) {
	version, err := exec.CommandContext(ctx, program, "--version").Output()
	if err != nil {
		return nil, nil, fmt.Errorf("%s --version: %w", program, err)
	}
	args := append([]string{"--no-defaults", "--datadir=" + filepath.Join(dir, "data"), "--tmpdir=" + dir}, options...)
	if os.Geteuid() == 0 {
		args = append(args, "--user=root")
	}
	var install *exec.Cmd
	if strings.Contains(string(version), "MariaDB") {
		// Without --force, the installer asks DNS for this machine's name.
		install = exec.CommandContext(ctx, mariaDBInstaller, append(args, "--force", "--auth-root-authentication-method=normal", "--skip-test-db")...)
	} else {
		args = append(args, "--mysqlx=OFF")
		install = exec.CommandContext(ctx, program, append(args, "--initialize-insecure")...)
	}
	if output, err := install.CombinedOutput(); err != nil {
		return nil, nil, fmt.Errorf("%s: %w\n%s", install.Path, err, output)
	}
	port, err := LoopbackPort()
	s := &MySQLServer{Port: port, Socket: filepath.Join(dir, "socket")}
	return s, append(args, "--bind-address=127.0.0.1", "--port="+strconv.Itoa(port), "--socket="+s.Socket), err
}
