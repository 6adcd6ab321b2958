// Command sites serves one of the benchmark's sites on loopback, and prints its URL.
// Each holds the books of internal/testsite, and gives them at /_answers.
package main

import (
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"

	"crawlrun/internal/testsite"
)

func main() {
	books := flag.Int("books", 1000, "number of books")
	size := flag.Int("size", testsite.FullPage, "broad: bytes in a page")
	ca := flag.String("ca", "", "broad: the `FILE` to write the certificate authority to")
	flag.Parse()

	if err := serve(flag.Arg(0), *books, *size, *ca); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serve(kind string, books, size int, ca string) error {
	routes := http.NewServeMux()
	routes.Handle("/", testsite.New(testsite.Options{Books: books, PageSize: size}))
	switch kind {
	case "api":
		routes.Handle("GET /api/{n}", apiPages(books))
	case "links":
		routes.Handle("GET /wiki/{n}", linkedPages(books))
	case "feed":
		routes.Handle("GET /feed/{n}", feedPages(books))
	case "broad":
		if err := serveHosts(routes, books, ca); err != nil {
			return err
		}
	default:
		return fmt.Errorf("%q is not api, links, feed or broad", kind)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Printf("http://%s\n", listener.Addr())
	return http.Serve(listener, routes)
}
