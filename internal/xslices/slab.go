package xslices

// A Slab cuts short slices from longer ones, so that many cost one allocation. Its blocks
// grow with use, so a few cost no more than their own size. The zero value is ready.
// A slice that is kept keeps its whole block in memory.
type Slab[T any] struct {
	block []T
	used  int
}

// Make returns an empty slice, never nil, with room for exactly n elements.
func (s *Slab[T]) Make(n int) []T {
	const longestBlock = 256
	if s.block == nil || n > len(s.block)-s.used {
		s.block, s.used = make([]T, max(n, min(2*len(s.block), longestBlock))), 0
	}
	start := s.used
	s.used += n
	return s.block[start:start:s.used]
}
