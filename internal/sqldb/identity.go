package sqldb

import (
	"fmt"
	"path/filepath"
	"strings"
)

// Identity is equal for URLs that name one database, whatever their user, password or TLS options.
// dir is what a relative path starts from. It looks up no host name.
func Identity(url, dir string) string {
	if file := File(url, dir); file != "" {
		return filepath.Clean(file)
	}
	at, _ := parseURL(url) // a mistake in it is reported where the spec is compiled
	return fmt.Sprint(strings.Replace(strings.ToLower(at.host), "127.0.0.1:", "localhost:", 1), " ", at.socket, " ", at.database, " ", at.searchPath)
}
