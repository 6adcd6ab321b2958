// Package cafile loads the certificate authorities that a user names in a setting.
package cafile

import (
	"crypto/x509"
	"fmt"
	"os"
)

// Add adds the certificates of a PEM file to pool. Its errors name the setting
// that gave the path, and wrap an *fs.PathError if the file cannot be read.
func Add(pool *x509.CertPool, setting, path string) error {
	pem, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", setting, err)
	}
	if !pool.AppendCertsFromPEM(pem) {
		return fmt.Errorf("%s %s holds no PEM certificate; convert a DER file with `openssl x509 -inform der`", setting, path)
	}
	return nil
}
