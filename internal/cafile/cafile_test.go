package cafile

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io/fs"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAdd(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	server.Close()
	cert, pool, path := server.Certificate(), x509.NewCertPool(), filepath.Join(t.TempDir(), "ca")
	add := func(content []byte) error {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return Add(pool, "ssl-ca", path)
	}
	if err := Add(pool, "ssl-ca", path); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "ssl-ca") {
		t.Errorf("a missing file gave %v", err)
	}
	if err := add(cert.Raw); err == nil || !strings.Contains(err.Error(), "ssl-ca "+path+" holds no PEM certificate") {
		t.Errorf("a DER file gave %v", err)
	}
	if err := add(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Raw})); err != nil {
		t.Fatal(err)
	}
	if _, err := cert.Verify(x509.VerifyOptions{Roots: pool}); err != nil {
		t.Errorf("the authority is not trusted: %v", err)
	}
}
