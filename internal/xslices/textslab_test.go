package xslices

import (
	"bytes"
	"strings"
	"testing"
)

func TestTextSlabKeepsWhatItCopied(t *testing.T) {
	var slab TextSlab
	var copies []string
	size := func(i int) int { return i * i * i % 9001 % (1 + i*50) }
	for i := range 400 {
		b := bytes.Repeat([]byte{byte(i % 128)}, size(i))
		copies = append(copies, slab.Copy(b))
		clear(b)
	}
	for i, got := range copies {
		if got != strings.Repeat(string(rune(i%128)), size(i)) {
			t.Fatalf("copy %d has changed", i)
		}
	}
}
