// Command cmd serves the test site on loopback for a limited time, and prints its address.
package main

import (
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"crawlrun/internal/testsite"
)

func main() {
	var opts testsite.Options
	flag.IntVar(&opts.Books, "books", 1000, "number of books")
	flag.IntVar(&opts.PageSize, "size", testsite.FullPage, "bytes in a page; 0 for the least")
	flag.DurationVar(&opts.Latency, "latency", 0, "delay before each answer")
	flag.IntVar(&opts.Rate, "rate", 0, "requests a second above which the answer is 429; 0 for no limit")
	flag.BoolVar(&opts.Faults, "faults", false, "make the first visit to 8% of the books go wrong")
	flag.IntVar(&opts.MissingEvery, "missing", 0, "make every `n`th book a 404")
	port := flag.Int("port", 8700, "port; 0 for any free one")
	life := flag.Duration("for", 10*time.Minute, "time after which to exit")
	flag.Parse()

	if err := serve(testsite.New(opts), *port, *life); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serve(site http.Handler, port int, life time.Duration) error {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return err
	}
	fmt.Printf("http://%s\n", listener.Addr())
	server := &http.Server{Handler: site}
	time.AfterFunc(life, func() { _ = server.Close() })
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
