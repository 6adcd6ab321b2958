package sqldb

import (
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crawlrun/internal/testserver"
)

func TestTLS(t *testing.T) {
	// httptest's certificate is its own CA, and is for 127.0.0.1 but not localhost.
	web := httptest.NewTLSServer(nil)
	web.Close()
	pair, dir := web.TLS.Certificates[0], t.TempDir()
	save := func(name, kind string, der []byte) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	server := testserver.OwnMySQL(t, "--require-secure-transport=ON",
		"--ssl-cert="+save("cert.pem", "CERTIFICATE", pair.Certificate[0]),
		"--ssl-key="+save("key.pem", "RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(pair.PrivateKey.(*rsa.PrivateKey))))
	byAddress := server.NewDatabase(t)
	byName := strings.Replace(byAddress, "127.0.0.1", "localhost", 1)
	db := open(t, byAddress, Options{})
	modern := isMariaDB(db) || isMySQLFrom(db, 5, 7, 28)
	for url, connects := range map[string]bool{
		byAddress:                                      true,
		byAddress + "?ssl-mode=required":               modern,
		byAddress + "?ssl-ca=cert.pem":                 modern,
		byName + "?ssl-ca=cert.pem&ssl-mode=verify-ca": modern,
		byName + "?ssl-ca=cert.pem":                    false,
		byAddress + "?ssl-mode=verify-ca":              false,
		byAddress + "?ssl-mode=disabled":               false,
		byAddress + "?ssl-ca=absent.pem":               false,
	} {
		db, err := Open(t.Context(), url, dir, Options{})
		if err == nil {
			db.Close()
		}
		if (err == nil) != connects || Transient(err) {
			t.Errorf("%s gave %v", url, err)
		}
	}
}
