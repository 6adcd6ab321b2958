package xslices

import "strings"

// A Slab cuts short slices from longer ones, so that many cost one allocation. Its blocks
// grow with use, so a few cost no more than their own size. The zero value is ready.
// A slice that is kept keeps its whole block in memory.
type Slab[T any] struct {
	block []T
	used  int
}

// Make returns an empty slice, never nil, with room for exactly n elements.
func (s *Slab[T]) Make(n int) []T {
	// The allocator adds a word to a block with pointers, so one of 256 would spill into the next size.
	const longestBlock = 255
	if s.block == nil || n > len(s.block)-s.used {
		s.block, s.used = make([]T, max(n, min(2*len(s.block)+1, longestBlock))), 0
	}
	start := s.used
	s.used += n
	return s.block[start:start:s.used]
}

// A TextSlab is a Slab of strings.
type TextSlab struct{ block strings.Builder }

// Copy is string(b).
func (s *TextSlab) Copy(b []byte) string {
	const longestBlock = 8 << 10
	if size := s.block.Cap(); len(b) > size-s.block.Len() {
		s.block.Reset()
		s.block.Grow(max(len(b), min(2*size, longestBlock)))
	}
	start := s.block.Len()
	s.block.Write(b)
	return s.block.String()[start:]
}
