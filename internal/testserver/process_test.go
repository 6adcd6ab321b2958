package testserver

import (
	"net"
	"strconv"
	"testing"
)

func TestAFreePortIsNotGivenOutAgain(t *testing.T) {
	given := map[int]bool{}
	var port int
	for range 400 {
		if port = FreePort(t); given[port] {
			t.Fatalf("port %d came twice in %d", port, len(given))
		}
		given[port] = true
	}
	l, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		t.Fatal(err)
	}
	l.Close()
}
